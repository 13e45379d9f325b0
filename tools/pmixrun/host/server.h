/* The PMIx server inside pmixrun. */
#ifndef PMIXRUN_HOST_SERVER_H
#define PMIXRUN_HOST_SERVER_H

#include <stdbool.h>

void server_start(bool redirect);
void server_stop(void);

#endif
