/* pmixrun as the PMIx server's host. The library makes its upcalls on its own thread. server.c
 * wraps each in a `struct upcall` and posts it to the main thread, where a serve_* function
 * answers it, at once or later. The library keeps the arguments alive until then. */
#ifndef PMIXRUN_HOST_UPCALL_H
#define PMIXRUN_HOST_UPCALL_H

#include "util.h"

#include <sys/queue.h>

struct upcall {
    STAILQ_ENTRY(upcall) link;
    /* The upcall is freed when this returns: copy it to answer later. */
    void (*serve)(const struct upcall *call);
    bool infos_have_data; /* its infos with keys that are not reserved are no directives */
    bool slow;            /* the loop gets a turn after it */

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
        char *data;
    };
    size_t count; /* of apps, queries or bytes */
    int code;     /* an exit status, channels, a group operation or a kind of collective */

    union {
        pmix_op_cbfunc_t op;
        pmix_info_cbfunc_t info;
        pmix_lookup_cbfunc_t lookup;
        pmix_modex_cbfunc_t modex;
        pmix_spawn_cbfunc_t spawn;
        pmix_tool_connection_cbfunc_t tool;
    } done;
    void *cbdata;
};

void upcalls_open(void);
/* From any thread. Copies the upcall. */
pmix_status_t upcall_post(const struct upcall *call);
/* Serves the last ones, and refuses any more. */
void upcalls_close(void);
/* For an answer that comes later. The caller frees it. */
struct upcall *upcall_copy(const struct upcall *call);
/* One of its directives, or NULL. */
const pmix_info_t *upcall_info(const struct upcall *call, const char *key);
/* -1 if the directive is there and is no number, or a negative one. */
int64_t upcall_number(const struct upcall *call, const char *key, int64_t otherwise);
void upcall_answer(const struct upcall *call, pmix_status_t status);
void upcall_fail_lookup(const struct upcall *call, pmix_status_t status);
/* `data` is lent, and may be NULL. */
void upcall_answer_modex(const struct upcall *call, pmix_status_t status,
                         const pmix_byte_object_t *data);
/* Consumes `results`. */
void upcall_answer_infos(const struct upcall *call, pmix_status_t status, struct infos *results);
/* Whether a directive is marked as required and is not among `known`, which ends with NULL. */
bool upcall_demands_more(const struct upcall *call, const char *const *known);

#endif
