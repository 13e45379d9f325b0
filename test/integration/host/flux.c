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

/* Flux's own client runs alone without the first. */
RANK_SCENARIO(see_what_flux_looks_for)
{
    CHECK_CONTAINS(getenv("PMIX_SERVER_URI2"), ";tcp4://127.0.0.1:");
    CHECK_STR(getenv("PMIX_SERVER_TMPDIR"), textf("%s/tmp/node0", test_folder()));
}

Test(flux, tells_tasks_of_the_server_and_its_folder)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = see_what_flux_looks_for}});
}

static pmix_status_t fetch_nothing(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                   pmix_modex_cbfunc_t done, void *context)
{
    (void)proc, (void)info, (void)ninfo;
    done(PMIX_ERR_NOT_IMPLEMENTED, NULL, 0, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void implement_no_fetch(pmix_server_module_t *module)
{
    never_free_blobs(module);
    module->direct_modex = fetch_nothing;
}

RANK_SCENARIO(miss_a_remote_key)
{
    pmix_value_t *value;

    put_string("word", "hello");
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), "hello");
    CHECK_STATUS(PMIx_Get(peer(1 - me.rank), "other", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
}

Test(flux, does_not_find_a_key_that_no_fence_has_brought)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = miss_a_remote_key}},
                .edit_module = implement_no_fetch);
}
