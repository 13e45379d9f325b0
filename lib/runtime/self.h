/* What this process is: its name, its role, its links, and the modules that it has used. The parts
 * fill it in as they start (runtime/life.h), and every other call reads it. */
#ifndef RUNTIME_SELF_H
#define RUNTIME_SELF_H

#include "base/list.h"
#include "link/link.h"

struct self {
    /* What its calls go out as. A rank stays ROLE_CLIENT, unless they go to a server of its own.
     * ROLE_NONE outside Init and Finalize, and in a forked child. */
    _Atomic enum role role;
    pmix_proc_t proc;
    bool is_tool;              /* it began with PMIx_tool_init, whatever its role */
    _Atomic bool is_server;    /* its own server runs */
    _Atomic bool is_gateway;   /* that server has PMIX_SERVER_GATEWAY */
    struct link *_Atomic home; /* the link to that server, which may not be the one in use */
};

extern struct self self;

static inline bool self_ready(void)
{
    return atomic_load_explicit(&self.role, memory_order_acquire) != ROLE_NONE;
}

/* The first part calls one of these three, and the process is then ready. A rank's reference to its
 * link is taken over. */
void self_become_rank(const pmix_proc_t *proc, struct link *link);
void self_become_tool(const pmix_proc_t *proc);
/* Also for a later server, and with false when that stops. */
void self_set_server(bool is_server);

/* A reference to the link in use, for the caller to drop. NULL in a tool with no server. */
struct link *self_link(void);
/* The same for the link to the server that started this process. NULL unless it is a rank. */
struct link *self_rank_link(void);
/* Takes over the caller's reference, and returns the one to the link that was in use. */
struct link *self_swap_link(struct link *link);
/* Whether there is a link in use, and it cannot do that. */
bool self_link_lacks(enum link_ability ability);
/* Whether there is one, and it can. */
bool self_link_can(enum link_ability ability);
/* Whether the link in use is alive, and leads to another process. */
bool self_is_connected(void);

/* A module's share of the last Finalize. Each is a static object, added when the module is first
 * used, and again harmlessly. It stays for later rounds of Init. Both functions are optional. */
struct cleanup {
    void (*on_thread)(void); /* closes its libuv handles; runs only if the thread was started */
    void (*after_thread)(void);
    struct list node;
};

void self_add_cleanup(struct cleanup *cleanup);

/* The last Finalize calls these before and after it joins the thread. Closing fails what is pending
 * on the link in use, and has the modules close their handles. Clearing frees the rest. */
void self_close(void);
void self_clear(void);

#endif
