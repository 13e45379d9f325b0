/* For tests that play a peer inside the server's process, in the native wire's messages. The file
 * that includes this defines `deliver`, which consumes each reply and push. */
#ifndef SUPPORT_NATIVE_PEER_H
#define SUPPORT_NATIVE_PEER_H

#include "server/core/dispatch.h"
#include "server/transport/native/codec.h"

static void deliver(struct peer *peer, struct msg *msg);

static inline void deliver_reply(struct peer *peer, const struct reply *reply)
{
    struct msg msg = native_encode_reply(peer, reply);

    deliver(peer, &msg);
}

static inline void deliver_push(struct peer *peer, enum command command,
                                const union results *results)
{
    struct msg msg = native_encode_push(peer, command, results);

    deliver(peer, &msg);
}

/* Consumes the request. */
static inline void submit(struct peer *peer, struct msg *request)
{
    struct request *req = native_decode(peer, request);

    if (req)
        dispatch_run(req);
}

#endif
