/* A link carries this process's requests to a server and brings back the replies. The server is at
 * the end of a socket or, in a host, is this process's own dispatcher. Any thread may use one. */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "wire/msg.h"

struct link;

/* What to do with a reply. `finish` runs once, on the progress thread, and borrows the reply, which
 * has only a status if the server is lost. It is there to decode for the caller's callback. */
struct completion {
    void (*finish)(const struct completion *completion, struct msg *reply);
    union {
        pmix_op_cbfunc_t op;
        pmix_info_cbfunc_t infos;
        pmix_lookup_cbfunc_t lookup;
        pmix_spawn_cbfunc_t spawn;
        pmix_hdlr_reg_cbfunc_t registered;
        pmix_credential_cbfunc_t credential;
        pmix_validation_cbfunc_t validation;
    } callback;
    void *data;
    void *context; /* these two are for `finish` */
    size_t number;
};

/* Takes the connected socket, even if it fails. NULL if memory is short. */
struct link *link_open(int fd);
/* `dispatch` runs on the progress thread and consumes a request; link_deliver answers it. */
struct link *link_open_local(void (*dispatch)(struct msg *request));
/* Consumes a reply or a push. */
void link_deliver(struct link *link, struct msg *msg);

/* Who is at the other end. Whoever opens the link fills it in. */
pmix_proc_t *link_server(struct link *link);
bool link_lost(struct link *link);

/* Sends a request and waits. Returns the reply's status, prints its reason if it has one, and
 * always fills `reply`, for the caller to free. In an upcall, a request that the local server
 * cannot answer on the spot gives PMIX_ERR_WOULD_BLOCK. A NULL link gives PMIX_ERR_UNREACH.
 * It is a cancellation point, unless the caller is in a section (base/section.h). */
pmix_status_t link_wait(struct link *link, struct msg *request, struct msg *reply);
/* Fails at once, or returns PMIX_SUCCESS and finishes later. With no `finish`, the reply is
 * dropped. */
pmix_status_t link_send(struct link *link, struct msg *request, struct completion completion);
/* Sends a request whose success needs no reply, which saves a wake-up. A refusal's reason is
 * printed. */
pmix_status_t link_tell(struct link *link, struct msg *request);

/* Has the progress thread read the link from now on, as pushes need. link_send does it too. */
pmix_status_t link_watch(struct link *link);
/* Sets who gets a kind of push from any link, CMD_LOST included, on the progress thread. The
 * message is borrowed. A push that nobody wants is dropped. */
void link_on_push(enum command command, void (*handler)(struct link *link, struct msg *push));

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
