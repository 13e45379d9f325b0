/* A singleton makes up its job's data, and answers what needs nobody else. For any other call its
 * server is out of reach. */
#include "link/singleton.h"

#include "link/ops.h"
#include "store/job.h"
#include "types/support.h"

#include <pmix.h>
#include <stdio.h>
#include <unistd.h>

struct singleton_link {
    struct link link;
    pmix_proc_t name;
};

static pmix_status_t singleton_check(struct link *link, const struct link_request *request)
{
    (void)link;
    switch (request->command) {
    case CMD_COMMIT:
    case CMD_FENCE:
    case CMD_FINALIZE:
        return PMIX_SUCCESS;
    default:
        return PMIX_ERR_UNREACH;
    }
}

/* It can meet only itself. */
static pmix_status_t fence(const pmix_proc_t *name, const struct collective_args *args)
{
    for (size_t i = 0; i < args->procs.count; i++) {
        if (!PMIx_Check_procid(&args->procs.items[i], name))
            return PMIX_ERR_UNREACH;
    }
    return support_check("PMIx_Fence", args->infos);
}

static pmix_status_t singleton_send(struct link *link, struct link_outgoing *call)
{
    const struct singleton_link *singleton = CONTAINER_OF(link, struct singleton_link, link);
    struct link_reply reply = {.command = call->request->command};

    if (reply.command == CMD_FENCE)
        reply.status = fence(&singleton->name, &call->request->args.collective);
    link_answer(link, call->id, &reply);
    return PMIX_SUCCESS;
}

static const struct link_ops singleton_ops = {
    .size = sizeof(struct singleton_link),
    .check = singleton_check,
    .send = singleton_send,
};

static pmix_status_t build_job_data(const char *nspace, char *hostname, struct segment **data)
{
    const pmix_info_t infos[] = {
        {PMIX_NODE_MAP, .value = {PMIX_STRING, .data.string = hostname}},
        {PMIX_PROC_MAP, .value = {PMIX_STRING, .data.string = (char[]){"0"}}},
    };
    struct job_source source = {nspace, hostname, 1, .infos = {infos, COUNT_OF(infos)}};
    struct buf bytes = {0};
    pmix_status_t status = job_build(&source, &bytes);

    if (status == PMIX_SUCCESS) {
        *data = segment_copy(1, bytes.bytes, bytes.size);
        if (!*data)
            status = PMIX_ERR_NOMEM;
    }
    buf_free(&bytes);
    return status;
}

static pmix_status_t make_up_hello(struct link_reply *hello)
{
    pmix_proc_t *name = &hello->results.hello.name;
    char hostname[200] = "";
    struct segment *data;

    gethostname(hostname, sizeof hostname - 1);
    snprintf(name->nspace, sizeof name->nspace, "singleton.%s.%d", hostname, (int)getpid());

    const char *nspace = arena_text(&hello->arena, name->nspace);
    struct job_ref *job = arena_alloc(&hello->arena, 1, sizeof *job);
    if (!job)
        return hello->arena.error;

    pmix_status_t status = build_job_data(nspace, hostname, &data);
    if (status != PMIX_SUCCESS)
        return status;
    job->nspace = nspace;
    job->data = (struct segment_ref){data->id, data};
    hello->results.hello.jobs = (struct job_refs){job, 1};
    msg_attach(&hello->storage, data);
    segment_unref(data);
    return hello->storage.out.error;
}

bool singleton_is_offered(const struct launch_environment *environment)
{
    return environment->launcher == LAUNCHER_NONE;
}

pmix_status_t singleton_join(const struct launch_environment *environment,
                             struct link_admission *admission)
{
    (void)environment;
    admission->link = link_create(&singleton_ops, -1);
    if (!admission->link)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = make_up_hello(&admission->hello);
    if (status != PMIX_SUCCESS) {
        link_admission_free(admission);
        return status;
    }
    struct singleton_link *singleton = CONTAINER_OF(admission->link, struct singleton_link, link);
    singleton->name = admission->hello.results.hello.name;
    return PMIX_SUCCESS;
}
