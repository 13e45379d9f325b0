/* What watch and output share. The library's thread prints, while the main one waits for the jobs
 * to end. */
#ifndef PMIXCTL_FOLLOW_H
#define PMIXCTL_FOLLOW_H

#include <stdio.h>

/* For the library's thread. It ends the program if the reader has gone. */
void flush_or_exit(FILE *out);
/* Returns once none of the chosen jobs runs. */
void await_end(void);

#endif
