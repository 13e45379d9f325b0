/* PMIX_KEEPALIVE_PIPE: by the end of a pipe a tool learns that the one that started it has ended.
 */
#ifndef CLIENT_TOOL_KEEPALIVE_H
#define CLIENT_TOOL_KEEPALIVE_H

#include <pmix_common.h>

/* Takes the descriptor's number as text. Its end raises PMIX_EVENT_JOB_END in this process. */
pmix_status_t keepalive_watch(const char *number);

#endif
