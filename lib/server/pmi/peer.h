/* A channel's peer: what the server's core sees of a PMI program, from `init` to `finalize`. */
#ifndef SERVER_PMI_PEER_H
#define SERVER_PMI_PEER_H

#include "server/pmi/channel.h"

/* Gives the channel a new peer, with the credentials of whoever wrote last. */
pmix_status_t pmi_peer_open(struct pmi_channel *channel);
/* Closes its peer, if it has one. The channel stays open for the next program. */
void pmi_peer_close(struct pmi_channel *channel);
/* For each request after `init`, so that the channel is closed when the peer's process dies. */
void pmi_peer_follow_process(struct pmi_channel *channel);

#endif
