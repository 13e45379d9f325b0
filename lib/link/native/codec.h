/* Calls as messages of the native wire, for the two kinds of link that lead to a server of ours. */
#ifndef LINK_NATIVE_CODEC_H
#define LINK_NATIVE_CODEC_H

#include "link/ops.h"

/* After a failure the message is empty. */
pmix_status_t native_encode(const struct link_outgoing *call, struct msg *request);
/* Consumes a reply or a push, and routes it. Pointers in values read as NULL unless
 * `own_pointers`. */
void native_route(struct link *link, struct msg *msg, bool own_pointers);

#endif
