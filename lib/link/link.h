/* A link carries this process's requests to a server, and brings back replies and pushes. Any
 * thread may use one. This is the callers' side; ops.h is for those who write a kind of link. */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "link/message.h"

struct link;

/* What a link can do. */
enum link_ability {
    LINK_REMOTE = 1 << 0,   /* it leads to another process */
    LINK_FETCHES = 1 << 1,  /* it can bring data that the cache lacks */
    LINK_EVENTS = 1 << 2,   /* it carries events; otherwise they stay in this process */
    LINK_SERVICES = 1 << 3, /* its server takes queries and standard input */
    LINK_QUIET = 1 << 4,    /* it takes requests with QUIET_ID, and answers only their failures */
    LINK_TRACED = 1 << 5,   /* it wants its calls traced for it, as structs */
    /* Its fences bring no values, and its hello may bring no job data: a Get has to fetch them. */
    LINK_PIECEMEAL = 1 << 6,
    LINK_NO_ECHO = 1 << 7, /* its server does not send an event back to its sender */
    LINK_UNTIMED = 1 << 8, /* its server keeps no time limits, so no answer is due when one ends */
};

/* What to do with a reply. `finish` runs once, on the progress thread, and borrows the reply. The
 * other members are for it to use. */
struct completion {
    void (*finish)(const struct completion *completion, const struct link_reply *reply);
    union {
        pmix_op_cbfunc_t op;
        pmix_info_cbfunc_t infos;
        pmix_lookup_cbfunc_t lookup;
        pmix_spawn_cbfunc_t spawn;
        pmix_hdlr_reg_cbfunc_t registered;
        pmix_credential_cbfunc_t credential;
        pmix_validation_cbfunc_t validation;
    } callback;
    void *data; /* the callback's */
    void *context;
    size_t number;
};

/* The link to this process's own server. `dispatch` runs on the progress thread and consumes a
 * request. NULL if memory is short. */
struct link *link_open_local(void (*dispatch)(struct msg *request));
/* Consumes that server's reply or push. */
void link_deliver(struct link *link, struct msg *msg);

/* False for NULL. */
bool link_can(const struct link *link, enum link_ability ability);
/* Whether a commit could carry the entry. NULL takes any. */
pmix_status_t link_check_entry(struct link *link, const struct kv_entry *entry);
/* A number that changes whenever the server's copy of the job does, and that no other server gives.
 * 0 if the link cannot tell, or is NULL. */
uint64_t link_generation(const struct link *link, const char *nspace);
/* Who is at the other end. Whoever opens the link fills it in. */
pmix_proc_t *link_server(struct link *link);
bool link_lost(struct link *link);

/* These three consume the request, sent or not. A NULL link gives PMIX_ERR_UNREACH. */

/* Returns the reply's status, prints its reason if it has one, and always fills `reply`, for
 * link_reply_free. In an upcall, a request that the process's own server cannot answer on the spot
 * gives PMIX_ERR_WOULD_BLOCK. It is a cancellation point, outside a section (base/section.h). */
pmix_status_t link_wait(struct link *link, struct link_request *request, struct link_reply *reply);
/* Fails at once, or returns PMIX_SUCCESS and finishes later. With no `finish`, the reply is
 * dropped. */
pmix_status_t link_send(struct link *link, struct link_request *request,
                        struct completion completion);
/* For a request whose success needs no reply, which may save a wake-up. A refusal's reason is
 * printed. */
pmix_status_t link_tell(struct link *link, struct link_request *request);

/* Has the progress thread read the link from now on, as pushes need. link_send does it too. */
pmix_status_t link_watch(struct link *link);

typedef void link_push_fn(struct link *link, const struct link_reply *push);
/* Sets who gets a kind of push from any link, CMD_LOST included, on the progress thread. A push
 * that nobody wants is dropped. */
void link_on_push(enum command command, link_push_fn *handler);

/* From now on, the server's hanging up pushes no CMD_LOST. */
void link_expect_end(struct link *link);
/* Fails what is pending, pushes no CMD_LOST, and drops the opener's reference. Takes NULL. */
void link_close(struct link *link);
/* Both take NULL. */
struct link *link_ref(struct link *link);
void link_unref(struct link *link);

/* In a forked child: lets go of the parent's sockets, so that the parent's death is seen. */
void links_abandon(void);

#endif
