/* Fences. One whose members are all on this node never reaches the host. */
#include "server/collective/collective.h"
#include "server/collective/rival.h"
#include "server/core/job_refs.h"
#include "server/core/quirks.h"
#include "server/modex/commit.h"
#include "server/modex/get.h"
#include "server/modex/news.h"
#include "server/modex/node_data.h"
#include "server/modules.h"
#include "types/support.h"

#include <stdlib.h>

enum {
    FENCE_COLLECTS = COLLECTIVE_TOLERANT << 1,
    FENCE_REPEATED = COLLECTIVE_TOLERANT << 2, /* the nodes' bases have differed */
};

static bool host_can(void)
{
    return server.host.fence_nb;
}

static pmix_status_t publish(const struct collective *fence)
{
    const struct procset *set = &fence->set;
    bool collects = fence->flags & FENCE_COLLECTS;
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < set->count && status == PMIX_SUCCESS; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (!job)
            continue;
        if (collects || modex_is_due(job))
            status = modex_publish(job);
        if (collects)
            gets_job_changed(job);
    }
    return status;
}

static void finish(struct collective *fence, pmix_status_t status)
{
    if (status == PMIX_SUCCESS)
        status = publish(fence);
    if (status == PMIX_SUCCESS)
        gets_fence_succeeded(&fence->set);
    collective_finish(fence, status);
}

/* The host has paired it with the fence that follows a connect: see connect.c. */
static bool crossed_connect(struct collective *fence)
{
    struct collective *connect = collective_rival(fence, "connect");

    if (!connect || !collective_has_round(connect))
        return false;
    collective_put_first(connect);
    return true;
}

static void repeat_whole(struct collective *fence)
{
    basis_forget(fence->hash);
    if (fence->flags & FENCE_REPEATED) { /* some node has not forgotten its own */
        finish(fence, PMIX_ERR_COMM_FAILURE);
        return;
    }
    fence->flags |= FENCE_REPEATED;
    collective_run_again(fence);
}

static void on_answer(struct collective *fence, const struct exchange_answer *answer)
{
    pmix_status_t status = fence->status;
    size_t nodes = 0;

    if (answer->must_repeat) {
        repeat_whole(fence);
        return;
    }
    if (status == PMIX_SUCCESS)
        status = answer->status;
    if (status == PMIX_SUCCESS)
        status = modex_take_blobs(&fence->set, fence->hash, answer->data, answer->size, &nodes);
    if (status == PMIX_SUCCESS && fence->exchange.form.collects && !answer->survey.unfit)
        basis_advance(&fence->set, &answer->survey, &fence->scratch);

    /* That node has failed its ranks. A host with this hook must be told to end the job, which
     * others do when those ranks exit. */
    if (answer->survey.has_format_1 && quirks()->check_fence)
        status = PMIX_ERR_UNPACK_FAILURE;
    if (answer->status == PMIX_SUCCESS && quirks()->check_fence)
        status = quirks()->check_fence(&fence->set, status, nodes);

    bool met_other_fence = answer->status == PMIX_SUCCESS && status == PMIX_ERR_COMM_FAILURE;
    if (met_other_fence && crossed_connect(fence))
        collective_run_again(fence);
    else
        finish(fence, status);
}

static void ask_host(struct collective *fence)
{
    bool collects = fence->flags & FENCE_COLLECTS;
    struct exchange_form form = {0};
    struct writer sections = {0};

    if (collects && fence->status == PMIX_SUCCESS) {
        struct basis basis = basis_find(&fence->set, fence->hash);

        sections = news_write(&fence->set, basis, &fence->scratch);
        form.collects = true;
        form.basis = basis.name;
    }

    struct writer blob = exchange_blob_as(fence, form, &sections);
    if (blob.error != PMIX_SUCCESS && fence->status == PMIX_SUCCESS) {
        fence->status = blob.error; /* the other nodes must hear of it, or they would wait */
        buf_free(&blob.buf);
        collective_run_again(fence);
        return;
    }

    struct exchange_request request = {
        .route = &exchange_by_fence,
        .given = collective_directives(fence),
        .data = blob,
        .done = on_answer,
        .form = form,
    };
    if (collects)
        request.ours = (struct infos){&collect_data, 1};
    exchange_begin(fence, request);
}

static void run(struct collective *fence)
{
    if (!fence->crosses_nodes) {
        finish(fence, support_check("PMIx_Fence", collective_directives(fence)));
        return;
    }

    const struct collective *connect = collective_rival(fence, "connect");
    if (connect && connect->goes_first)
        collective_yield(fence);
    else
        ask_host(fence);
}

static void fill(struct collective *fence, struct request *req)
{
    request_results(req)->jobs = job_refs_of_set(req, &fence->set);
}

static const struct collective_kind fence_kind = {
    .name = "fence",
    .host_can = host_can,
    .run = run,
    .fill = fill,
    .catches_up = true,
};

static pmix_status_t on_fence(struct request *req)
{
    struct collective_call *call = arena_alloc(&req->arena, 1, sizeof *call);
    struct procset set;

    if (!call)
        return req->arena.error;
    if (infos_flag(req->directives, PMIX_COLLECT_DATA))
        call->flags = FENCE_COLLECTS;

    pmix_status_t status = procset_take_from_request(&set, req);
    if (status != PMIX_SUCCESS)
        return status;

    /* Refused before it is gathered, since the other members may never come. */
    const char *refusal = quirks_refuse_fence(&set);
    if (refusal) {
        free(set.procs);
        return request_refuse(req, PMIX_ERR_NOT_SUPPORTED, "%s", refusal);
    }
    return collective_join(call, req, &fence_kind, "", set);
}

const struct module fence_module = {
    .routes = ROUTES({CMD_FENCE, on_fence}),
    .stop = basis_forget_all,
};
