/* A call is one PMI request on its way to its reply. Its handler answers from what the server has,
 * or sends a typed request through the channel's peer and goes on when that is answered. */
#ifndef SERVER_PMI_CALL_H
#define SERVER_PMI_CALL_H

#include "server/pmi/channel.h"

/* Each of these must come to pmi_finish, which frees the call, or to pmi_send or pmi_resume. */
typedef void pmi_handler_fn(struct pmi_call *call);
/* This one runs inside the server's delivery, so it may not send. */
typedef void pmi_reply_fn(struct pmi_call *call, const struct reply *reply);

struct pmi_call {
    struct list node;
    struct pmi_channel *channel;
    struct pmi_request *request;
    uint64_t id; /* of the request that it waits for */
    pmi_reply_fn *on_reply;
    pmi_handler_fn *resume;
    pmix_status_t status; /* these two are its handler's */
    pmix_rank_t cursor;
};

/* Copies the arguments. The reply may come at once. */
void pmi_send(struct pmi_call *call, enum command command, const union args *args,
              pmi_reply_fn *on_reply);
/* Runs the handler later, where it may send. */
void pmi_resume(struct pmi_call *call, pmi_handler_fn *handler);
void pmi_finish(struct pmi_call *call, struct pmi_reply reply);
/* Finishes with no fields, or with the status as the error. */
void pmi_finish_status(struct pmi_call *call, pmix_status_t status);
pmi_reply_fn pmi_relay_status;

/* The rest is for the channel and its peer. */

/* Takes over the request, unless it gives NULL for want of memory. */
struct pmi_call *pmi_call_create(struct pmi_channel *channel, struct pmi_request *request);
/* Hands the server's reply to the call that waits for it. */
void pmi_calls_take_reply(struct pmi_channel *channel, const struct reply *reply);
/* Runs one handler that was given to pmi_resume. False if there is none. */
bool pmi_calls_resume_one(struct pmi_channel *channel);
/* Ends them all without a reply. */
void pmi_calls_free(struct pmi_channel *channel);

#endif
