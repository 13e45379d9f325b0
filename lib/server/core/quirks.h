/* The work-arounds for the host at hand. The rest of the server asks these flags and hooks, and
 * names no host. They are chosen once, as soon as the host can be recognized. A host that is not
 * recognized has all flags false and all hooks NULL. */
#ifndef SERVER_CORE_QUIRKS_H
#define SERVER_CORE_QUIRKS_H

#include "server/core/procset.h"

struct quirks {
    /* Its default event handler ends the job, so that hears only of what should end it. */
    bool default_handler_kills;
    /* Its notify_event cannot take a list of targets. */
    bool no_custom_range;
    /* A job of one task may be a shell, and has no use for spawn or names: see pmi/port.c. */
    bool pmi_port_for_one_task;

    /* Why the host cannot fence this set, or NULL if it can. */
    const char *(*refuse_fence)(const struct procset *set);
    /* Whether the host's direct_modex must not be asked about this process. */
    bool (*forbids_modex)(const pmix_proc_t *proc);
    /* Offered a PMIx_server_dmodex_request. If true, it will call back, in a later task. */
    bool (*take_dmodex_request)(const pmix_proc_t *proc, pmix_dmodex_response_fn_t cbfunc,
                                void *cbdata);
    /* Offered a rank that went without finalizing. If true, it will tell the host itself. */
    bool (*take_lost_rank)(const pmix_proc_t *proc);
    /* Given how a fence's blobs were read, and from how many other nodes. Returns its status. */
    pmix_status_t (*check_fence)(const struct procset *set, pmix_status_t status,
                                 size_t other_nodes);

    /* These stand in for the host's upcalls in `server.host`, and keep the Standard's contract
     * where the host does not. They call the host's own through `host_upcalls`. */
    pmix_server_fencenb_fn_t fence_nb;
    pmix_server_dmodex_req_fn_t direct_modex;

    /* As in struct module. */
    pmix_status_t (*setup_fork)(const pmix_proc_t *proc, char ***env);
    void (*job_changed)(struct job *job);
    void (*job_removed)(struct job *job);
    void (*stop)(void);
};

/* Never NULL. For any thread, and a forked child. */
const struct quirks *quirks(void);

/* For hosts/recognize.c. */
void quirks_choose(const struct quirks *host);
bool quirks_are_chosen(void);
void quirks_forget(void);

/* Two of the hooks, with the answers for a host that lacks them. */
const char *quirks_refuse_fence(const struct procset *set);
bool quirks_forbid_modex(const pmix_proc_t *proc);

/* The module as the host gave it. Only for the stand-ins. */
extern pmix_server_module_t host_upcalls;

#endif
