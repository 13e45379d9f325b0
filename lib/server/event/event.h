/* Events that the server itself raises. */
#ifndef SERVER_EVENT_EVENT_H
#define SERVER_EVENT_EVENT_H

#include "server/event/audience.h"

/* Sends an event to the local processes in its range, keeps it for those that subscribe later, and
 * gives it to the host's notify_event if the range is PMIX_RANGE_RM or may reach other nodes. That
 * upcall comes in a task of its own, so this is safe anywhere on the progress thread.
 *
 * A NULL source is the server. PMIX_RANGE_PROC_LOCAL means the host's handlers alone. Some
 * default handlers end the job, so put PMIX_EVENT_NON_DEFAULT in the infos of whatever is no
 * failure. */
pmix_status_t server_raise(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                           struct infos infos);
/* The same for the processes of one user. */
pmix_status_t server_raise_to(uid_t user, pmix_status_t code, const pmix_proc_t *source,
                              pmix_data_range_t range, struct infos infos);
/* The same on behalf of a peer, which is its source. Other users hear it only if connected. */
pmix_status_t server_raise_for(const struct peer *peer, pmix_status_t code, pmix_data_range_t range,
                               struct infos infos);

/* Gives the host's handlers PMIX_ERR_LOST_CONNECTION, with the rank as its source. */
void server_report_lost_rank(const pmix_proc_t *proc);

#endif
