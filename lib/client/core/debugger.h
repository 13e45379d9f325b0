/* Stopping in Init for a debugger. */
#ifndef CLIENT_CORE_DEBUGGER_H
#define CLIENT_CORE_DEBUGGER_H

#include <pmix_common.h>

/* If the job's data says so, waits for a debugger's release. */
pmix_status_t hold_for_debugger(void);

#endif
