/* A host that behaves as Flux's job shell does. The program exports the name that tells of one. */
#include "support/cluster.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    VALUE_BYTES = 256 << 10,
    FENCES = SANITIZED ? 10 : 200
};

__attribute__((visibility("default"))) void flux_plugin_get_shell(void);
void flux_plugin_get_shell(void)
{
}

/* The test host frees the copy. */
static pmix_status_t keep_blob(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                               size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                               void *context)
{
    char *copy = malloc(size);

    CHECK(copy);
    memcpy(copy, data, size);
    if (!find_info(info, ninfo, PMIX_COLLECT_DATA))
        size = 0;
    return host_module.fence_nb(procs, count, info, ninfo, copy, size, done, context);
}

static void never_free_blobs(pmix_server_module_t *module)
{
    module->fence_nb = keep_blob;
}

RANK_SCENARIO(fence_often)
{
    static char bulk[VALUE_BYTES];

    memset(bulk, 'x', sizeof bulk - 1);
    for (int i = 0; i < FENCES; i++) {
        put_string("bulk", bulk);
        exchange();
    }
}

/* A sanitizer holds on to freed memory, but finds the leak by itself. */
static void has_not_kept_the_blobs(void)
{
    CHECK(SANITIZED || private_kib(getpid()) * 1024 < (long)FENCES * VALUE_BYTES / 2);
}

Test(flux, does_not_grow_with_each_fence)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = fence_often}},
                .edit_module = never_free_blobs, .before_finalize = has_not_kept_the_blobs);
}

RANK_SCENARIO(retry_a_plain_fence)
{
    if (me.rank == 0) {
        CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
        mark("timed out");
        await_mark("voided");
        mark("retrying");
    }
    await_mark("timed out");
    barrier();
    CHECK(marked("retrying"));
}

/* The second node's upcalls are the round, its confirmation, and the next round. */
static void await_next_round(void)
{
    if (this_node == 0)
        return;
    EVENTUALLY(host_calls.fence_nb == 3);
    mark("voided");
}

Test(flux, does_not_count_a_plain_fence_that_has_timed_out)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = retry_a_plain_fence}},
                .edit_module = never_free_blobs, .while_running = await_next_round);
}
