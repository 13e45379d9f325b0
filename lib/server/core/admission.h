/* The limits for unauthenticated peers, which all transports share. Anyone can connect, so such a
 * peer has LIMIT_HELLO_SECONDS to be admitted, and the oldest of LIMIT_UNAUTHENTICATED_PEERS gives
 * way to a new one. A hello that is still waiting then gets a refusal. */
#ifndef SERVER_CORE_ADMISSION_H
#define SERVER_CORE_ADMISSION_H

#include "server/core/peer.h"

/* Puts a new peer under the limits. This may close another. */
void admission_begin(struct peer *peer);
/* Frees it of them: it is admitted, or closed, or has the uid of the rank that it claims to be.
 * Harmless for a peer that is not under them. */
void admission_end(struct peer *peer);
/* For PMIx_server_finalize, once the peers are closed. */
void admission_stop(void);

#endif
