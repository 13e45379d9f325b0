/* A rank that does one kind of work COUNT times, to show how the cost grows with what has piled up.
 *
 *   bench-growth WORK COUNT
 *
 * Each rank reports the CPU time that the work took as "cpu", and rank 0 reports the server's too.
 * The server is in the ranks' parent: pmixrun or bench-host. */
#include "calls.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGE_VALUE_SIZE = 16 << 20,
    EVENT_CODE = PMIX_EXTERNAL_ERR_BASE - 1,
    SET_SIZE = 4,
};

static uint32_t count;
static uint32_t size;
static sem_t finished; /* posted by each callback */

static double read_clock(clockid_t clock)
{
    struct timespec time;

    require(clock_gettime(clock, &time) == 0, "clock_gettime");
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double cpu_time(void)
{
    double time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    clockid_t server;

    if (self.rank != 0)
        return time;
    require(clock_getcpuclockid(getppid(), &server) == 0, "clock_getcpuclockid");
    return time + read_clock(server);
}

struct key {
    char text[32];
};

static struct key key_of(uint32_t number)
{
    struct key key;

    snprintf(key.text, sizeof key.text, JOB_KEY ".%u", number);
    return key;
}

static pmix_proc_t proc_of(pmix_rank_t rank)
{
    pmix_proc_t proc = self;

    proc.rank = rank;
    return proc;
}

static void commit_number(const char *key, uint32_t number)
{
    pmix_value_t value = {PMIX_UINT32, .data.uint32 = number};

    check(PMIx_Put(PMIX_GLOBAL, key, &value), "PMIx_Put");
    check(PMIx_Commit(), "PMIx_Commit");
}

static uint32_t get_number(pmix_rank_t rank, const char *key)
{
    pmix_proc_t proc = proc_of(rank);
    pmix_value_t *value;

    check(PMIx_Get(&proc, key, NULL, 0, &value), key);
    if (value->type != PMIX_UINT32)
        fail("%s is no number", key);

    uint32_t number = value->data.uint32;
    free(value);
    return number;
}

static void await_callbacks(uint32_t expected)
{
    while (expected--)
        await(&finished);
}

static void on_finished(pmix_status_t status, void *call)
{
    check(status, call);
    sem_post(&finished);
}

static void play_rounds(void)
{
    for (uint32_t round = 0; round < count; round++) {
        commit_number(key_of(round).text, round);
        fence(true);
        if (get_number(size - 1 - self.rank, key_of(round / 2).text) != round / 2)
            fail("an old key has lost its value");
    }
}

static void play_small_puts(void)
{
    for (uint32_t round = 0; round < count; round++) {
        commit_number(JOB_KEY, round);
        fence(true);
        if (get_number(size - 1 - self.rank, JOB_KEY) < round)
            fail("a value is out of date");
    }
}

static void exchange_large_value(void)
{
    char *bytes = allocate(LARGE_VALUE_SIZE, 1);
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {bytes, LARGE_VALUE_SIZE}};

    check(PMIx_Put(PMIX_GLOBAL, JOB_KEY ".large", &value), "PMIx_Put");
    check(PMIx_Commit(), "PMIx_Commit");
    fence(true);
    free(bytes);
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *call)
{
    (void)value;
    on_finished(status, call);
}

static void play_gets(void)
{
    pmix_info_t patience = {.key = PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = 600}};
    pmix_proc_t owner = proc_of(1);

    for (uint32_t i = 0; self.rank == 0 && i < count; i++)
        check(PMIx_Get_nb(&owner, key_of(i).text, &patience, 1, on_value, "a Get"), "PMIx_Get_nb");
    fence(false);
    for (uint32_t i = 0; self.rank == 1 && i < count; i++)
        commit_number(key_of(i).text, i);
    if (self.rank == 0)
        await_callbacks(count);
}

static void on_found(pmix_status_t status, pmix_pdata_t found[], size_t nfound, void *call)
{
    (void)found, (void)nfound;
    on_finished(status, call);
}

static void play_lookups(void)
{
    pmix_info_t wait = {.key = PMIX_WAIT, .value = {PMIX_INT, .data.integer = 0}};

    for (uint32_t i = 0; self.rank == 0 && i < count; i++) {
        struct key key = key_of(i);

        check(PMIx_Lookup_nb((char *[]){key.text, NULL}, &wait, 1, on_found, "a lookup"),
              "PMIx_Lookup_nb");
    }
    fence(false);
    for (uint32_t i = 0; self.rank == 1 && i < count; i++) {
        pmix_info_t info = {0};

        check(PMIx_Info_load(&info, key_of(i).text, &i, PMIX_UINT32), "PMIx_Info_load");
        check(PMIx_Publish(&info, 1), "PMIx_Publish");
    }
    if (self.rank == 0)
        await_callbacks(count);
}

static void pass_event_on(size_t id, pmix_status_t code, const pmix_proc_t *source,
                          pmix_info_t info[], size_t ninfo, pmix_info_t *results, size_t nresults,
                          pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)info, (void)ninfo, (void)results, (void)nresults;
    sem_post(&finished);
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static void play_handlers(void)
{
    for (uint32_t i = 0; i < count; i++)
        add_handler(&(pmix_status_t){EVENT_CODE}, pass_event_on);
    check(PMIx_Notify_event(EVENT_CODE, &self, PMIX_RANGE_PROC_LOCAL, NULL, 0, NULL, NULL),
          "PMIx_Notify_event");
    await_callbacks(count);
}

/* Steps to the next choice of rising ranks. The first stays 0. */
static void next_set(pmix_proc_t set[SET_SIZE])
{
    uint32_t place = SET_SIZE - 1;

    while (place > 0 && set[place].rank == size - SET_SIZE + place)
        place--;
    if (place == 0)
        fail("%u ranks have too few sets", size);
    set[place].rank++;
    while (++place < SET_SIZE)
        set[place].rank = set[place - 1].rank + 1;
}

static uint32_t begin_own_fences(void)
{
    pmix_proc_t set[SET_SIZE];
    uint32_t begun = 0;

    for (pmix_rank_t rank = 0; rank < SET_SIZE; rank++)
        set[rank] = proc_of(rank);
    for (uint32_t i = 0; i < count; i++, next_set(set)) {
        for (uint32_t place = 0; place < SET_SIZE; place++) {
            if (set[place].rank != self.rank)
                continue;
            check(PMIx_Fence_nb(set, SET_SIZE, NULL, 0, on_finished, "a fence"), "PMIx_Fence_nb");
            begun++;
        }
    }
    return begun;
}

/* Rank 0 is in every set, and comes when all the fences are in flight. */
static void play_sets(void)
{
    uint32_t begun = 0;

    if (self.rank != 0)
        begun = begin_own_fences();
    fence(false);
    if (self.rank == 0)
        begun = begin_own_fences();
    await_callbacks(begun);
}

static void on_group(pmix_status_t status, pmix_info_t results[], size_t nresults, void *call,
                     pmix_release_cbfunc_t release, void *context)
{
    (void)results, (void)nresults;
    if (release)
        release(context);
    on_finished(status, call);
}

static void listen_for_invitations(void)
{
    add_handler(&(pmix_status_t){PMIX_GROUP_INVITED}, pass_event_on);
}

/* Rank 1 accepts when it has been invited to all the groups. */
static void play_invitations(void)
{
    pmix_proc_t leader = proc_of(0);
    pmix_proc_t invitee = proc_of(1);

    if (self.rank == 1)
        await_callbacks(count);
    for (uint32_t i = 0; i < count; i++) {
        struct key name = key_of(i);

        if (self.rank == 0)
            check(PMIx_Group_invite_nb(name.text, &invitee, 1, NULL, 0, on_group, "an invitation"),
                  "PMIx_Group_invite_nb");
        else
            check(PMIx_Group_join_nb(name.text, &leader, PMIX_GROUP_ACCEPT, NULL, 0, on_group,
                                     "a join"),
                  "PMIx_Group_join_nb");
    }
    await_callbacks(count);
}

static const struct work {
    const char *name;
    void (*play)(void);
    void (*prepare)(void); /* untimed, or NULL */
} works[] = {
    {"rounds", play_rounds, NULL},
    {"small-puts", play_small_puts, NULL},
    {"small-puts-beside-large", play_small_puts, exchange_large_value},
    {"gets", play_gets, NULL},
    {"lookups", play_lookups, NULL},
    {"handlers", play_handlers, NULL},
    {"sets", play_sets, NULL},
    {"invitations", play_invitations, listen_for_invitations},
};

static void time_work(const char *name)
{
    const struct work *work = works;

    while (strcmp(work->name, name) != 0) {
        if (++work == works + sizeof works / sizeof *works)
            fail("no work is named %s", name);
    }
    sem_init(&finished, false, 0);
    init();
    size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    use_nonblocking_calls(); /* which starts the library's thread before the clock */
    if (work->prepare)
        work->prepare();
    fence(false);

    double start = cpu_time();
    work->play();
    fence(false);
    report("cpu", cpu_time() - start);
    finalize();
}

/* Sends one line of PMI-1, and fails unless the reply has `expected` in it. */
static const char *ask_pmi(const char *request, const char *expected)
{
    static char reply[512];
    static FILE *channel;

    if (!channel)
        channel = fdopen((int)parse_count(getenv("PMI_FD")), "r");
    require(channel, "PMI_FD");
    require(dprintf(fileno(channel), "%s\n", request) > 0, "writing to PMI_FD");
    require(fgets(reply, sizeof reply, channel), "reading PMI_FD");

    const char *found = strstr(reply, expected);
    if (!found)
        fail("%s: %s", request, reply);
    return found + strlen(expected);
}

static void time_pmi_rounds(void)
{
    char space[256], request[512], expected[32];

    self.rank = parse_count(getenv("PMI_RANK"));
    size = parse_count(getenv("PMI_SIZE"));
    ask_pmi("cmd=init pmi_version=1 pmi_subversion=1", "rc=0");
    require(sscanf(ask_pmi("cmd=get_my_kvsname", "kvsname="), "%255s", space) == 1, "kvsname");
    ask_pmi("cmd=barrier_in", "barrier_out");

    double start = cpu_time();
    for (uint32_t round = 0; round < count; round++) {
        snprintf(request, sizeof request, "cmd=put kvsname=%s key=k%u.%u value=v%u.", space,
                 self.rank, round, round);
        ask_pmi(request, "rc=0");
        ask_pmi("cmd=barrier_in", "barrier_out");
        snprintf(request, sizeof request, "cmd=get kvsname=%s key=k%u.%u", space,
                 size - 1 - self.rank, round / 2);
        snprintf(expected, sizeof expected, "value=v%u.", round / 2);
        ask_pmi(request, expected);
    }
    report("cpu", cpu_time() - start);
    ask_pmi("cmd=finalize", "finalize_ack");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: bench-growth WORK COUNT");
    count = parse_count(argv[2]);
    if (strcmp(argv[1], "pmi1-rounds") != 0)
        time_work(argv[1]);
    else if (getenv("PMI_FD"))
        time_pmi_rounds();
    else
        fail("this work runs under pmixrun");
    return 0;
}
