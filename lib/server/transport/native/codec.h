/* Between the native wire's messages and the core's typed requests and replies, for the transports
 * that carry those messages. */
#ifndef SERVER_TRANSPORT_NATIVE_CODEC_H
#define SERVER_TRANSPORT_NATIVE_CODEC_H

#include "server/core/request.h"
#include "wire/msg.h"

/* Consumes the message. The request is for dispatch_run; NULL as from dispatch_begin. */
struct request *native_decode(struct peer *peer, struct msg *msg);
/* These give a message for the caller to send. A reply that cannot be encoded becomes a failure. */
struct msg native_encode_reply(const struct peer *peer, const struct reply *reply);
struct msg native_encode_push(const struct peer *peer, enum command command,
                              const union results *results);
/* Makes the message one that only tells of that shortage or failure. */
void native_fail(struct msg *msg, pmix_status_t status);

#endif
