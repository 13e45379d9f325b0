/* The bench client: a rank that plays one scenario and reports its readings.
 *
 *   bench-client SCENARIO MILLISECONDS [nb]
 *
 * A timed loop runs for about MILLISECONDS. With "nb", fences and gets use the _nb forms, with an
 * event handler registered. "phases" runs under any host, and takes the job's size instead. */
#include "calls.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FAR_RANKS = 16,
    GETS_AT_ONCE = 1000,
    EVENT_PING = PMIX_EXTERNAL_ERR_BASE - 1,
    EVENT_PONG = PMIX_EXTERNAL_ERR_BASE - 2,
};

static struct gate *gate;
static uint32_t size;
static uint32_t milliseconds;
static double duration;

/* Returns true in rank 0, once all the other clients have stopped in gate_open. So rank 0 is
 * timed on a quiet machine. */
static bool gate_close(void)
{
    if (self.rank != 0) {
        sem_post(&gate->parked);
        return false;
    }
    for (uint32_t i = 1; i < gate->clients; i++)
        await(&gate->parked);
    return true;
}

static void gate_open(void)
{
    pthread_barrier_wait(&gate->open);
}

static void get_all_peers(void)
{
    for (pmix_rank_t rank = 0; rank < size; rank++) {
        if (rank != self.rank)
            get_value(rank);
    }
}

static void play_wire_up(void)
{
    put_value();
    fence(true);
    get_all_peers();
}

/* What a rank of another node does, so that its host can save a real blob. */
static void play_contribute(void)
{
    put_value();
    fence(true);
}

static void play_fence(void)
{
    uint32_t rounds = fence_rounds(size, milliseconds);
    double start;

    fence(false);
    fence(false);
    start = now();
    for (uint32_t i = 0; i < rounds; i++)
        fence(false);
    if (self.rank == 0)
        report("fence", (now() - start) / rounds);
    gate_open(); /* nobody's exit may compete with rank 0's last round */
}

static void get_next_peer(uint32_t step)
{
    get_value(1 + step % (size - 1));
}

static void time_first_gets(void)
{
    double start = now();
    double one, all;

    get_value(1);
    one = now();
    for (pmix_rank_t rank = 2; rank < size; rank++)
        get_value(rank);
    all = now();
    report("get_one", one - start);
    report("get_first", (all - start) / (size - 1));
}

static void play_get(void)
{
    put_value();
    fence(true);
    if (gate_close()) {
        time_first_gets();
        report("get_again", time_steps(get_next_peer, duration));
    }
    gate_open();
}

static void play_get_threads(void)
{
    play_get();
    if (gate_close())
        report("get_threads", time_steps_in_two_threads(get_next_peer, duration));
    gate_open();
}

static void get_many(uint32_t step)
{
    (void)step;
    get_values_at_once(GETS_AT_ONCE, size - 1);
}

static void play_get_many(void)
{
    put_value();
    fence(true);
    if (gate_close())
        report("get_many", time_steps(get_many, duration));
    gate_open();
}

static void play_get_uncollected(void)
{
    put_value();
    fence(false);
    if (gate_close())
        time_first_gets();
    gate_open();
}

/* Ranks spread evenly over the other nodes. */
static struct far_rank {
    pmix_rank_t rank;
    uint16_t place;
    struct node_name node;
} far_ranks[FAR_RANKS];

static struct far_rank far_rank(uint32_t index)
{
    uint32_t node = 1 + (2 * index + 1) * (gate->job.nodes - 1) / (2 * FAR_RANKS);
    uint16_t place = (uint16_t)(index * RANKS_PER_NODE / FAR_RANKS + 1);

    return (struct far_rank){job_first_rank(gate->job, node) + place, place, node_name(node)};
}

static void get_size_again(uint32_t step)
{
    (void)step;
    get_job_size(size);
}

static void get_far_hostname(uint32_t step)
{
    get_hostname(far_ranks[step % FAR_RANKS].rank, far_ranks[step % FAR_RANKS].node.text);
}

static void get_far_local_rank(uint32_t step)
{
    get_local_rank(far_ranks[step % FAR_RANKS].rank, far_ranks[step % FAR_RANKS].place);
}

static void play_job_keys(void)
{
    for (uint32_t i = 0; i < FAR_RANKS; i++) { /* untimed, in case a library fetches on first use */
        far_ranks[i] = far_rank(i);
        get_size_again(i);
        get_far_hostname(i);
        get_far_local_rank(i);
    }
    report("job_size", time_steps(get_size_again, duration));
    report("hostname", time_steps(get_far_hostname, duration));
    report("local_rank", time_steps(get_far_local_rank, duration));
}

static void play_large_job(void)
{
    struct far_rank far = far_rank(FAR_RANKS / 2);
    double end;

    get_hostname(far.rank, far.node.text);
    end = now();
    if (gate_close())
        report("host_full", private_memory(getppid()) + file_memory(getppid(), getenv("TMPDIR")));
    gate_open();
    report("end", end);
    report("private", private_memory(getpid()));
}

/* Reads the node's memory while every client stands still. */
struct memory {
    double private, mapped, files;
};

static struct memory read_memory(void)
{
    struct memory memory = {0};

    if (gate_close()) {
        memory.private = private_memory(getppid());
        memory.mapped = shared_memory(getppid());
        memory.files = file_memory(getppid(), getenv("TMPDIR"));
    }
    gate_open();
    memory.private += private_memory(getpid());
    memory.mapped += shared_memory(getpid());
    gate_open();
    return memory;
}

static void play_collect(void)
{
    struct memory before, after;
    double start, end;

    put_value();
    before = read_memory();
    start = now();
    fence(true);
    for (pmix_rank_t rank = gate->job.first_node_ranks; rank < size; rank++)
        get_value(rank);
    end = now();
    after = read_memory();
    report("start", start);
    report("end", end);
    report("private_growth", after.private - before.private);
    report("mapped_growth", after.mapped - before.mapped);
    report("files_growth", after.files - before.files);
}

static void publish_and_look_up(uint32_t step)
{
    char bytes[VALUE_SIZE];
    pmix_info_t info = {.value = {PMIX_BYTE_OBJECT, .data.bo = {bytes, sizeof bytes}}};
    pmix_pdata_t found = {0};

    value_fill(bytes, step);
    snprintf(info.key, sizeof info.key, JOB_KEY ".%u", step);
    memcpy(found.key, info.key, sizeof found.key);
    check(PMIx_Publish(&info, 1), "PMIx_Publish");
    check(PMIx_Lookup(&found, 1, NULL, 0), "PMIx_Lookup");
    check_value(&found.value, step);
    PMIx_Value_destruct(&found.value);
}

static void play_publish(void)
{
    report("publish", time_steps(publish_and_look_up, duration));
}

static sem_t pong_arrived;
static uint32_t pong_number;

static void on_notified(pmix_status_t status, void *infos)
{
    check(status, "PMIx_Notify_event");
    free(infos);
}

static void notify(pmix_status_t code, uint32_t number)
{
    pmix_info_t *infos = allocate(2, sizeof *infos);
    pmix_status_t status;

    check(PMIx_Info_load(&infos[0], JOB_KEY, &number, PMIX_UINT32), "PMIx_Info_load");
    check(PMIx_Info_load(&infos[1], PMIX_EVENT_DO_NOT_CACHE, NULL, PMIX_BOOL), "PMIx_Info_load");
    status = PMIx_Notify_event(code, &self, PMIX_RANGE_LOCAL, infos, 2, on_notified, infos);
    if (status != PMIX_SUCCESS)
        on_notified(status, infos);
}

static void on_ping_or_pong(size_t id, pmix_status_t code, const pmix_proc_t *source,
                            pmix_info_t info[], size_t ninfo, pmix_info_t *results, size_t nresults,
                            pmix_event_notification_cbfunc_fn_t done, void *context)
{
    size_t i = 0;

    (void)id, (void)results, (void)nresults;
    while (i < ninfo && strcmp(info[i].key, JOB_KEY) != 0)
        i++;
    if (i == ninfo || source->rank != 1 - self.rank)
        fail("an event has lost its number or its source");
    if (code == EVENT_PING) {
        notify(EVENT_PONG, info[i].value.data.uint32);
    } else {
        pong_number = info[i].value.data.uint32;
        sem_post(&pong_arrived);
    }
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static void ping(uint32_t step)
{
    notify(EVENT_PING, step);
    await(&pong_arrived);
    if (pong_number != step)
        fail("event %u came back as %u", step, pong_number);
}

static void play_event(void)
{
    pmix_status_t code = self.rank == 0 ? EVENT_PONG : EVENT_PING;

    sem_init(&pong_arrived, false, 0);
    add_handler(&code, on_ping_or_pong);
    fence(false);
    if (gate_close())
        report("event", time_steps(ping, duration));
    gate_open();
}

static void time_init_and_finalize(bool with_handler)
{
    double start = now();

    init();
    if (with_handler)
        use_nonblocking_calls();
    report("init", now() - start);
    report("private", private_memory(getpid()));
    get_job_size(size);
    start = now();
    finalize();
    report("finalize", now() - start);
}

/* A wire-up that reports the instant at which each of its phases ends. */
static void mark_phases(void)
{
    double launched = now();
    double initialised, fenced, read;

    init();
    initialised = now();
    get_job_size(size);
    put_value();
    fence(true);
    fenced = now();
    get_all_peers();
    read = now();
    finalize();
    report("at_finalize", now());
    report("at_launch", launched);
    report("at_init", initialised);
    report("at_fence", fenced);
    report("at_gets", read);
}

static const struct scenario {
    const char *name;
    void (*play)(void);
} scenarios[] = {
    {"wire-up", play_wire_up},
    {"contribute", play_contribute},
    {"fence", play_fence},
    {"get", play_get},
    {"get-threads", play_get_threads},
    {"get-many", play_get_many},
    {"get-uncollected", play_get_uncollected},
    {"job-keys", play_job_keys},
    {"large-job", play_large_job},
    {"collect", play_collect},
    {"publish", play_publish},
    {"event", play_event},
};

static void play(const char *name, bool nonblocking)
{
    const struct scenario *scenario = scenarios;

    while (strcmp(scenario->name, name) != 0) {
        if (++scenario == scenarios + sizeof scenarios / sizeof *scenarios)
            fail("no scenario is named %s", name);
    }
    init();
    if (nonblocking)
        use_nonblocking_calls();
    scenario->play();
    finalize();
}

static void join_gate(void)
{
    const char *fd = getenv(GATE_VARIABLE);

    if (!fd)
        fail("this scenario runs under bench-host");
    gate = mmap(NULL, sizeof *gate, PROT_READ | PROT_WRITE, MAP_SHARED, (int)parse_count(fd), 0);
    require(gate != MAP_FAILED, "mmap");
    size = job_size(gate->job);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        fail("usage: bench-client SCENARIO MILLISECONDS [nb]");
    if (strcmp(argv[1], "phases") == 0) {
        size = parse_count(argv[2]);
        mark_phases();
    } else {
        milliseconds = parse_count(argv[2]);
        duration = milliseconds * 1e-3;
        join_gate();
        if (strcmp(argv[1], "init") == 0)
            time_init_and_finalize(argc > 3);
        else
            play(argv[1], argc > 3);
    }
    report_library();
    return 0;
}
