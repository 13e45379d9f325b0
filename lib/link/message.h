/* What goes down a link and what comes up: the structs of wire/messages.h, with their owners. */
#ifndef LINK_MESSAGE_H
#define LINK_MESSAGE_H

#include "wire/fields.h"
#include "wire/msg.h"

struct link_request {
    enum command command;
    union args args;     /* borrowed until the call that sends it returns */
    struct buf owned;    /* the one list in `args` that was made for it, if any */
    pmix_status_t error; /* found while it was built: the call fails with this, and sends nothing */
    uint64_t deadline_ms; /* how long to wait for the reply; 0 leaves that to its PMIX_TIMEOUT */
};

/* A reply or a push. All zeros is a success that brings nothing. It may be moved by assignment. */
struct link_reply {
    enum command command;
    pmix_status_t status;
    char *reason; /* of a refusal, for the user to read; from malloc, or NULL */
    union results results;

    /* These two own what the results point to. msg_attach(&storage, segment) keeps a segment. */
    struct arena arena;
    struct msg storage;
};

/* Keeps the first error. */
void link_request_fail(struct link_request *request, pmix_status_t error);
/* Its error, or PMIX_ERR_BAD_PARAM if a list has a count and no items. */
pmix_status_t link_request_check(const struct link_request *request);
/* When to give up on its reply, by now_ms(). 0 is never. */
uint64_t link_request_deadline(const struct link_request *request, bool server_keeps_time);
void link_request_free(struct link_request *request);

/* How long to wait for the reply to a request with that timeout: a little longer than the server
 * should take, since it may be stopped. 0, for no timeout, stays 0. */
uint64_t reply_deadline_ms(uint64_t timeout);

void link_reply_tell_reason(const struct link_reply *reply);
void link_reply_free(struct link_reply *reply);

#endif
