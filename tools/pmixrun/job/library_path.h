/* The folder by which ranks find our library. */
#ifndef PMIXRUN_JOB_LIBRARY_PATH_H
#define PMIXRUN_JOB_LIBRARY_PATH_H

/* Looks for the folder. Until it is found, library_path_add does nothing. */
void library_path_open(void);
/* Puts the folder first in LD_LIBRARY_PATH. */
void library_path_add(char ***env);

#endif
