/* pmixrun as the PMIx server's host. The library makes its upcalls on its own thread. server.c
 * wraps each in a `struct upcall` and posts it to the main thread, where a serve_* function
 * answers it, at once or later. The library keeps the arguments alive until then. */
#ifndef PMIXRUN_HOST_H
#define PMIXRUN_HOST_H

#include "job/job.h"

struct upcall {
    STAILQ_ENTRY(upcall) link;
    /* The upcall is freed when this returns: copy it to answer later. */
    void (*serve)(const struct upcall *call);

    pmix_proc_t caller;
    const pmix_proc_t *procs;
    const pmix_info_t *info;
    size_t proc_count, info_count;
    union {
        char **keys;
        const pmix_app_t *apps;
        const pmix_query_t *queries;
        const pmix_byte_object_t *payload;
        const char *message;
    };
    size_t count; /* of apps, queries or bytes */
    int code;     /* an exit status, channels or a group operation */

    union {
        pmix_op_cbfunc_t op;
        pmix_info_cbfunc_t info;
        pmix_lookup_cbfunc_t lookup;
        pmix_spawn_cbfunc_t spawn;
        pmix_tool_connection_cbfunc_t tool;
    } done;
    void *cbdata;
};

/* upcall.c */

void upcalls_open(void);
/* From any thread. Copies the upcall. */
pmix_status_t upcall_post(const struct upcall *call);
/* Serves what has been posted so far. */
void upcalls_serve(void);
/* Serves the last ones, and refuses any more. */
void upcalls_close(void);
/* One of its directives, or NULL. */
const pmix_info_t *upcall_info(const struct upcall *call, const char *key);
void upcall_answer(const struct upcall *call, pmix_status_t status);
/* Consumes `results`. */
void upcall_answer_infos(const struct upcall *call, pmix_status_t status, struct infos *results);
/* Whether a directive is marked as required and is not among `known`, which ends with NULL. */
bool upcall_demands_more(const struct upcall *call, const char *const *known);

/* server.c */

void server_start(bool redirect);
void server_stop(void);

/* control.c */

void serve_connected(const struct upcall *call);
void serve_finalized(const struct upcall *call);
void serve_lost(const struct upcall *call);
/* Frees the message, which names the breakpoint. */
void serve_ready(const struct upcall *call);
void serve_abort(const struct upcall *call);
void serve_job_control(const struct upcall *call);
/* Those that it honours, up to a NULL. */
extern const char *const job_control_directives[];

/* names.c */

void serve_publish(const struct upcall *call);
void serve_lookup(const struct upcall *call);
void serve_unpublish(const struct upcall *call);
/* A process has ended, or with the wildcard rank a job. */
void names_forget(const pmix_proc_t *gone);
/* Fails the lookups that still wait. */
void names_close(void);

/* spawn.c */

void serve_spawn(const struct upcall *call);
/* The directives that spawn honours. The caller frees the list. */
char **spawn_directives(void);

/* groups.c */
void serve_group(const struct upcall *call);

/* queries.c */
void serve_query(const struct upcall *call);

/* tools.c */
void serve_tool(const struct upcall *call);
void serve_pull(const struct upcall *call);

/* input.c */
void serve_stdin(const struct upcall *call);

/* stuck.c: prints what each process waits for. */
void report_waiting(void);

#endif
