/* What this process is: its role, its name and its link to a server. The three kinds of Init fill
 * it in, and every other call reads it without asking which role it has. */
#ifndef WIRE_SELF_H
#define WIRE_SELF_H

#include "base/list.h"
#include "wire/link.h"

struct self {
    _Atomic enum role role; /* ROLE_NONE outside Init and Finalize, and in a forked child */
    pmix_proc_t proc;
    unsigned uses;     /* calls of Init that await their Finalize */
    bool is_tool;      /* it began with PMIx_tool_init, whatever role it has come to have */
    struct link *home; /* in a host, the link to its own server, which may not be the one in use */
};

extern struct self self;

static inline bool self_ready(void)
{
    return atomic_load_explicit(&self.role, memory_order_acquire) != ROLE_NONE;
}

/* Held throughout an Init or a Finalize. It fails in a forked child, and in a callback that such a
 * call may be waiting for. */
pmix_status_t self_lock(void);
void self_unlock(void);

/* The first Init calls self_prepare, then self_begin if all went well. self_end undoes either: it
 * closes the link, runs the last callbacks, joins the thread, and then runs the clean-ups. */
void self_prepare(void);
void self_begin(enum role role, const pmix_proc_t *proc);
void self_end(void);

/* A reference to the link, for the caller to drop. NULL in a singleton. */
struct link *self_link(void);
/* Takes over the caller's reference, and returns the one to the link that was in use. */
struct link *self_swap_link(struct link *link);

/* A module's part in self_end. Each is a static object, added when the module is first used, and
 * again harmlessly. It stays for later rounds of Init. Both functions are optional. */
struct cleanup {
    void (*on_thread)(void); /* closes its libuv handles; runs only if the thread was started */
    void (*after_thread)(void);
    struct list node;
};

void self_add_cleanup(struct cleanup *cleanup);

#endif
