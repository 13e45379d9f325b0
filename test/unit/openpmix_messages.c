/* OpenPMIx's commands: what our client's side writes, our server's side reads, and the reverse. */
#include "openpmix.h"
#include "openpmix/messages.h"
#include "store/qualified.h"
#include "store_job.h"

static const pmix_proc_t sender = {"job", 1};
static const pmix_proc_t pair[] = {{"job", 1}, {"other", PMIX_RANK_WILDCARD}};
static const pmix_info_t note = {"note", 0, {PMIX_STRING, .data.string = "text"}};

#define PAIR                                                                                       \
    {                                                                                              \
        pair, 2                                                                                    \
    }
#define NOTE                                                                                       \
    {                                                                                              \
        &note, 1                                                                                   \
    }

static struct arena arena;

static void free_arena(void)
{
    arena_free(&arena);
}

TestSuite(openpmix_messages, .fini = free_arena);

static struct openpmix_dialect release(int major, int minor, int patch)
{
    return (struct openpmix_dialect){OPENPMIX_RELEASE(major, minor, patch), OPENPMIX_V41, false};
}

/* The arena keeps the bytes, since what is read points into them. */
static struct openpmix_reader deliver(struct openpmix_writer *out)
{
    struct openpmix_reader in = reader_over(out);

    arena_own(&arena, PMIX_BYTE, out->buf.bytes, out->buf.size);
    return in;
}

static struct openpmix_request receive(struct openpmix_writer *out)
{
    struct openpmix_reader in = deliver(out);
    struct openpmix_request request;

    openpmix_get_request(&in, &arena, &sender, &request);
    assert_all_read(&in);
    return request;
}

static struct openpmix_request ask(struct openpmix_dialect dialect, enum command command,
                                   union args args)
{
    struct openpmix_writer out = openpmix_writer_of(dialect);

    openpmix_put_request(&out, command, &args, &sender);

    struct openpmix_request request = receive(&out);
    cr_assert_eq(request.command, command);
    return request;
}

static struct openpmix_reader reply_to(struct openpmix_dialect dialect,
                                       const struct openpmix_request *request, pmix_status_t status,
                                       const union results *results)
{
    struct openpmix_writer out = openpmix_writer_of(dialect);

    openpmix_put_reply(&out, request, status, results);
    return deliver(&out);
}

static union results results_of(struct openpmix_dialect dialect, struct openpmix_request request,
                                union results sent)
{
    struct openpmix_reader in = reply_to(dialect, &request, PMIX_SUCCESS, &sent);
    union results results;

    cr_assert_eq(openpmix_get_reply(&in, &arena, request.command, &request.args, &results),
                 PMIX_SUCCESS);
    assert_all_read(&in);
    return results;
}

static bool is_note(struct infos infos)
{
    return infos.count == 1 && strcmp(infos_string(infos, "note"), "text") == 0;
}

static bool is_pair(struct procs procs)
{
    return procs.count == 2 && memcmp(procs.items, pair, sizeof pair) == 0;
}

Test(openpmix_messages, arguments_arrive_in_every_dialect)
{
    static const pmix_app_t app = {.cmd = "a.out", .maxprocs = 3};
    static const pmix_byte_object_t secret = {"secret", 6};
    static const struct kv_entry entry = {PMIX_REMOTE, "key", "\x0e\x01", 2};

    for (const struct openpmix_dialect *it = dialects; it < dialects + COUNT_OF(dialects); it++) {
        union args got = ask(*it, CMD_ABORT, (union args){.abort = {3, NULL, PAIR}}).args;
        cr_assert(got.abort.status == 3 && !got.abort.message && is_pair(got.abort.procs));

        got = ask(*it, CMD_COMMIT, (union args){.commit.entries = {&entry, 1}}).args;
        cr_assert(got.commit.last && got.commit.entries.count == 1);
        cr_assert_eq(got.commit.entries.items->scope, PMIX_REMOTE);

        got =
            ask(*it, CMD_CONNECT, (union args){.collective = {.procs = PAIR, .infos = NOTE}}).args;
        cr_assert(is_pair(got.collective.procs) && is_note(got.collective.infos));

        got = ask(*it, CMD_UNPUBLISH, (union args){.names = {(char *[]){"a", NULL}, NOTE}}).args;
        cr_assert(strcmp(got.names.keys[0], "a") == 0 && is_note(got.names.infos));

        got = ask(*it, CMD_SPAWN, (union args){.spawn = {NOTE, {&app, 1}}}).args;
        cr_assert(is_note(got.spawn.infos) && got.spawn.apps.items->maxprocs == 3);

        got = ask(*it, CMD_EVENT_NOTIFY,
                  (union args){.event = {.code = -9, .range = PMIX_RANGE_LOCAL, .infos = NOTE}})
                  .args;
        cr_assert(got.event.code == -9 && got.event.range == PMIX_RANGE_LOCAL);
        cr_assert(got.event.source.rank == sender.rank && is_note(got.event.infos));

        got = ask(*it, CMD_LOG, (union args){.log = {.data = NOTE}}).args;
        cr_assert(is_note(got.log.data) && got.log.infos.count == 0);

        got = ask(*it, CMD_MONITOR, (union args){.monitor = {NOTE, -5, NOTE}}).args;
        cr_assert(is_note(got.monitor.monitor) && got.monitor.code == -5);

        got =
            ask(*it, CMD_VALIDATE_CREDENTIAL, (union args){.validate = {{&secret, 1}, NOTE}}).args;
        cr_assert(got.validate.credential.items->size == 6 && is_note(got.validate.infos));

        got = ask(*it, CMD_IOF_PUSH, (union args){.input = {PAIR, {"in", 2}, NOTE}}).args;
        cr_assert(is_pair(got.input.targets) && memcmp(got.input.bytes.items, "in", 2) == 0);
    }
}

Test(openpmix_messages, results_arrive)
{
    static const pmix_pdata_t found = {{"job", 2}, "port", {PMIX_INT, .data.integer = 7}};

    union results got = results_of(V3, ask(V3, CMD_LOOKUP, (union args){.names.keys = NULL}),
                                   (union results){.found = {&found, 1}});
    cr_assert(got.found.count == 1 && got.found.items->value.data.integer == 7);

    got = results_of(V41, ask(V41, CMD_SPAWN, (union args){.spawn.infos = NOTE}),
                     (union results){.spawn.nspace = "child"});
    cr_assert_str_eq(got.spawn.nspace, "child");

    got = results_of(V41, ask(V41, CMD_GET_CREDENTIAL, (union args){.plain.infos = NOTE}),
                     (union results){.credential = {{"secret", 6}, NOTE}});
    cr_assert(got.credential.credential.count == 6 && is_note(got.credential.results));

    struct openpmix_request pull = ask(V41, CMD_IOF_PULL, (union args){.pull = {9, PAIR, 2, NOTE}});
    struct openpmix_reader in = reply_to(V41, &pull, PMIX_SUCCESS, NULL);
    cr_assert_eq(openpmix_get_reply(&in, &arena, CMD_IOF_PULL, &pull.args, &got), PMIX_SUCCESS);
    cr_assert_eq(openpmix_get_size(&in), 9);
}

Test(openpmix_messages, a_reply_may_be_its_status_alone)
{
    struct openpmix_request request = ask(V41, CMD_ALLOCATE, (union args){.allocate = {1, NOTE}});
    struct openpmix_reader failure = reply_to(V41, &request, PMIX_ERR_TIMEOUT, NULL);
    struct openpmix_reader success = READER(V41, "\x02\0");
    union results got;

    cr_assert_eq(openpmix_get_reply(&failure, &arena, CMD_ALLOCATE, &request.args, &got),
                 PMIX_ERR_TIMEOUT);
    assert_all_read(&failure);
    cr_assert_eq(openpmix_get_reply(&success, &arena, CMD_ALLOCATE, &request.args, &got),
                 PMIX_SUCCESS);
    assert_all_read(&success);
    cr_assert_eq(got.results.count, 0);
}

Test(openpmix_messages, what_the_other_side_lacks_is_not_supported)
{
    struct openpmix_reader leave = READER(V41, "\x02\x1b");
    struct openpmix_writer old = openpmix_writer_of(V3);
    struct openpmix_writer new = openpmix_writer_of(V41);
    struct openpmix_request request;
    union args args = {.group.group = "g"};

    openpmix_get_request(&leave, &arena, &sender, &request);
    cr_assert_eq(leave.error, PMIX_ERR_NOT_SUPPORTED);
    cr_assert(openpmix_has_reply(request.number));

    struct openpmix_reader in = reply_to(V41, &request, leave.error, NULL);
    cr_assert_eq(openpmix_get_status(&in), PMIX_ERR_NOT_SUPPORTED);

    openpmix_put_request(&old, CMD_GROUP_CONSTRUCT, &args, &sender);
    openpmix_put_request(&new, CMD_GROUP_INVITE, &args, &sender);
    cr_assert_eq(old.error, PMIX_ERR_NOT_SUPPORTED);
    cr_assert_eq(new.error, PMIX_ERR_NOT_SUPPORTED);
}

Test(openpmix_messages, a_fence_of_nobody_names_the_job)
{
    struct procs procs =
        ask(V41, CMD_FENCE, (union args){.collective.infos = NOTE}).args.collective.procs;

    cr_assert_eq(procs.count, 1);
    cr_assert_str_eq(procs.items->nspace, "job");
    cr_assert_eq(procs.items->rank, PMIX_RANK_WILDCARD);
}

Test(openpmix_messages, the_flags_of_a_get_go_as_directives)
{
    pmix_info_t directives[] = {{.key = PMIX_OPTIONAL}, note};
    struct get_args sent = {
        .proc = sender,
        .key = "key",
        .flags = GET_IMMEDIATE | GET_REFRESH,
        .timeout_ms = 1500,
        .infos = {directives, 2},
    };
    struct get_args got = ask(V41, CMD_GET, (union args){.get = sent}).args.get;

    cr_assert_str_eq(got.key, "key");
    cr_assert_eq(got.flags, GET_IMMEDIATE | GET_REFRESH | GET_PATIENT);
    cr_assert_eq(got.timeout_ms, 2000);
    cr_assert_null(infos_find(got.infos, PMIX_OPTIONAL));
    cr_assert(infos_find(got.infos, "note"));
}

Test(openpmix_messages, a_qualified_key_is_ours_alone)
{
    pmix_info_t qualifier = {"which", PMIX_INFO_QUALIFIER, {PMIX_INT, .data.integer = 1}};
    union args args = {.get = {.proc = sender, .key = "key", .infos = {&qualifier, 1}}};

    args.get.key = ask(V41, CMD_GET, args).args.get.key;
    cr_assert(key_is_qualified(args.get.key));
    cr_assert_null(ask(V41, CMD_GET, args).args.get.key);
}

Test(openpmix_messages, default_handlers_have_a_code_of_their_own)
{
    static const pmix_status_t code = -9;
    union args both = {.subscription = {.defaults = true, .codes = {&code, 1}}};
    struct openpmix_request requests[] = {
        ask(V41, CMD_EVENT_REGISTER, both),
        ask(V3, CMD_EVENT_DEREGISTER, both),
    };

    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        cr_assert(requests[i].args.subscription.defaults);
        cr_assert_eq(requests[i].args.subscription.codes.count, 1);
        cr_assert_eq(requests[i].args.subscription.codes.items[0], code);
    }
    cr_assert_not(openpmix_has_reply(requests[1].number));

    /* Their clients send no code. */
    cr_assert(ask(V41, CMD_EVENT_REGISTER, (union args){.subscription.infos = NOTE})
                  .args.subscription.defaults);
}

Test(openpmix_messages, what_stands_before_or_in_place_of_directives_joins_them)
{
    pmix_info_t index = {PMIX_FABRIC_INDEX, 0, {PMIX_SIZE, .data.size = 4}};
    union args update = {.fabric = {PMIX_FABRIC_UPDATE_INFO, {&index, 1}}};
    struct openpmix_writer log = openpmix_writer_of(V41);

    update = ask(V41, CMD_FABRIC, update).args;
    cr_assert_eq(update.fabric.operation, PMIX_FABRIC_UPDATE_INFO);
    cr_assert_eq(infos_integer(update.fabric.infos, PMIX_FABRIC_INDEX, 0), 4);

    openpmix_put_command(&log, OPENPMIX_LOG);
    openpmix_put_one(&log, PMIX_TIME, &(time_t){99});
    openpmix_put_infos(&log, (struct infos)NOTE);
    openpmix_put_infos(&log, (struct infos){0});
    cr_assert_eq(infos_integer(receive(&log).args.log.infos, PMIX_LOG_TIMESTAMP, 0), 99);
}

Test(openpmix_messages, answers_find_their_query)
{
    pmix_info_t timeout = {PMIX_TIMEOUT, 0, {PMIX_INT, .data.integer = 2}};
    pmix_query_t queries[] = {
        {(char *[]){"missing", NULL}, NULL, 0},
        {(char *[]){"note", NULL}, &timeout, 1},
    };
    struct query_answer answers[] = {{0, PMIX_ERR_NO_PERMISSIONS, {0}}, {1, PMIX_SUCCESS, NOTE}};
    struct openpmix_request request =
        ask(V41, CMD_QUERY, (union args){.query.queries = {queries, 2}});
    union results partial = {.answers = {answers, 2}};
    union results none = {.answers = {answers, 1}};

    cr_assert_eq(request.args.query.timeout_ms, 2000);

    struct query_answers got = results_of(V41, request, partial).answers;
    cr_assert(got.count == 1 && got.items->query == 1 && is_note(got.items->infos));

    struct openpmix_reader new = reply_to(V41, &request, PMIX_SUCCESS, &partial);
    struct openpmix_reader old = reply_to(V3, &request, PMIX_SUCCESS, &partial);
    struct openpmix_reader failed = reply_to(V41, &request, PMIX_SUCCESS, &none);
    cr_assert_eq(openpmix_get_status(&new), PMIX_ERR_PARTIAL_SUCCESS);
    cr_assert_eq(openpmix_get_status(&old), PMIX_SUCCESS);
    cr_assert_eq(openpmix_get_reply(&failed, &arena, CMD_QUERY, &request.args, &none),
                 PMIX_ERR_NO_PERMISSIONS);
}

Test(openpmix_messages, peers_and_nodes_are_resolved_from_the_jobs)
{
    struct job_ref jobs[] = {
        {.nspace = "job",
         .data.segment = job_of((struct registration){.text = "nmap=s:a,b pmap=s:0;1-2"})},
        {.nspace = "other",
         .data.segment = job_of((struct registration){.text = "nmap=s:b,c pmap=s:0;1"})},
    };
    union results results = {.jobs = {jobs, 2}};
    struct openpmix_writer peers = openpmix_writer_of(V41);
    struct openpmix_writer nodes = openpmix_writer_of(V41);
    size_t count;

    openpmix_put_command(&peers, OPENPMIX_RESOLVE_PEERS);
    openpmix_put_string(&peers, "b");
    openpmix_put_string(&peers, NULL);

    struct openpmix_request request = receive(&peers);
    struct openpmix_reader in = reply_to(V41, &request, PMIX_SUCCESS, &results);
    cr_assert_str_eq(request.args.jobs.nspace, "");
    cr_assert_eq(openpmix_get_status(&in), PMIX_SUCCESS);

    pmix_proc_t *procs = openpmix_get_list(&in, PMIX_PROC, &count);
    cr_assert(count == 3 && procs[1].rank == 2 && strcmp(procs[2].nspace, "other") == 0);
    free(procs);

    openpmix_put_command(&nodes, OPENPMIX_RESOLVE_NODES);
    openpmix_put_string(&nodes, NULL);
    request = receive(&nodes);
    in = reply_to(V41, &request, PMIX_SUCCESS, &results);
    cr_assert_eq(openpmix_get_status(&in), PMIX_SUCCESS);
    cr_assert_str_eq(openpmix_get_string(&in), "a,b,c");
    segment_unref(jobs[0].data.segment);
    segment_unref(jobs[1].data.segment);
}

Test(openpmix_messages, groups_follow_the_release)
{
    const struct {
        struct openpmix_dialect dialect;
        size_t size_without_id; /* of the reply */
        bool has_members, has_shares;
    } cases[] = {
        {release(4, 2, 2), 12, false, false},
        {release(5, 0, 8), 33, true, false},
        {release(6, 0, 0), 25, true, false},
        {release(6, 1, 0), 27, true, true},
    };
    pmix_data_array_t share = {PMIX_INFO, 1, (void *)&note};
    pmix_info_t directive = {PMIX_GROUP_INFO, 0, {PMIX_DATA_ARRAY, .data.darray = &share}};
    pmix_info_t id = {PMIX_GROUP_CONTEXT_ID, 0, {PMIX_SIZE, .data.size = 77}};
    union args args = {.group = {.group = "g", .procs = PAIR, .infos = {&directive, 1}}};
    struct writer shares = {0};

    put_item(&shares, PMIX_PROC, &sender);
    put_items(&shares, PMIX_INFO, &note, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct openpmix_dialect dialect = cases[i].dialect;
        struct openpmix_request request = ask(dialect, CMD_GROUP_CONSTRUCT, args);
        union results sent = {
            .group = {.results = {&id, 1}, .shares = {shares.buf.bytes, shares.buf.size}}};
        struct group_results got = results_of(dialect, request, sent).group;
        struct procs members;

        cr_assert(is_note(value_infos(infos_find(request.args.group.infos, PMIX_GROUP_INFO))));
        members.items = value_procs(infos_find(got.results, PMIX_GROUP_MEMBERSHIP), &members.count);
        cr_assert(is_pair(members));
        cr_assert_eq(infos_integer(got.results, PMIX_GROUP_CONTEXT_ID, 0), 77);
        cr_assert_eq(got.shares.count, cases[i].has_shares ? shares.buf.size : 0);

        struct openpmix_reader bare = reply_to(dialect, &request, PMIX_SUCCESS, NULL);
        cr_expect_eq((size_t)(bare.end - bare.at), cases[i].size_without_id, "%td",
                     bare.end - bare.at);
        openpmix_get_reply(&bare, &arena, CMD_GROUP_CONSTRUCT, &args, &sent);
        cr_assert_null(infos_find(sent.group.results, PMIX_GROUP_CONTEXT_ID));

        request = ask(dialect, CMD_GROUP_DESTRUCT, args);
        cr_assert_str_eq(request.args.group.group, "g");
        cr_assert_eq(is_pair(request.args.group.procs), cases[i].has_members);
    }
    buf_free(&shares.buf);
}

Test(openpmix_messages, an_event_arrives_without_the_servers_mark)
{
    pmix_info_t infos[] = {{.key = "pmix.srvr.internal.notify"}, note};
    struct event sent = {-9, sender, PMIX_RANGE_SESSION, EVENT_NON_DEFAULT, {infos, 2}};
    struct openpmix_writer out = openpmix_writer_of(V41);
    struct event got;

    openpmix_put_event(&out, &sent);

    struct openpmix_reader in = deliver(&out);
    openpmix_get_event(&in, &arena, &got);
    assert_all_read(&in);
    cr_assert(got.code == -9 && got.source.rank == 1 && got.range == PMIX_RANGE_SESSION);
    cr_assert_eq(got.infos.count, 2);
    cr_assert_str_eq(got.infos.items->key, "note");
    cr_assert(infos_flag(got.infos, PMIX_EVENT_NON_DEFAULT));
}

Test(openpmix_messages, output_arrives)
{
    for (int complete = 0; complete < 2; complete++) {
        struct output_push sent = {5, sender, PMIX_FWD_STDERR_CHANNEL, {"out", 3}, complete, NOTE};
        struct openpmix_writer out = openpmix_writer_of(V3);
        struct output_push got;

        openpmix_put_output(&out, &sent);

        struct openpmix_reader in = deliver(&out);
        openpmix_get_output(&in, &arena, &got);
        assert_all_read(&in);
        cr_assert(got.id == 5 && got.channel == PMIX_FWD_STDERR_CHANNEL &&
                  got.complete == complete);
        cr_assert(got.bytes.count == 3 && memcmp(got.bytes.items, "out", 3) == 0);
    }
}
