/* Jobs of random calls over two servers, while ranks and servers are killed, stopped and delayed.
 * No collective has a timeout, so one that waits for the dead hangs the test.
 *
 * UVPMIX_TEST_SEED=N runs one seed again and again. It fixes the calls and the faults, but not how
 * they interleave. UVPMIX_TEST_LONG=1 runs many more seeds. */
#include "support/cluster.h"
#include "support/openpmix.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RANKS = 6,
    STEPS = 60,
    MOST_CALLS = 4 * STEPS,
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1,
    LONGEST_TEXT = 100000,
};

static unsigned draw(uint64_t *state, unsigned bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 33) % bound;
}

/* With the other seeds, every call must succeed. */
static bool is_deadly(long seed)
{
    return seed % 4 != 0;
}

static bool deadly(void)
{
    return is_deadly(cluster.parameter);
}

/* A value names its writer and step, and its length and filling follow from those. */
static char *text_of(unsigned rank, unsigned step)
{
    size_t size = (rank + step) % 7 ? 16 + step : LONGEST_TEXT;
    char *text = calloc(1, size + 1);

    CHECK(text);
    memset(text, 'a' + (int)((rank + step) % 26), size);
    text[sprintf(text, "%u %u", rank, step)] = ' ';
    return text;
}

/* Returns the step at which it was written. */
static unsigned check_text(const pmix_value_t *value, unsigned rank)
{
    CHECK_EQ(value->type, PMIX_STRING);

    unsigned step = (unsigned)strtoul(value->data.string + 2, NULL, 10);
    char *expected = text_of(rank, step);
    CHECK(strcmp(value->data.string, expected) == 0);
    free(expected);
    return step;
}

static bool went_well(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS && !deadly())
        FAIL("%s gave %s, though nothing has died", call, PMIx_Error_string(status));
    return status == PMIX_SUCCESS;
}

/* A non-blocking call. */
static struct call {
    const char *name;
    bool accepted, may_miss;
    atomic_int callbacks;
    pmix_status_t status;
    unsigned rank, oldest; /* whose value it reads, and the first step that it may be from */
} calls[MOST_CALLS];
static int call_count;

static struct call *new_call(const char *name)
{
    CHECK(call_count < MOST_CALLS);
    calls[call_count].name = name;
    return &calls[call_count++];
}

static void begun(struct call *call, pmix_status_t status)
{
    call->accepted = went_well(status, call->name);
}

static void on_op(pmix_status_t status, void *context)
{
    struct call *call = context;

    if (!call->may_miss || status != PMIX_ERR_NOT_FOUND)
        went_well(status, call->name);
    call->status = status;
    CHECK_EQ(++call->callbacks, 1);
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *context)
{
    const struct call *call = context;

    CHECK(status != PMIX_SUCCESS || check_text(value, call->rank) >= call->oldest);
    on_op(status, context);
}

static void on_found(pmix_status_t status, pmix_pdata_t found[], size_t count, void *context)
{
    CHECK(status != PMIX_SUCCESS || count == 1);
    on_value(status, count ? &found->value : NULL, context);
}

static void on_infos(pmix_status_t status, pmix_info_t *infos, size_t count, void *context,
                     pmix_release_cbfunc_t release, void *release_data)
{
    (void)infos, (void)count;
    if (release)
        release(release_data);
    on_op(status, context);
}

static bool await_call(struct call *call)
{
    for (double began = seconds_now(); call->accepted && !call->callbacks;)
        pause_or_fail_at(HERE, call->name, began);
    return call->accepted && call->status == PMIX_SUCCESS;
}

/* A rank's state. All ranks draw the same script of collectives, and each its own other calls. */
static uint64_t script, own;
static unsigned step;
static unsigned exchanged[RANKS]; /* the step of the last collecting fence with each rank */

struct members {
    pmix_proc_t procs[RANKS];
    size_t count;
};

static bool blocks(void)
{
    return draw(&own, 2);
}

static bool put_and_commit(void)
{
    pmix_value_t value = {PMIX_STRING, .data.string = text_of(me.rank, step)};

    CHECK_OK(PMIx_Put(PMIX_GLOBAL, "word", &value));
    free(value.data.string);
    return went_well(PMIx_Commit(), "Commit");
}

static void get_word(unsigned rank)
{
    pmix_info_t refresh = INFO(PMIX_GET_REFRESH_CACHE, PMIX_BOOL, flag, draw(&own, 4) == 0);
    pmix_value_t *value;

    if (!blocks()) {
        struct call *call = new_call("Get_nb");

        call->rank = rank;
        call->oldest = exchanged[rank];
        begun(call, PMIx_Get_nb(peer(rank), "word", &refresh, 1, on_value, call));
    } else if (went_well(PMIx_Get(peer(rank), "word", &refresh, 1, &value), "Get")) {
        CHECK(check_text(value, rank) >= exchanged[rank]);
        PMIx_Value_free(value, 1);
    }
}

static void get_any(void)
{
    get_word(draw(&own, RANKS));
}

static void commit(void)
{
    put_and_commit();
}

static void on_nothing(pmix_status_t status, pmix_value_t *value, void *call)
{
    CHECK(status != PMIX_SUCCESS && !value);
    CHECK_EQ(++((struct call *)call)->callbacks, 1);
}

/* Nobody waits for it, so it is mostly still open at the next Finalize. */
static void wait_for_nothing(void)
{
    struct call *call = new_call(NULL);

    call->accepted =
        PMIx_Get_nb(peer(draw(&own, RANKS)), "nothing", INFOS(INT_INFO(PMIX_TIMEOUT, 1)),
                    on_nothing, call) == PMIX_SUCCESS;
}

static void publish(void)
{
    pmix_info_t info = TEXT_INFO("", text_of(me.rank, step));

    sprintf(info.key, "name%u", me.rank);
    if (blocks()) {
        went_well(PMIx_Publish(&info, 1), "Publish");
    } else {
        struct call *call = new_call("Publish_nb");

        begun(call, PMIx_Publish_nb(&info, 1, on_op, call));
    }
    free(info.value.data.string);
}

static void unpublish(void)
{
    went_well(PMIx_Unpublish(NULL, NULL, 0), "Unpublish");
}

static void look_up(void)
{
    struct call *call = new_call("Lookup");
    pmix_pdata_t found = {0};

    call->rank = draw(&own, RANKS);
    call->may_miss = true;
    sprintf(found.key, "name%u", call->rank);
    if (blocks()) {
        call->accepted = true;
        on_value(PMIx_Lookup(&found, 1, NULL, 0), &found.value, call);
        PMIx_Value_destruct(&found.value);
    } else {
        begun(call, PMIx_Lookup_nb((char *[]){found.key, NULL}, NULL, 0, on_found, call));
    }
}

static void on_news(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                    size_t count, pmix_info_t results[], size_t result_count,
                    pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)results, (void)result_count;
    check_text(find_info(info, count, "news"), source->rank);
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static void listen_for_news(void)
{
    pmix_status_t id =
        PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1, NULL, 0, on_news, NULL, NULL);

    if (went_well(id < 0 ? id : PMIX_SUCCESS, "Register_event_handler") && draw(&own, 2))
        went_well(PMIx_Deregister_event_handler((size_t)id, NULL, NULL), "Deregister");
}

static void notify(void)
{
    pmix_info_t info = TEXT_INFO("news", text_of(me.rank, step));
    struct call *call = new_call("Notify_event");

    begun(call, PMIx_Notify_event(NEWS, &me, PMIX_RANGE_NAMESPACE, &info, 1, on_op, call));
    free(info.value.data.string);
}

static void dawdle(void)
{
    usleep(draw(&own, 3000));
}

static void await_calls(void)
{
    for (int i = 0; i < call_count; i++) {
        if (calls[i].name)
            await_call(&calls[i]);
    }
}

static void finalize(void)
{
    await_calls();
    CHECK_OK(PMIx_Finalize(NULL, 0));
    for (int i = 0; i < call_count; i++)
        CHECK_EQ(calls[i].callbacks, calls[i].accepted);
}

static void init(void)
{
    if (!went_well(PMIx_Init(&me, NULL, 0), "Init"))
        exit(EXIT_SUCCESS);
}

static void cycle(void)
{
    finalize();
    init();
}

static void exchange_words(const struct members *members)
{
    pmix_info_t collect = FLAG(PMIX_COLLECT_DATA);

    put_and_commit();
    if (!went_well(PMIx_Fence(members->procs, members->count, &collect, 1), "Fence"))
        return;
    for (size_t i = 0; i < members->count; i++)
        exchanged[members->procs[i].rank] = step;
    get_word(members->procs[draw(&own, (unsigned)members->count)].rank);
}

static void fence_and_go_on(const struct members *members)
{
    struct call *call = new_call("Fence_nb");

    begun(call, PMIx_Fence_nb(members->procs, members->count, NULL, 0, on_op, call));
}

/* Those of the whole job end by its futex. */
static void meet_again_and_again(const struct members *members)
{
    const pmix_proc_t *procs = members->count == RANKS ? NULL : members->procs;

    for (int round = 0; round < 4; round++)
        went_well(PMIx_Fence(procs, procs ? members->count : 0, NULL, 0), "Fence");
}

static void connect_and_part(const struct members *members)
{
    if (blocks()) {
        went_well(PMIx_Connect(members->procs, members->count, NULL, 0), "Connect");
    } else {
        struct call *call = new_call("Connect_nb");

        begun(call, PMIx_Connect_nb(members->procs, members->count, NULL, 0, on_op, call));
        await_call(call);
    }
    went_well(PMIx_Disconnect(members->procs, members->count, NULL, 0), "Disconnect");
}

static void form_group(const struct members *members)
{
    const char *name = textf("group%u", step);
    struct call *call = new_call("Group_construct_nb");

    begun(call,
          PMIx_Group_construct_nb(name, members->procs, members->count, NULL, 0, on_infos, call));
    if (await_call(call))
        get_word(members->procs[0].rank);
    went_well(PMIx_Group_destruct(name, NULL, 0), "Group_destruct");
}

static void play_step(void)
{
    static void (*const collectives[])(const struct members *) = {
        exchange_words,       exchange_words,   fence_and_go_on,
        meet_again_and_again, connect_and_part, form_group};
    static void (*const others[])(void) = {get_any, get_any,   commit,  wait_for_nothing,
                                           publish, unpublish, look_up, listen_for_news,
                                           notify,  dawdle,    cycle};
    unsigned mask = draw(&script, 3) ? draw(&script, 1 << RANKS) : (1 << RANKS) - 1;
    unsigned kind = draw(&script, sizeof collectives / sizeof *collectives);
    struct members members = {0};

    for (unsigned rank = 0; rank < RANKS; rank++) {
        if (mask >> rank & 1)
            PMIx_Load_procid(&members.procs[members.count++], me.nspace, rank);
    }
    others[draw(&own, sizeof others / sizeof *others)]();
    if (mask >> me.rank & 1)
        collectives[kind](&members);
}

SCENARIO(call_at_random)
{
    alarm((unsigned)patience - 10);
    init();
    script = (uint64_t)cluster.parameter;
    own = script * RANKS + me.rank + 1;
    put_and_commit();
    for (step = 1; step <= STEPS; step++)
        play_step();
    /* Nobody leaves while another may still need an answer about it. */
    went_well(PMIx_Fence(NULL, 0, NULL, 0), "the last Fence");
    finalize();
}

/* A node's ranks, as pidfds, by which a signal cannot reach another process. */
static int victims[RANKS + OPENPMIX_COUNT];
static unsigned victim_count;
static atomic_uint ended_count;

static void note_start(const pmix_proc_t *proc, pid_t pid)
{
    if (strcmp(proc->nspace, "job0") == 0 || strcmp(proc->nspace, "stock") == 0)
        victims[victim_count++] = (int)syscall(SYS_pidfd_open, pid, 0);
}

static void note_end(const pmix_proc_t *proc, int status)
{
    (void)proc, (void)status;
    ended_count++;
}

static void send_signal(int victim, int signal)
{
    syscall(SYS_pidfd_send_signal, victim, signal, NULL, 0);
}

static void stop_for(int victim, unsigned microseconds)
{
    send_signal(victim, SIGSTOP);
    usleep(microseconds);
    send_signal(victim, SIGCONT);
}

static void stop_this_node(unsigned microseconds)
{
    int node = (int)syscall(SYS_pidfd_open, getpid(), 0);
    pid_t helper = fork();

    if (helper == 0) {
        stop_for(node, microseconds);
        _exit(EXIT_SUCCESS);
    }
    CHECK_EQ(waitpid(helper, NULL, 0), helper);
    close(node);
}

RANK_SCENARIO(run_normally)
{
    put_string("word", "well");
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), "well");
}

static void torment(void)
{
    uint64_t dice = ~(uint64_t)cluster.parameter * 2 + (unsigned)this_node;
    unsigned odds = 4U << draw(&dice, 5); /* so that some die in Init, and some near the end */

    while (ended_count < victim_count) {
        int victim = victims[draw(&dice, victim_count)];
        bool fatal = draw(&dice, odds) == 0 && deadly();
        bool on_node = draw(&dice, 4) == 0;

        usleep(draw(&dice, 4000));
        if (fatal && on_node)
            die();
        else if (fatal)
            send_signal(victim, SIGKILL);
        else if (on_node)
            stop_this_node(draw(&dice, 5000));
        else
            stop_for(victim, draw(&dice, 5000));
    }
    host_run_job(&(struct job){"next", .ranks = 2, .scenario = run_normally}, false);
}

static void run_seed(long seed, bool with_openpmix)
{
    struct cluster description = {
        .nodes = 2,
        .jobs = {{.ranks = RANKS, .scenario = call_at_random, .cyclic = seed % 2}},
        .registration = (enum registration)(seed % 3),
        .blobs = (enum blob_order)(seed / 3 % 3),
        .deaths = ANY_DEATHS,
        .parameter = seed,
        .after_fork = note_start,
        .while_running = torment,
        .rank_ended = note_end,
    };

    if (with_openpmix)
        description.jobs[1] = (struct job){"stock", OPENPMIX_COUNT, .command = "exec sh rank"};
    if (is_deadly(seed))
        setenv("EXPECT_DEATHS", "1", 1);
    else
        unsetenv("EXPECT_DEATHS");
    if (cluster_run(&description)->status != 0)
        FAIL("the job failed; repeat it with UVPMIX_TEST_SEED=%ld", seed);
}

static void run_seeds(long count, bool with_openpmix)
{
    const char *chosen = getenv("UVPMIX_TEST_SEED");

    if (syscall(SYS_pidfd_open, getpid(), 0) < 0)
        cr_skip_test("needs pidfd_open, of Linux 5.3");
    if (long_run())
        count = 1000;
    for (long seed = 1; seed <= count; seed++)
        run_seed(chosen ? atol(chosen) : seed, with_openpmix);
}

Test(faults, leave_no_hang_crash_or_wrong_value)
{
    run_seeds(SANITIZED ? 12 : 40, false);
}

/* A second job has a rank on each release. Those can hang once their server is dead, so they are
 * killed with it. */
Test(faults, nor_among_clients_on_openpmix)
{
    const char *choice = "case $PMIX_RANK in\n";

    for (enum openpmix release = OPENPMIX_3; release < OPENPMIX_COUNT; release++)
        choice =
            textf("%s%d) program=%s;;\n", choice, release, openpmix_program(release, "every_call"));
    write_text("rank", textf("%sesac\nexec setpriv --pdeathsig KILL $program 3 endure\n", choice));
    run_seeds(8, true);
}
