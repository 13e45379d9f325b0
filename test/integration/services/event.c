/* Events: the chain of handlers in one process, and the way between processes and nodes. */
#include "support/allocation.h"
#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <pmix_tool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROC_INFO(name, which) INFO(name, PMIX_PROC, proc, (pmix_proc_t *)(which))
#define RANGE_INFO(which) INFO(PMIX_RANGE, PMIX_DATA_RANGE, range, which)
#define NON_DEFAULT FLAG(PMIX_EVENT_NON_DEFAULT)

enum {
    NEWS = 7001,
    OTHER_NEWS,
    LAST_WORD
};

/* What the handlers have seen, a word for each call. */
static const char *_Atomic seen = "";

static void note(const char *word)
{
    seen = textf("%s%s ", seen, word);
}

static const char *text_in(const pmix_info_t *info, size_t count, const char *key)
{
    const pmix_value_t *value = find_info(info, count, key);

    return value ? value->data.string : "";
}

/* Notes its own object and the event's text. */
static void record(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                   size_t count, pmix_info_t *results, size_t nresults,
                   pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    const pmix_value_t *object = find_info(info, count, PMIX_EVENT_RETURN_OBJECT);
    const char *name = object ? object->data.ptr : "";

    (void)id, (void)code, (void)results, (void)nresults;
    CHECK(source);
    note(textf("%s%s", name, text_in(info, count, PMIX_EVENT_TEXT_MESSAGE)));
    done(*name == '!' ? PMIX_EVENT_ACTION_COMPLETE : PMIX_SUCCESS, NULL, 0, NULL, NULL, chain);
}

static const pmix_info_t plain = FLAG(PMIX_EVENT_HDLR_APPEND);

/* For none, the first or both of NEWS and OTHER_NEWS. A name that starts with ! ends the chain. */
static pmix_status_t add(const char *name, size_t codes, pmix_info_t directive)
{
    return PMIx_Register_event_handler(
        (pmix_status_t[]){NEWS, OTHER_NEWS}, codes,
        INFOS(TEXT_INFO(PMIX_EVENT_HDLR_NAME, name),
              INFO(PMIX_EVENT_RETURN_OBJECT, PMIX_POINTER, ptr, (void *)name), directive),
        record, NULL, NULL);
}

static size_t must_add(const char *name, size_t codes, pmix_info_t directive)
{
    pmix_status_t id = add(name, codes, directive);

    CHECK(id >= 0);
    return (size_t)id;
}

static void send_from(const pmix_proc_t *source, pmix_data_range_t range, const char *text,
                      pmix_info_t extra)
{
    CHECK_OK(PMIx_Notify_event(NEWS, source, range,
                               INFOS(TEXT_INFO(PMIX_EVENT_TEXT_MESSAGE, text), extra), NULL, NULL));
}

static void tell(pmix_data_range_t range, const char *text)
{
    send_from(NULL, range, text, plain);
}

static void on_last_word(size_t id, pmix_status_t code, const pmix_proc_t *source,
                         pmix_info_t info[], size_t count, pmix_info_t *results, size_t nresults,
                         pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    (void)id, (void)code, (void)source, (void)results, (void)nresults;
    outcome_op(PMIX_SUCCESS, find_info(info, count, PMIX_EVENT_RETURN_OBJECT)->data.ptr);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, chain);
}

/* Events keep their order, so after one more through the server nothing else is on its way. */
static void expect_at(int line, const char *words)
{
    struct outcome last = {0};
    pmix_proc_t self;

    for (double began = seconds_now(); strlen(seen) < strlen(words);)
        pause_or_fail_at(__FILE__, line, textf("\"%s\" to become \"%s\"", seen, words), began);
    CHECK_OK(PMIx_Init(&self, NULL, 0));
    CHECK(
        PMIx_Register_event_handler(&(pmix_status_t){LAST_WORD}, 1,
                                    INFOS(FLAG(PMIX_EVENT_ONESHOT),
                                          INFO(PMIX_EVENT_RETURN_OBJECT, PMIX_POINTER, ptr, &last)),
                                    on_last_word, NULL, NULL) >= 0);
    CHECK_OK(PMIx_Notify_event(LAST_WORD, NULL, PMIX_RANGE_LOCAL,
                               INFOS(NON_DEFAULT, FLAG(PMIX_EVENT_DO_NOT_CACHE),
                                     PROC_INFO(PMIX_EVENT_CUSTOM_RANGE, &self)),
                               NULL, NULL));
    outcome_await(&last);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    check_string_at(__FILE__, line, "what the handlers saw", seen, words);
    seen = "";
}

#define EXPECT(words) expect_at(__LINE__, words)

static void check_order(void)
{
    size_t last = must_add("last", 1, (pmix_info_t)FLAG(PMIX_EVENT_HDLR_LAST));

    must_add("default", 0, plain);
    must_add("multi", 2, plain);
    must_add("end", 1, (pmix_info_t)FLAG(PMIX_EVENT_HDLR_LAST_IN_CATEGORY));
    must_add("start", 1, (pmix_info_t)FLAG(PMIX_EVENT_HDLR_FIRST_IN_CATEGORY));
    must_add("b", 1, plain);
    must_add("f", 1, plain);
    must_add("a", 1, (pmix_info_t)FLAG(PMIX_EVENT_HDLR_PREPEND));
    must_add("e", 1, (pmix_info_t)TEXT_INFO(PMIX_EVENT_HDLR_BEFORE, "f"));
    must_add("c", 1, (pmix_info_t)TEXT_INFO(PMIX_EVENT_HDLR_AFTER, "b"));
    must_add("first", 0, (pmix_info_t)FLAG(PMIX_EVENT_HDLR_FIRST));
    tell(PMIX_RANGE_NAMESPACE, "");
    EXPECT("first start a b c e f end multi default last ");

    const pmix_info_t taken[] = {FLAG(PMIX_EVENT_HDLR_FIRST), FLAG(PMIX_EVENT_HDLR_LAST),
                                 FLAG(PMIX_EVENT_HDLR_FIRST_IN_CATEGORY),
                                 TEXT_INFO(PMIX_EVENT_HDLR_BEFORE, "first"),
                                 TEXT_INFO(PMIX_EVENT_HDLR_AFTER, "end")};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        CHECK_STATUS(add("x", 1, taken[i]), PMIX_ERR_EVENT_REGISTRATION);
    CHECK_OK(PMIx_Deregister_event_handler(last, NULL, NULL));
    must_add("heir", 2, (pmix_info_t)FLAG(PMIX_EVENT_HDLR_LAST));
    send_from(NULL, PMIX_RANGE_PROC_LOCAL, "", (pmix_info_t)NON_DEFAULT);
    EXPECT("start a b c e f end multi heir ");

    must_add("!stop", 1, (pmix_info_t)TEXT_INFO(PMIX_EVENT_HDLR_AFTER, "start"));
    tell(PMIX_RANGE_PROC_LOCAL, "");
    EXPECT("first start !stop ");
}

RANK_SCENARIO(order_in_rank)
{
    check_order();
}

SCENARIO(order_alone)
{
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
    check_order();
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

SCENARIO(order_in_host)
{
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    check_order();
    CHECK_OK(PMIx_server_finalize());
}

Test(event, handlers_run_in_the_standards_order_in_every_role)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = order_in_rank}});
    RUN_OK("%s", scenario_command(order_alone));
    RUN_OK("%s", scenario_command(order_in_host));
}

static atomic_size_t handlers_run;

/* Each earlier handler has left its status as a result. */
static void count_results(size_t id, pmix_status_t code, const pmix_proc_t *source,
                          pmix_info_t info[], size_t count, pmix_info_t results[],
                          size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                          void *context)
{
    CHECK_EQ(result_count, handlers_run);
    handlers_run++;
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

RANK_SCENARIO(register_many)
{
    /* A new handler goes first, so every other one is removed while it is the first. */
    for (int i = 0; i < 400; i++) {
        pmix_status_t id = PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1, NULL, 0,
                                                       count_results, NULL, NULL);

        CHECK(id >= 0);
        if (i % 2 == 0)
            CHECK_OK(PMIx_Deregister_event_handler((size_t)id, NULL, NULL));
    }
    must_add("end", 1, plain);
    tell(PMIX_RANGE_PROC_LOCAL, "");
    EXPECT("end ");
    CHECK_EQ(handlers_run, 200);
}

Test(event, a_long_chain_passes_every_result_on)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = register_many}});
}

static pmix_event_notification_cbfunc_fn_t held_done;
static void *_Atomic held_chain;

static void hold(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                 size_t count, pmix_info_t *results, size_t nresults,
                 pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    (void)id, (void)code, (void)source;
    CHECK(!info && !count && !results && !nresults);
    held_done = done;
    held_chain = chain;
}

static void read_results(size_t id, pmix_status_t code, const pmix_proc_t *source,
                         pmix_info_t info[], size_t count, pmix_info_t *results, size_t nresults,
                         pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    (void)id, (void)code, (void)source, (void)info, (void)count;
    CHECK_EQ(nresults, 3);
    CHECK_EQ(find_info(results, 3, "holder")->data.status, PMIX_EVENT_PARTIAL_ACTION_TAKEN);
    CHECK_EQ(find_info(results, 3, "middle")->data.status, PMIX_SUCCESS);
    barrier(); /* a blocking call in a handler */
    note(text_in(results, 3, "advice"));
    done(PMIX_SUCCESS, results, nresults, NULL, NULL, chain);
}

static void *await_held_chain(void)
{
    CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_PROC_LOCAL, NULL, 0, NULL, NULL));
    EVENTUALLY(held_chain);
    return atomic_exchange(&held_chain, NULL);
}

SCENARIO(answer_later)
{
    struct outcome released = {0}, released_late = {0};

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK(PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1,
                                      INFOS(TEXT_INFO(PMIX_EVENT_HDLR_NAME, "holder")), hold, NULL,
                                      NULL) >= 0);
    size_t doomed = must_add("doomed", 1, plain);
    must_add("middle", 2, plain);
    CHECK(PMIx_Register_event_handler(NULL, 0, NULL, 0, read_results, NULL, NULL) >= 0);

    void *chain = await_held_chain();
    EXPECT("");
    CHECK_OK(PMIx_Deregister_event_handler(doomed, NULL, NULL));
    held_done(PMIX_EVENT_PARTIAL_ACTION_TAKEN, INFOS(TEXT_INFO("advice", "wait")), outcome_op,
              &released, chain);
    CHECK_OK(outcome_await(&released));
    EXPECT("middle wait ");

    chain = await_held_chain();
    CHECK_OK(PMIx_Finalize(NULL, 0));
    held_done(PMIX_SUCCESS, NULL, 0, outcome_op, &released_late, chain);
    CHECK_OK(outcome_await(&released_late));
    CHECK_STATUS(PMIx_Deregister_event_handler(SIZE_MAX, NULL, NULL), PMIX_ERR_INIT);
    CHECK_STR(seen, "");
}

Test(event, a_handler_may_answer_from_another_thread_even_after_finalize)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = answer_later}});
}

static void linger(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                   size_t ninfo, pmix_info_t results[], size_t nresults,
                   pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    (void)id, (void)code, (void)source, (void)info, (void)ninfo, (void)results, (void)nresults;
    mark("in-handler");
    await_mark("go-on");
    note("returned");
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, chain);
}

SCENARIO(finalize_beside_a_handler)
{
    struct outcome sent = {0};

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK(PMIx_Register_event_handler(NULL, 0, NULL, 0, linger, NULL, NULL) >= 0);
    CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_NAMESPACE, NULL, 0, outcome_op, &sent));
    await_mark("in-handler");
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_STR(seen, "returned ");
}

Test(event, finalize_waits_for_a_running_handler_and_says_so)
{
    struct command *job =
        command_start("pmixrun -n 1 %s", scenario_command(finalize_beside_a_handler));

    EVENTUALLY(command_printed(job, "uvpmix: Finalize still waits for the library's thread"));
    mark("go-on");
    CHECK_EQ(command_wait(job)->status, 0);
}

static size_t last_id;

static void on_registered(pmix_status_t status, size_t id, void *outcome)
{
    last_id = id;
    note("registered");
    outcome_op(status, outcome);
}

RANK_SCENARIO(register_without_waiting)
{
    struct outcome added = {0}, refused = {0}, removed = {0}, unknown = {0}, sent = {0};
    pmix_info_t first = FLAG(PMIX_EVENT_HDLR_FIRST), required = FLAG("no.such.directive");

    CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_PROC_LOCAL,
                               INFOS(TEXT_INFO(PMIX_EVENT_TEXT_MESSAGE, "early")), outcome_op,
                               &sent));
    CHECK_OK(outcome_await(&sent));
    CHECK_OK(PMIx_Register_event_handler(NULL, 0, &first, 1, record, on_registered, &added));
    EXPECT("registered early ");
    CHECK_OK(outcome_await(&added));
    size_t id = last_id;
    CHECK_OK(PMIx_Register_event_handler(NULL, 0, &first, 1, record, on_registered, &refused));
    CHECK_STATUS(outcome_await(&refused), PMIX_ERR_EVENT_REGISTRATION);
    CHECK_OK(PMIx_Deregister_event_handler(id, outcome_op, &removed));
    CHECK_OK(PMIx_Deregister_event_handler(id, outcome_op, &unknown));
    CHECK_OK(outcome_await(&removed));
    CHECK_STATUS(outcome_await(&unknown), PMIX_ERR_BAD_PARAM);

    required.flags = PMIX_INFO_REQD;
    CHECK_STATUS(add("x", 1, required), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(add("x", 1, (pmix_info_t)RANGE_INFO(PMIX_RANGE_CUSTOM)), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Register_event_handler(NULL, 0, NULL, 0, NULL, NULL, NULL),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_CUSTOM, NULL, 0, NULL, NULL),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_INVALID, NULL, 0, NULL, NULL),
                 PMIX_ERR_BAD_PARAM);
}

Test(event, registration_calls_back_before_any_event)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = register_without_waiting}});
}

static void add_model_handler(const char *name)
{
    CHECK(PMIx_Register_event_handler(
              &(pmix_status_t){PMIX_MODEL_DECLARED}, 1,
              INFOS(INFO(PMIX_EVENT_RETURN_OBJECT, PMIX_POINTER, ptr, (void *)name)), record, NULL,
              NULL) >= 0);
}

RANK_SCENARIO(declare_a_model)
{
    must_add("default", 0, plain);
    add_model_handler("early");
    CHECK_OK(PMIx_Init(NULL, INFOS(TEXT_INFO(PMIX_PROGRAMMING_MODEL, "MPI"),
                                   TEXT_INFO(PMIX_EVENT_TEXT_MESSAGE, "-mpi"))));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    EXPECT("early-mpi ");
    add_model_handler("late");
    barrier();
    EXPECT("late-mpi ");
}

Test(event, a_model_is_declared_to_each_of_its_handlers_and_to_no_default_one)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = declare_a_model}});
}

/* Rank 0 of job0 sends. Each node has two ranks of job0, and one of job1. */
RANK_SCENARIO(hear_ranges)
{
    bool in_job = strcmp(me.nspace, "job0") == 0;
    pmix_proc_t two[] = {*proc_of("job0", 3), *proc_of("job1", PMIX_RANK_WILDCARD)};
    pmix_data_array_t custom = {PMIX_PROC, 2, two};

    must_add("", 1, plain);
    if (in_job && me.rank == 0) {
        await_mark("node1"); /* its host has both handlers by then */
        tell(PMIX_RANGE_PROC_LOCAL, "self");
        tell(PMIX_RANGE_RM, "rm");
        tell(PMIX_RANGE_LOCAL, "node");
        tell(PMIX_RANGE_NAMESPACE, "job");
        send_from(NULL, PMIX_RANGE_CUSTOM, "rank1",
                  (pmix_info_t)PROC_INFO(PMIX_EVENT_CUSTOM_RANGE, peer(1)));
        send_from(NULL, PMIX_RANGE_CUSTOM, "some",
                  (pmix_info_t)INFO(PMIX_EVENT_CUSTOM_RANGE, PMIX_DATA_ARRAY, darray, &custom));
        tell(PMIX_RANGE_SESSION, "session");
        tell(PMIX_RANGE_GLOBAL, "all");
    }

    const char *of_job0[] = {"self node job session all ", "node job rank1 session all ",
                             "job session all ", "job some session all "};
    const char *of_job1[] = {"node some all ", "some all "};
    EXPECT(in_job ? of_job0[me.rank] : of_job1[me.rank]);
}

static void give_each_job_a_session(const struct job *job, void *list)
{
    uint32_t session = strcmp(job->name, "job0") == 0 ? 5 : 6;

    CHECK_OK(PMIx_Info_list_add(list, PMIX_SESSION_ID, &session, PMIX_UINT32));
}

static void listen_as_host(void)
{
    must_add("default-", 0, plain);
    must_add("", 1, plain);
}

static void host_heard_its_ranges_in_both_handlers(void)
{
    EXPECT(this_node == 0
               ? "rm default-rm node default-node session default-session all default-all "
               : "session default-session all default-all ");
    CHECK_EQ(host_calls.notify_event, this_node == 0 ? 5 : 0);
}

Test(event, each_range_reaches_its_processes_on_two_nodes)
{
    for (enum answer_style style = ANSWER_FROM_THREAD; style <= ANSWER_BY_RETURN; style++)
        RUN_CLUSTER(.nodes = 2, .answers = style,
                    .jobs = {{.ranks = 4, .scenario = hear_ranges},
                             {.ranks = 2, .scenario = hear_ranges}},
                    .edit_job_data = give_each_job_a_session, .after_init = listen_as_host,
                    .before_finalize = host_heard_its_ranges_in_both_handlers);
}

RANK_SCENARIO(filter)
{
    if (me.rank == 0) {
        must_add("own:", 1, (pmix_info_t)RANGE_INFO(PMIX_RANGE_PROC_LOCAL));
        must_add("near:", 1, (pmix_info_t)RANGE_INFO(PMIX_RANGE_LOCAL));
        must_add("job:", 1, (pmix_info_t)RANGE_INFO(PMIX_RANGE_NAMESPACE));
        must_add("host:", 1, (pmix_info_t)RANGE_INFO(PMIX_RANGE_RM));
        must_add("from2:", 1, (pmix_info_t)PROC_INFO(PMIX_EVENT_CUSTOM_RANGE, peer(2)));
        must_add("about3:", 1, (pmix_info_t)PROC_INFO(PMIX_EVENT_AFFECTED_PROC, peer(3)));
        must_add("once:", 1, (pmix_info_t)FLAG(PMIX_EVENT_ONESHOT));
    }

    const char *heard[] = {"once:0 job:0 near:0 own:0 ", "about3:1 job:1 near:1 ", "from2:2 job:2 ",
                           "about3:3 job:3 "};
    for (pmix_rank_t sender = 0; sender < 4; sender++) {
        barrier();
        if (me.rank == sender)
            send_from(NULL, PMIX_RANGE_NAMESPACE, textf("%u", sender),
                      sender == 1 ? (pmix_info_t)PROC_INFO(PMIX_EVENT_AFFECTED_PROC, peer(3))
                                  : plain);
        if (me.rank == 0)
            EXPECT(heard[sender]);
    }
    if (me.rank == 0) {
        mark("ranks have spoken");
        EXPECT("host:h near:h ");
    }
}

static void speak_last(void)
{
    await_mark("ranks have spoken");
    if (this_node == 0)
        tell(PMIX_RANGE_GLOBAL, "h");
}

Test(event, handlers_filter_by_source_and_by_affected_process)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = filter}},
                .while_running = speak_last);
}

static void speak_early(void)
{
    for (int i = 0; i < 600; i++)
        tell(PMIX_RANGE_LOCAL, textf("%d", i));
    send_from(NULL, PMIX_RANGE_LOCAL, "fleeting", (pmix_info_t)FLAG(PMIX_EVENT_DO_NOT_CACHE));
    CHECK_EQ(host_calls.notify_event, 0);
}

RANK_SCENARIO(listen_late)
{
    const char *kept = "";
    size_t id = must_add("", 0, plain);

    for (int i = 600 - 512; i < 600; i++)
        kept = textf("%s%d ", kept, i);
    EXPECT(kept);
    CHECK_OK(PMIx_Deregister_event_handler(id, NULL, NULL));
    must_add("again", 1, plain);
    EXPECT("");
}

Test(event, the_newest_are_kept_for_late_handlers_and_come_once)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = listen_late}}, .after_init = speak_early);
}

/* As Open MPI's launcher does. */
static pmix_status_t echo_to_all(pmix_status_t code, const pmix_proc_t *source,
                                 pmix_data_range_t range, pmix_info_t info[], size_t count,
                                 pmix_op_cbfunc_t done, void *context)
{
    CHECK(find_info(info, count, PMIX_EVENT_PROXY));
    return PMIx_Notify_event(code, source, range, info, count, done, context);
}

static void use_echo(pmix_server_module_t *module)
{
    module->notify_event = echo_to_all;
}

RANK_SCENARIO(hear_once)
{
    struct outcome sent = {0};

    must_add("", 1, plain);
    if (me.rank == 0) {
        CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_NAMESPACE,
                                   INFOS(TEXT_INFO(PMIX_EVENT_TEXT_MESSAGE, "once")), outcome_op,
                                   &sent));
        CHECK_OK(outcome_await(&sent));
    }
    barrier();
    EXPECT("once ");
}

Test(event, one_that_the_host_hands_back_is_not_delivered_again)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = hear_once}}, .edit_module = use_echo);
}

static atomic_int asked_for;

static pmix_status_t ask_for(pmix_status_t *codes, size_t count, const pmix_info_t info[],
                             size_t ninfo, pmix_op_cbfunc_t done, void *context)
{
    (void)done, (void)context;
    CHECK(count == 1 && *codes == PMIX_EVENT_NODE_DOWN && find_info(info, ninfo, PMIX_USERID));
    CHECK_EQ(++asked_for, 1);
    mark("asked");
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t withdraw(pmix_status_t *codes, size_t count, pmix_op_cbfunc_t done,
                              void *context)
{
    CHECK(count == 1 && *codes == PMIX_EVENT_NODE_DOWN && marked("last leaves"));
    CHECK_EQ(--asked_for, 0);
    done(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

static void use_interests(pmix_server_module_t *module)
{
    module->register_events = ask_for;
    module->deregister_events = withdraw;
}

static void nothing_is_asked_for(void)
{
    EVENTUALLY(asked_for == 0);
}

RANK_SCENARIO(watch_nodes)
{
    pmix_status_t codes[] = {PMIX_EVENT_JOB_END, PMIX_EVENT_NODE_DOWN};
    pmix_status_t id = PMIx_Register_event_handler(codes, 2, NULL, 0, record, NULL, NULL);

    await_mark("asked");
    barrier();
    if (me.rank == 0)
        CHECK_OK(PMIx_Deregister_event_handler((size_t)id, NULL, NULL));
    barrier();
    if (me.rank == 1)
        mark("last leaves");
}

Test(event, the_host_hears_of_the_first_and_the_last_listener)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = watch_nodes}}, .edit_module = use_interests,
                .before_finalize = nothing_is_asked_for);
}

/* It never says that it is done, as Slurm's does not. */
static void on_loss(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                    size_t count, pmix_info_t *results, size_t nresults,
                    pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    (void)id, (void)info, (void)count, (void)results, (void)nresults, (void)done, (void)chain;
    CHECK_STATUS(code, PMIX_ERR_LOST_CONNECTION);
    note(textf("lost%u", source->rank));
}

static void listen_for_loss(void)
{
    CHECK(PMIx_Register_event_handler(NULL, 0, NULL, 0, on_loss, NULL, NULL) >= 0);
}

RANK_SCENARIO(one_dies)
{
    must_add("default", 0, plain);
    barrier();
    if (me.rank == 1)
        die();
    await_mark("loss is known");
    EXPECT("");
}

static void await_loss(void)
{
    EXPECT("lost1 ");
    mark("loss is known");
}

static void no_more_losses(void)
{
    EXPECT("");
}

Test(event, the_host_alone_hears_of_a_lost_rank)
{
    RUN_CLUSTER(.jobs = {{.ranks = 3, .scenario = one_dies}}, .deaths = 1, .hides_deaths = true,
                .after_init = listen_for_loss, .while_running = await_loss,
                .before_finalize = no_more_losses);
    RUN_CLUSTER(.jobs = {{"slurm.pmix.1.0", .ranks = 2, .scenario = one_dies}}, .deaths = 1,
                .hides_deaths = true, .after_init = listen_for_loss, .while_running = await_loss);
}

static void listen_by_default(void)
{
    must_add("host:", 0, plain);
}

RANK_SCENARIO(tell_the_host)
{
    tell(PMIX_RANGE_RM, "news");
    barrier();
}

static void heard_the_rank(void)
{
    EXPECT("host:news ");
}

static void heard_nothing(void)
{
    EXPECT("");
}

/* Slurm's default handler ends the step. */
Test(event, a_hosts_default_handler_hears_ranks_unless_it_is_slurms)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = tell_the_host}}, .after_init = listen_by_default,
                .before_finalize = heard_the_rank);
    RUN_CLUSTER(.jobs = {{"slurm.pmix.1.0", .ranks = 1, .scenario = tell_the_host}},
                .after_init = listen_by_default, .before_finalize = heard_nothing);
}

/* The server hangs up after Finalize. Open MPI would abort if it heard of that. */
SCENARIO(come_and_go)
{
    for (int round = 0; round < 50; round++) {
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        listen_for_loss();
        CHECK_OK(PMIx_Finalize(NULL, 0));
    }
    CHECK_STR(seen, "");
}

Test(event, finalize_is_no_loss_to_either_side)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = come_and_go}}, .after_init = listen_for_loss,
                .before_finalize = no_more_losses);
}

SCENARIO(outlive_server)
{
    bool late = scenario_args[0] != NULL;

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    if (!late)
        listen_for_loss();
    mark("connected");
    EVENTUALLY(PMIx_Fence(&me, 1, NULL, 0) != PMIX_SUCCESS);
    if (late)
        listen_for_loss();
    EVENTUALLY(*seen);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_STR(seen, "lost0 ");
    mark("outlived");
}

SCENARIO(serve_and_die)
{
    char **env = PMIx_Argv_copy(environ);
    const pmix_proc_t *proc = proc_of("job", 0);

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_register_nspace(proc->nspace, 1, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_server_register_client(proc, getuid(), getgid(), NULL, NULL, NULL));
    CHECK_OK(PMIx_server_setup_fork(proc, &env));
    if (fork() == 0) {
        execve(scenario_args[0], scenario_args, env);
        _exit(EXIT_FAILURE);
    }
    await_mark("connected");
    die();
}

static void check_loss_of_server(const char *when)
{
    RUN("%s %s %s", scenario_command(serve_and_die), scenario_command(outlive_server), when);
    await_mark("outlived");
}

Test(event, a_rank_hears_of_its_lost_server)
{
    check_loss_of_server("");
}

Test(event, a_late_handler_hears_of_the_lost_server_too)
{
    check_loss_of_server("late");
}

RANK_SCENARIO(two_users)
{
    bool stranger = getuid() != 0;

    must_add("", 1, plain);
    if (stranger && me.rank == 0) {
        tell(PMIX_RANGE_GLOBAL, "mine");
        send_from(NULL, PMIX_RANGE_GLOBAL, "as-root",
                  (pmix_info_t)INFO(PMIX_USERID, PMIX_UINT32, uint32, 0));
    }
    if (!stranger)
        await_mark(textf("heard on node%d", this_node));
    EXPECT(stranger ? "mine as-root " : "");
    if (stranger)
        mark(textf("heard on node%d", this_node));
}

static pmix_status_t check_sender(pmix_status_t code, const pmix_proc_t *source,
                                  pmix_data_range_t range, pmix_info_t info[], size_t count,
                                  pmix_op_cbfunc_t done, void *context)
{
    CHECK(find_info(info, count, PMIX_GRPID));
    CHECK_EQ(find_info(info, count, PMIX_GRPID)->data.uint32, 65534);
    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, 65534);
    return host_module.notify_event(code, source, range, info, count, done, context);
}

static void check_senders(pmix_server_module_t *module)
{
    module->notify_event = check_sender;
}

Test(event, one_user_cannot_alarm_the_ranks_of_another)
{
    need_root();
    RUN_CLUSTER(.nodes = 2,
                .jobs = {{.ranks = 2, .scenario = two_users},
                         {.ranks = 2, .scenario = two_users, .uid = 65534}},
                .edit_module = check_senders);
}

RANK_SCENARIO(talk_with_tool)
{
    must_add("", 1, plain);
    tell(PMIX_RANGE_NAMESPACE, "from rank");
    mark("rank has spoken");
    EXPECT("from rank from tool ");
    await_mark("tool is done");
}

SCENARIO(follow_job)
{
    pid_t server = await_mark("node0");

    await_mark("rank has spoken");
    CHECK_OK(PMIx_tool_init(
        &me, INFOS(INFO(PMIX_SERVER_PIDINFO, PMIX_PID, pid, server),
                   TEXT_INFO(PMIX_SERVER_TMPDIR, textf("%s/tmp/node0", test_folder())))));
    must_add("", 1, plain);
    EXPECT("from rank ");
    send_from(NULL, PMIX_RANGE_CUSTOM, "from tool",
              (pmix_info_t)PROC_INFO(PMIX_EVENT_CUSTOM_RANGE, proc_of("job0", 0)));
    EXPECT("");
    CHECK_OK(PMIx_tool_finalize());
    mark("tool is done");
}

Test(event, a_tool_follows_its_users_job_and_can_address_a_rank)
{
    struct command *job = cluster_start(&(struct cluster){
        .jobs = {{.ranks = 1, .scenario = talk_with_tool}}, .admits_tools = true});

    RUN_OK("%s", scenario_command(follow_job));
    CHECK_EQ(command_wait(job)->status, 0);
}

RANK_SCENARIO(run_short_of_memory)
{
    must_add("", 2, plain); /* so that the thread is running */
    for (long n = 1;; n++) {
        fail_allocation(n);
        pmix_status_t id = PMIx_Register_event_handler(
            &(pmix_status_t){PMIX_EVENT_JOB_END}, 1, INFOS(TEXT_INFO(PMIX_EVENT_HDLR_NAME, "name")),
            record, NULL, NULL);
        bool failed = allocation_failed();

        if (id >= 0)
            CHECK_OK(PMIx_Deregister_event_handler((size_t)id, NULL, NULL));
        else
            CHECK(failed && id == PMIX_ERR_NOMEM);
        if (!failed)
            break;
    }
}

Test(event, registration_survives_a_lack_of_memory)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = run_short_of_memory}},
                .failing_allocations = true);
}
