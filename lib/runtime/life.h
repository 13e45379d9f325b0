/* Init and Finalize. Client, tool and server are three counted parts of one process, and all six
 * calls go through the state machine in life.c. */
#ifndef RUNTIME_LIFE_H
#define RUNTIME_LIFE_H

#include "types/types.h"

#include <pmix_server.h>

/* Parts stop in this order, so that the process leaves other servers before it ends its own. */
enum part_id {
    PART_CLIENT,
    PART_TOOL,
    PART_SERVER,
    PART_COUNT
};

struct init_call {
    struct infos directives;            /* borrowed */
    const pmix_server_module_t *module; /* borrowed; a server's, or NULL */
    pmix_proc_t *name;                  /* gets the process's name on success, or is NULL */
    bool became_singleton;              /* set by the client part */
};

/* Each function runs on the caller's thread, with no other Init or Finalize under way. */
struct part {
    enum part_id id;
    /* Its Init's name, if later calls must agree with the first. NULL for a tool's. */
    const char *init_function;
    /* The first part to start names the process (self.h). A failure leaves the part stopped. */
    pmix_status_t (*start)(struct init_call *call);
    /* Optional: for an Init that starts nothing. If it fails, the Init does not count. */
    pmix_status_t (*init_again)(struct init_call *call);
    /* The part ends whatever this returns. The progress thread still works. */
    pmix_status_t (*stop)(struct infos directives);
    /* Optional: after `stop`, if the process goes on without this part. */
    void (*detach)(void);
};

/* client/ and server/ each define theirs, and reach the other's only through this file. */
extern const struct part part_client, part_tool, part_server;

/* These give PMIX_ERR_INIT in a forked child. They give PMIX_ERR_WOULD_BLOCK where they would wait
 * for their own thread: in a callback, or in a signal handler that has interrupted a section. */
pmix_status_t life_init(const struct part *part, struct init_call *call);
pmix_status_t life_finalize(const struct part *part, struct infos directives);
/* Makes a tool a launcher: its server is not counted, and lasts until the last Finalize. */
pmix_status_t life_add_launcher(struct init_call *call);
/* The same, from inside the tool's `start`. */
pmix_status_t life_add_launcher_locked(struct init_call *call);

#endif
