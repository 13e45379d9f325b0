/* The calls on groups. The reply to one that makes a group brings its members, their jobs, and what
 * they share. */
#include "client/api/group_question.h"
#include "client/core/call.h"
#include "client/data/cache.h"
#include "progress/progress.h"
#include "runtime/membership.h"
#include "store/qualified.h"

static pmix_status_t remember(struct infos results)
{
    size_t count;
    const pmix_proc_t *members = value_procs(infos_find(results, PMIX_GROUP_MEMBERSHIP), &count);
    const char *name = infos_string(results, PMIX_GROUP_ID);

    if (!members || !name)
        return PMIX_ERR_UNPACK_FAILURE;
    return membership_add(name, members, count);
}

/* Under its key, and under that key with the context id as its qualifier, if there is one. */
static pmix_status_t store_share(const pmix_proc_t *proc, const pmix_info_t *info,
                                 const pmix_value_t *context_id)
{
    struct writer encoded = {0};
    pmix_key_t key;

    put_value(&encoded, &info->value);
    struct kv_entry entry = {PMIX_GLOBAL, info->key, encoded.buf.bytes, encoded.buf.size};
    pmix_status_t status = encoded.error;
    if (status == PMIX_SUCCESS)
        status = cache_store(proc, &entry);
    if (status == PMIX_SUCCESS && context_id) {
        pmix_info_t qualifier = {PMIX_GROUP_CONTEXT_ID, .value = *context_id};

        entry.key = key;
        status = qualified_key(key, info->key, (struct infos){&qualifier, 1}, false);
        if (status == PMIX_SUCCESS)
            status = cache_store(proc, &entry);
    }
    buf_free(&encoded.buf);
    return status;
}

/* What each member gave as PMIX_GROUP_INFO, in the form in which nodes exchange it. Open MPI reads
 * it after the group is destructed. */
static pmix_status_t store_shares(struct bytes shares, const pmix_value_t *context_id)
{
    struct reader in = reader_of(shares.items, shares.count);

    while (reader_more(&in)) {
        pmix_proc_t proc = {0};
        size_t count;

        get_item(&in, PMIX_PROC, &proc);
        pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);
        for (size_t i = 0; i < count && in.error == PMIX_SUCCESS; i++) {
            if (infos[i].key[0])
                in.error = store_share(&proc, &infos[i], context_id);
        }
        items_free(PMIX_INFO, infos, count);
    }
    return in.error;
}

static pmix_status_t take_group(const struct group_results *group)
{
    pmix_status_t status = cache_update(group->jobs);

    if (status == PMIX_SUCCESS)
        status = store_shares(group->shares, infos_find(group->results, PMIX_GROUP_CONTEXT_ID));
    if (status == PMIX_SUCCESS)
        status = remember(group->results);
    return status;
}

/* The results become the caller's. A call that made no group has none. */
static pmix_status_t read_reply(const struct link_reply *reply, pmix_info_t **results,
                                size_t *count)
{
    const struct group_results *group = &reply->results.group;
    struct infos none = {0};

    if (reply->status != PMIX_SUCCESS && reply->status != PMIX_ERR_PARTIAL_SUCCESS)
        return client_return_infos(reply->status, none, results, count);
    if (group->results.count == 0)
        return client_return_infos(reply->status, none, results, count);

    pmix_status_t status = take_group(group);
    if (status != PMIX_SUCCESS)
        return client_return_infos(status, none, results, count);
    return client_return_infos(reply->status, group->results, results, count);
}

/* For a construct, an invitation or a join. */
static struct link_request forming_request(enum command command, const char *name,
                                           struct procs procs, struct infos directives)
{
    struct link_request request = {.command = command};
    struct group_args *args = &request.args.group;

    if (!nspace_valid(name) || !procs.items || procs.count == 0 ||
        (directives.count > 0 && !directives.items)) {
        request.error = PMIX_ERR_BAD_PARAM;
        return request;
    }
    group_questions_listen();
    args->cached = cache_list_segments(procs, &request.owned);
    args->group = name;
    args->procs = procs;
    args->infos = directives;
    /* Optional members use up the timeout once, and the host has it again. */
    request.deadline_ms = reply_deadline_ms(2 * timeout_ms(directives));
    return request;
}

static struct link_request join_request(const char *name, const pmix_proc_t *leader,
                                        pmix_group_opt_t answer, struct infos directives)
{
    struct link_request request =
        forming_request(CMD_GROUP_JOIN, name, (struct procs){leader, 1}, directives);

    if (answer != PMIX_GROUP_ACCEPT && answer != PMIX_GROUP_DECLINE)
        link_request_fail(&request, PMIX_ERR_BAD_PARAM);
    request.args.group.accepts = answer == PMIX_GROUP_ACCEPT;
    return request;
}

static pmix_status_t wait_for_group(struct link_request *request, pmix_info_t **results,
                                    size_t *nresults)
{
    struct link_reply reply;

    /* Handlers run on the progress thread, so there are none without it, and none while it waits.
     */
    request->args.group.askable =
        progress_started() && !progress_is_current() && !progress_is_external();
    client_wait(request, &reply);

    pmix_status_t status = read_reply(&reply, results, nresults);
    link_reply_free(&reply);
    return status;
}

static void finish(const struct completion *completion, const struct link_reply *reply)
{
    pmix_info_t *infos;
    size_t count;

    if (!completion->callback.infos) {
        read_reply(reply, NULL, NULL);
        return;
    }

    pmix_status_t status = read_reply(reply, &infos, &count);
    client_call_infos(status, infos, count, completion->callback.infos, completion->data);
}

static pmix_status_t send_for_group(struct link_request *request, pmix_info_cbfunc_t cbfunc,
                                    void *cbdata)
{
    struct completion completion = {finish, .callback.infos = cbfunc, .data = cbdata};

    request->args.group.askable = true;
    return client_send(request, completion);
}

pmix_status_t PMIx_Group_construct(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                   const pmix_info_t directives[], size_t ndirectives,
                                   pmix_info_t **results, size_t *nresults)
{
    struct infos infos = {directives, ndirectives};
    struct link_request request =
        forming_request(CMD_GROUP_CONSTRUCT, group, (struct procs){procs, nprocs}, infos);

    return wait_for_group(&request, results, nresults);
}

pmix_status_t PMIx_Group_construct_nb(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                      const pmix_info_t directives[], size_t ndirectives,
                                      pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {directives, ndirectives};
    struct link_request request =
        forming_request(CMD_GROUP_CONSTRUCT, group, (struct procs){procs, nprocs}, infos);

    return send_for_group(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Group_invite(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                const pmix_info_t directives[], size_t ndirectives,
                                pmix_info_t **results, size_t *nresults)
{
    struct infos infos = {directives, ndirectives};
    struct link_request request =
        forming_request(CMD_GROUP_INVITE, group, (struct procs){procs, nprocs}, infos);

    return wait_for_group(&request, results, nresults);
}

pmix_status_t PMIx_Group_invite_nb(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                   const pmix_info_t directives[], size_t ndirectives,
                                   pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {directives, ndirectives};
    struct link_request request =
        forming_request(CMD_GROUP_INVITE, group, (struct procs){procs, nprocs}, infos);

    return send_for_group(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Group_join(const char group[], const pmix_proc_t *leader,
                              pmix_group_opt_t answer, const pmix_info_t directives[],
                              size_t ndirectives, pmix_info_t **results, size_t *nresults)
{
    struct infos infos = {directives, ndirectives};
    struct link_request request = join_request(group, leader, answer, infos);

    return wait_for_group(&request, results, nresults);
}

pmix_status_t PMIx_Group_join_nb(const char group[], const pmix_proc_t *leader,
                                 pmix_group_opt_t answer, const pmix_info_t directives[],
                                 size_t ndirectives, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {directives, ndirectives};
    struct link_request request = join_request(group, leader, answer, infos);

    return send_for_group(&request, cbfunc, cbdata);
}

/* The list goes whatever the reply: if the group lives on, the server still knows its ranks. */
static struct link_request parting_request(enum command command, const char *name,
                                           struct infos directives)
{
    struct link_request request = {.command = command};

    if (!nspace_valid(name))
        request.error = PMIX_ERR_BAD_PARAM;
    else if (self_ready())
        membership_remove(name);
    request.args.group.group = name;
    request.args.group.infos = directives;
    return request;
}

pmix_status_t PMIx_Group_leave(const char group[], const pmix_info_t directives[],
                               size_t ndirectives)
{
    struct link_request request =
        parting_request(CMD_GROUP_LEAVE, group, (struct infos){directives, ndirectives});

    return client_wait_op(&request);
}

pmix_status_t PMIx_Group_leave_nb(const char group[], const pmix_info_t directives[],
                                  size_t ndirectives, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request =
        parting_request(CMD_GROUP_LEAVE, group, (struct infos){directives, ndirectives});

    return client_send_op(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Group_destruct(const char group[], const pmix_info_t directives[],
                                  size_t ndirectives)
{
    struct link_request request =
        parting_request(CMD_GROUP_DESTRUCT, group, (struct infos){directives, ndirectives});

    return client_wait_op(&request);
}

pmix_status_t PMIx_Group_destruct_nb(const char group[], const pmix_info_t directives[],
                                     size_t ndirectives, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request =
        parting_request(CMD_GROUP_DESTRUCT, group, (struct infos){directives, ndirectives});

    return client_send_op(&request, cbfunc, cbdata);
}
