/* The calls on groups, and the questions that the server puts to event handlers during them. */
#include "client/api/group.h"

#include "client/core/call.h"
#include "client/data/cache.h"
#include "event/chain.h"
#include "progress/progress.h"

#include <stdlib.h>

static pmix_status_t remember(struct infos results)
{
    size_t count;
    const pmix_proc_t *members = value_procs(infos_find(results, PMIX_GROUP_MEMBERSHIP), &count);
    const char *name = infos_string(results, PMIX_GROUP_ID);

    return members && name ? membership_add(name, members, count) : PMIX_ERR_UNPACK_FAILURE;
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

/* What each member gave as PMIX_GROUP_INFO. Open MPI reads it after the group is destructed. */
static pmix_status_t store_shares(const char *bytes, size_t size, const pmix_value_t *context_id)
{
    struct reader in = reader_of(bytes, size);

    while (reader_more(&in)) {
        pmix_proc_t proc = {0};
        size_t count;

        get_item(&in, PMIX_PROC, &proc);
        pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);
        for (size_t i = 0; i < count && in.error == PMIX_SUCCESS; i++)
            in.error = *infos[i].key ? store_share(&proc, &infos[i], context_id) : PMIX_SUCCESS;
        items_free(PMIX_INFO, infos, count);
    }
    return in.error;
}

/* The results become the caller's. A call that made no group has none. */
static pmix_status_t read_reply(const struct msg *reply, pmix_info_t **results, size_t *count)
{
    struct reader in = msg_reader(reply);
    size_t size;

    *results = NULL;
    *count = 0;
    if ((reply->status != PMIX_SUCCESS && reply->status != PMIX_ERR_PARTIAL_SUCCESS) ||
        !reader_more(&in))
        return reply->status;
    *results = get_items(&in, PMIX_INFO, count);

    struct infos found = {*results, *count};
    const char *shares = get_bytes(&in, &size);
    pmix_status_t status = cache_update(&in, reply);
    if (status == PMIX_SUCCESS)
        status = store_shares(shares, size, infos_find(found, PMIX_GROUP_CONTEXT_ID));
    if (status == PMIX_SUCCESS)
        status = remember(found);
    if (status == PMIX_SUCCESS)
        return reply->status;
    items_free(PMIX_INFO, *results, *count);
    *results = NULL;
    *count = 0;
    return status;
}

/* An event that the server needs the handlers' verdict on. */
struct question {
    struct chain_watcher watcher;
    uint64_t call;
    bool aborts, leads;
};

static void on_handler_done(struct chain_watcher *watcher, pmix_status_t status,
                            struct infos results)
{
    struct question *question = CONTAINER_OF(watcher, struct question, watcher);

    question->aborts |= status == PMIX_GROUP_CONSTRUCT_ABORT;
    question->leads |= infos_flag(results, PMIX_GROUP_LEADER);
    for (size_t i = 0; i < results.count; i++) {
        const pmix_value_t *value = &results.items[i].value;

        question->aborts |=
            value->type == PMIX_STATUS && value->data.status == PMIX_GROUP_CONSTRUCT_ABORT;
    }
}

static void send_verdict(const struct question *question)
{
    struct msg request = {.command = CMD_GROUP_QUESTION};

    put_uint(&request.out, question->call);
    put_bool(&request.out, question->aborts);
    put_bool(&request.out, question->leads);
    client_send_op(&request, NULL, NULL);
}

static void on_chain_ended(struct chain_watcher *watcher)
{
    struct question *question = CONTAINER_OF(watcher, struct question, watcher);

    send_verdict(question);
    free(question);
}

static void on_question(struct link *link, struct msg *push)
{
    struct reader in = msg_reader(push);
    struct question asked = {{on_handler_done, on_chain_ended}, .call = get_uint(&in)};
    struct question *question = malloc(sizeof *question);

    (void)link;
    if (question) {
        *question = asked;
        chain_ask(in, &question->watcher);
    } else {
        send_verdict(&asked);
    }
}

struct arguments {
    enum command command;
    const char *name;
    const pmix_proc_t *procs; /* of a join, its leader */
    size_t count;
    struct infos directives;
    pmix_group_opt_t answer;
};

static struct msg build_request(const struct arguments *call, bool askable)
{
    struct msg request = {.command = call->command};
    bool joins = call->command == CMD_GROUP_JOIN;

    if (!nspace_valid(call->name) || !call->procs || call->count == 0 ||
        (call->directives.count && !call->directives.items) ||
        (joins && call->answer != PMIX_GROUP_ACCEPT && call->answer != PMIX_GROUP_DECLINE)) {
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
        return request;
    }
    link_on_push(CMD_GROUP_QUESTION, on_question);
    put_cached_segments(&request.out, call->procs, call->count);
    put_str(&request.out, call->name);
    put_items(&request.out, PMIX_PROC, call->procs, call->count);
    put_bool(&request.out, askable);
    put_items(&request.out, PMIX_INFO, call->directives.items, call->directives.count);
    if (joins)
        put_bool(&request.out, call->answer == PMIX_GROUP_ACCEPT);
    /* Optional members use up the timeout once, and the host has it again. */
    request.deadline_ms = reply_deadline_ms(2 * timeout_ms(call->directives));
    return request;
}

/* Handlers run on the progress thread, so there are none without it, and none while it waits. */
static pmix_status_t wait_for(struct arguments call, pmix_info_t **results, size_t *nresults)
{
    struct msg request = build_request(&call, progress_started() && !progress_is_current());
    struct msg reply;
    pmix_info_t *infos;
    size_t count;

    client_wait(&request, &reply);
    pmix_status_t status = read_reply(&reply, &infos, &count);
    msg_free(&reply);
    if (results && nresults) {
        *results = infos;
        *nresults = count;
    } else {
        items_free(PMIX_INFO, infos, count);
    }
    return status;
}

static void finish(const struct completion *completion, struct msg *reply)
{
    pmix_info_t *infos;
    size_t count;
    pmix_status_t status = read_reply(reply, &infos, &count);

    if (completion->callback.infos)
        client_call_infos(status, infos, count, completion->callback.infos, completion->data);
    else
        items_free(PMIX_INFO, infos, count);
}

static pmix_status_t send_off(struct arguments call, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = build_request(&call, true);

    return client_send(&request,
                       (struct completion){finish, .callback.infos = cbfunc, .data = cbdata});
}

pmix_status_t PMIx_Group_construct(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                   const pmix_info_t directives[], size_t ndirectives,
                                   pmix_info_t **results, size_t *nresults)
{
    return wait_for((struct arguments){CMD_GROUP_CONSTRUCT, group, procs, nprocs,
                                       .directives = {directives, ndirectives}},
                    results, nresults);
}

pmix_status_t PMIx_Group_construct_nb(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                      const pmix_info_t directives[], size_t ndirectives,
                                      pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    return send_off((struct arguments){CMD_GROUP_CONSTRUCT, group, procs, nprocs,
                                       .directives = {directives, ndirectives}},
                    cbfunc, cbdata);
}

pmix_status_t PMIx_Group_invite(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                const pmix_info_t directives[], size_t ndirectives,
                                pmix_info_t **results, size_t *nresults)
{
    return wait_for((struct arguments){CMD_GROUP_INVITE, group, procs, nprocs,
                                       .directives = {directives, ndirectives}},
                    results, nresults);
}

pmix_status_t PMIx_Group_invite_nb(const char group[], const pmix_proc_t procs[], size_t nprocs,
                                   const pmix_info_t directives[], size_t ndirectives,
                                   pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    return send_off((struct arguments){CMD_GROUP_INVITE, group, procs, nprocs,
                                       .directives = {directives, ndirectives}},
                    cbfunc, cbdata);
}

pmix_status_t PMIx_Group_join(const char group[], const pmix_proc_t *leader,
                              pmix_group_opt_t answer, const pmix_info_t directives[],
                              size_t ndirectives, pmix_info_t **results, size_t *nresults)
{
    return wait_for(
        (struct arguments){CMD_GROUP_JOIN, group, leader, 1, {directives, ndirectives}, answer},
        results, nresults);
}

pmix_status_t PMIx_Group_join_nb(const char group[], const pmix_proc_t *leader,
                                 pmix_group_opt_t answer, const pmix_info_t directives[],
                                 size_t ndirectives, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    return send_off(
        (struct arguments){CMD_GROUP_JOIN, group, leader, 1, {directives, ndirectives}, answer},
        cbfunc, cbdata);
}

/* The list goes whatever the reply: if the group lives on, the server still knows its ranks. */
static struct msg parting_request(enum command command, const char *name, struct infos directives)
{
    struct msg request = {.command = command};

    if (!nspace_valid(name))
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    else if (self_ready())
        membership_remove(name);
    put_str(&request.out, name);
    msg_put_directives(&request, directives.items, directives.count);
    return request;
}

pmix_status_t PMIx_Group_leave(const char group[], const pmix_info_t directives[],
                               size_t ndirectives)
{
    struct msg request =
        parting_request(CMD_GROUP_LEAVE, group, (struct infos){directives, ndirectives});

    return client_wait_op(&request);
}

pmix_status_t PMIx_Group_leave_nb(const char group[], const pmix_info_t directives[],
                                  size_t ndirectives, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request =
        parting_request(CMD_GROUP_LEAVE, group, (struct infos){directives, ndirectives});

    return client_send_op(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Group_destruct(const char group[], const pmix_info_t directives[],
                                  size_t ndirectives)
{
    struct msg request =
        parting_request(CMD_GROUP_DESTRUCT, group, (struct infos){directives, ndirectives});

    return client_wait_op(&request);
}

pmix_status_t PMIx_Group_destruct_nb(const char group[], const pmix_info_t directives[],
                                     size_t ndirectives, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request =
        parting_request(CMD_GROUP_DESTRUCT, group, (struct infos){directives, ndirectives});

    return client_send_op(&request, cbfunc, cbdata);
}
