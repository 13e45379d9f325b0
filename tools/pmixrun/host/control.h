/* Upcalls about a rank's life, and orders to signal or end ranks. */
#ifndef PMIXRUN_HOST_CONTROL_H
#define PMIXRUN_HOST_CONTROL_H

#include "host/upcall.h"

void serve_connected(const struct upcall *call);
void serve_finalized(const struct upcall *call);
void serve_lost(const struct upcall *call);
void serve_tool_gone(const struct upcall *call);
/* Frees the message, which names the breakpoint. */
void serve_ready(const struct upcall *call);
void serve_abort(const struct upcall *call);
void serve_job_control(const struct upcall *call);
/* Those that it honours, up to a NULL. */
extern const char *const job_control_directives[];

#endif
