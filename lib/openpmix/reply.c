/* Replies, in both directions: the status, a layout's steps, and what each command has besides. */
#include "base/map.h"
#include "openpmix/group.h"
#include "openpmix/layout.h"
#include "store/job.h"

#include <pmix.h>
#include <string.h>

/* To a client. */

bool openpmix_has_reply(enum openpmix_command number)
{
    return number != OPENPMIX_DEREGISTER_EVENTS;
}

/* Before 5.0, a client throws away the results of a partial success. */
static pmix_status_t partial_success(const struct openpmix_writer *out)
{
    if (out->dialect.release < OPENPMIX_RELEASE(5, 0, 0))
        return PMIX_SUCCESS;
    return PMIX_ERR_PARTIAL_SUCCESS;
}

/* Their clients hand the program one list for all its queries. */
static void put_answers(struct openpmix_writer *out, struct query_answers answers)
{
    struct info_array all = {0};
    pmix_status_t failure = PMIX_SUCCESS;

    for (size_t i = 0; i < answers.count; i++) {
        info_array_copy(&all, answers.items[i].infos);
        if (answers.items[i].status != PMIX_SUCCESS)
            failure = answers.items[i].status;
    }
    openpmix_writer_fail(out, all.error);
    if (all.count > 0) {
        openpmix_put_status(out, failure == PMIX_SUCCESS ? PMIX_SUCCESS : partial_success(out));
        openpmix_put_infos(out, info_array_view(&all));
    } else {
        openpmix_put_status(out, failure == PMIX_SUCCESS ? PMIX_ERR_NOT_FOUND : failure);
    }
    info_array_free(&all);
}

static bool add_peers(struct buf *procs, const struct job_ref *job, const char *name)
{
    const struct segment *data = job->data.segment;
    uint32_t node = name ? job_node_named(data, name) : job_this_node(data);

    for (uint32_t i = 0; i < job_node_size(data, node); i++) {
        pmix_proc_t proc;

        PMIx_Load_procid(&proc, job->nspace, job_node_rank(data, node, i));
        if (!buf_append(procs, &proc, sizeof proc))
            return false;
    }
    return true;
}

static void put_peers(struct openpmix_writer *out, struct job_refs jobs, const char *node)
{
    struct buf procs = {0};

    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i].data.segment && !add_peers(&procs, &jobs.items[i], node))
            openpmix_writer_fail(out, PMIX_ERR_NOMEM);
    }
    openpmix_put_list(out, PMIX_PROC, procs.bytes, procs.size / sizeof(pmix_proc_t));
    buf_free(&procs);
}

static bool add_nodes(struct buf *list, struct map *seen, const struct segment *job)
{
    for (uint32_t node = 0; node < job_node_count(job); node++) {
        const char *name = job_node_name(job, node);

        if (!name || job_node_size(job, node) == 0 || map_get(seen, name, strlen(name)))
            continue;
        if (!map_put(seen, name, strlen(name), seen))
            return false;
        if (!buf_printf(list, "%s%s", list->size > 0 ? "," : "", name))
            return false;
    }
    return true;
}

static void put_nodes(struct openpmix_writer *out, struct job_refs jobs)
{
    struct buf list = {0};
    struct map seen = {0};

    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i].data.segment && !add_nodes(&list, &seen, jobs.items[i].data.segment))
            openpmix_writer_fail(out, PMIX_ERR_NOMEM);
    }
    openpmix_put_string(out, list.bytes);
    map_free(&seen, NULL);
    buf_free(&list);
}

static void put_results(struct openpmix_writer *out, const struct openpmix_request *request,
                        const union results *results)
{
    switch (request->number) {
    case OPENPMIX_IOF_PULL:
        openpmix_put_size(out, request->args.pull.id);
        break;
    case OPENPMIX_GROUP_CONSTRUCT:
        openpmix_put_group(out, &request->args.group, &results->group);
        break;
    case OPENPMIX_RESOLVE_PEERS:
        put_peers(out, results->jobs, request->node);
        break;
    case OPENPMIX_RESOLVE_NODES:
        put_nodes(out, results->jobs);
        break;
    default:
        steps_put(out, layout_of_number(request->number)->reply, results);
    }
}

void openpmix_put_reply(struct openpmix_writer *out, const struct openpmix_request *request,
                        pmix_status_t status, const union results *results)
{
    static const union results none;
    bool has_results = status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS;

    if (!results)
        results = &none;
    if (request->command == CMD_JOBS && request->number == OPENPMIX_JOB_DATA)
        return;
    if (request->number == OPENPMIX_QUERY && has_results) {
        put_answers(out, results->answers);
        return;
    }
    if (status == PMIX_ERR_PARTIAL_SUCCESS)
        status = partial_success(out);
    openpmix_put_status(out, status);
    if (has_results)
        put_results(out, request, results);
}

/* From a server. */

static bool asks_for(const pmix_query_t *query, const char *key)
{
    for (char **asked = query->keys; asked && *asked; asked++) {
        if (strcmp(*asked, key) == 0)
            return true;
    }
    return false;
}

/* An answer does not say which query it is for, so it goes to the first that has its key. */
static size_t query_with(struct queries queries, const char *key)
{
    for (size_t i = 0; i < queries.count; i++) {
        if (asks_for(&queries.items[i], key))
            return i;
    }
    return 0;
}

/* Open MPI 4's mpirun sends good answers after an error, so any answer makes it a success. */
static pmix_status_t get_answers(struct openpmix_reader *in, struct arena *arena,
                                 pmix_status_t status, struct queries queries,
                                 struct query_answers *answers)
{
    size_t count = 0;
    const pmix_info_t *infos = NULL;

    if (openpmix_more(in))
        infos = arena_get_list(in, arena, PMIX_INFO, &count);

    struct query_answer *items = arena_alloc(arena, count, sizeof *items);
    if (!items)
        return status;
    for (size_t i = 0; i < count; i++) {
        items[i].query = query_with(queries, infos[i].key);
        items[i].infos = (struct infos){&infos[i], 1};
    }
    *answers = (struct query_answers){items, count};
    return PMIX_SUCCESS;
}

pmix_status_t openpmix_get_reply(struct openpmix_reader *in, struct arena *arena,
                                 enum command command, const union args *args,
                                 union results *results)
{
    const struct layout *layout = layout_of_command(command);

    memset(results, 0, sizeof *results);
    if (!layout)
        openpmix_reader_fail(in, PMIX_ERR_NOT_SUPPORTED);
    if (!layout || command == CMD_JOBS)
        return PMIX_SUCCESS;

    pmix_status_t status = openpmix_get_status(in);
    bool has_results = status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS;
    if (command == CMD_QUERY)
        status = get_answers(in, arena, status, args->query.queries, &results->answers);
    else if (command == CMD_GROUP_CONSTRUCT && has_results)
        openpmix_get_group(in, arena, &args->group, &results->group);
    else if (has_results)
        steps_get(in, arena, layout->reply, results);
    openpmix_reader_fail(in, arena->error);
    return status;
}
