/* A monitor watches one peer for signs of life, its heartbeats or changes to a file, and raises an
 * alert when they stop. */
#ifndef SERVER_SERVICES_MONITOR_H
#define SERVER_SERVICES_MONITOR_H

#include "server/core/request.h"

/* Starts one for the request's peer, as its directives say. A NULL path is for heartbeats. A code
 * of PMIX_SUCCESS stands for the Standard's alert. */
pmix_status_t monitor_start(struct request *req, const char *path, pmix_status_t code);
void monitors_note_heartbeat(const struct peer *peer);
/* A NULL id is every monitor of the peer. Returns whether there was any. */
bool monitors_cancel(const struct peer *peer, const char *id);
void monitors_peer_closed(struct peer *peer);
void monitors_stop(void);

#endif
