/* Any frames as the requests of three ranks to a running server with a mock host. No request gets
 * two replies, and once the jobs have gone the server holds nothing of theirs.
 *
 * A request's status, which the server ignores, says which rank sends it. A hello gives that rank's
 * place to a new peer. Commands that no peer sends stand for the rest: CMD_LOST kills the rank,
 * CMD_EVENT removes its job, and CMD_IOF_OUTPUT holds other nodes' parts of the next groups. */
#include "server/core/job.h"
#include "stream.h"
#include "support/mock_host.h"
#include "support/native_peer.h"

#include <semaphore.h>
#include <string.h>

enum {
    TURNS = 12 /* of the queue of tasks: enough for a request to go as far as it can */
};

/* Those left out can make the server touch a file, the system's log or another process. */
static const bool harmless[CMD_COUNT] = {
    [CMD_FINALIZE] = true,
    [CMD_ABORT] = true,
    [CMD_COMMIT] = true,
    [CMD_GET] = true,
    [CMD_FENCE] = true,
    [CMD_JOBS] = true,
    [CMD_PUBLISH] = true,
    [CMD_LOOKUP] = true,
    [CMD_UNPUBLISH] = true,
    [CMD_EVENT_REGISTER] = true,
    [CMD_EVENT_DEREGISTER] = true,
    [CMD_EVENT_NOTIFY] = true,
    [CMD_SPAWN] = true,
    [CMD_CONNECT] = true,
    [CMD_DISCONNECT] = true,
    [CMD_GROUP_CONSTRUCT] = true,
    [CMD_GROUP_DESTRUCT] = true,
    [CMD_GROUP_INVITE] = true,
    [CMD_GROUP_JOIN] = true,
    [CMD_GROUP_LEAVE] = true,
    [CMD_GROUP_QUESTION] = true,
    [CMD_QUERY] = true,
    [CMD_ALLOCATE] = true,
    [CMD_SESSION_CONTROL] = true,
    [CMD_GET_CREDENTIAL] = true,
    [CMD_VALIDATE_CREDENTIAL] = true,
    [CMD_NODE_ATTRIBUTE] = true,
    [CMD_HOLD] = true,
    [CMD_GIVE_UP] = true,
};
/* The keys by which a spawn sends output to files start so. */
static const char *const output_keys[] = {"pmix.iof", "pmix.out"};

static const pmix_proc_t ranks[] = {{"job0", 0}, {"job1", 0}, {"job1", 1}};
static struct peer *peers[COUNT_OF(ranks)];
static char folder[] = "/tmp/uvpmix-fuzz.XXXXXX";

static struct {
    struct stream stream;
    bool replied[MOST_MESSAGES];
    struct buf parts; /* borrowed from the stream */
    size_t turn;
    sem_t done;
} run;

static void deliver(struct peer *peer, struct msg *msg)
{
    (void)peer;
    if (msg->id && msg->command != CMD_HELLO) {
        REQUIRE(msg->id <= run.stream.count && !run.replied[msg->id - 1]);
        run.replied[msg->id - 1] = true;
    }
    msg_free(msg);
}

static void forget(struct peer *peer)
{
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        peers[i] = peers[i] == peer ? NULL : peers[i];
}

static void greet(size_t index, struct msg *hello)
{
    static const struct transport transport = {
        .reply = deliver_reply, .push = deliver_push, .close = forget};

    if (peers[index])
        peer_close(peers[index]);
    peers[index] = peer_create(&transport, sizeof(struct peer));
    REQUIRE(peers[index]);
    peers[index]->uid = getuid();
    submit(peers[index], hello);
}

static struct peer *connected(size_t index)
{
    struct msg hello = {.command = CMD_HELLO, .id = 1};

    if (!peers[index]) {
        put_hello(&hello.out, ROLE_CLIENT, &ranks[index], (struct infos){0});
        greet(index, &hello);
    }
    return peers[index];
}

/* Only a socket can turn to PMI. */
static bool asks_for_pmi(const struct msg *hello)
{
    struct reader in = msg_reader(hello);

    get_str(&in);
    get_uint(&in);
    get_uint(&in);
    get_str(&in);
    return get_uint(&in) == ROLE_PMI;
}

static pmix_status_t bring_parts(pmix_group_operation_t operation, char name[],
                                 const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                 size_t ninfo, pmix_info_cbfunc_t done, void *context)
{
    pmix_info_t parts = {PMIX_GROUP_ENDPT_DATA,
                         .value = {PMIX_BYTE_OBJECT, .data.bo = {run.parts.bytes, run.parts.size}}};

    if (!run.parts.size)
        return mock_module.group(operation, name, procs, nprocs, info, ninfo, done, context);
    done(PMIX_SUCCESS, &parts, 1, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static bool is_harmless(const struct msg *request)
{
    const struct buf *fields = &request->out.buf;

    for (size_t i = 0; fields->size && i < COUNT_OF(output_keys); i++) {
        if (memmem(fields->bytes, fields->size, output_keys[i], strlen(output_keys[i])))
            return false;
    }
    return request->command >= CMD_COUNT || harmless[request->command];
}

static void play(struct msg *request, uint64_t id)
{
    size_t sender = (unsigned)request->status % COUNT_OF(ranks);

    request->id = id;
    if (request->command == CMD_HELLO && !asks_for_pmi(request))
        greet(sender, request);
    else if (request->command == CMD_IOF_OUTPUT)
        run.parts = request->out.buf;
    else if (request->command == CMD_LOST)
        peer_close(connected(sender));
    else if (request->command == CMD_EVENT)
        PMIx_server_deregister_nspace(ranks[sender].nspace, NULL, NULL);
    else if (is_harmless(request))
        submit(connected(sender), request);
}

static void begin_jobs(void)
{
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = 2}};

    REQUIRE(mock_register(ranks[0].nspace) == PMIX_SUCCESS);
    PMIx_server_register_nspace(ranks[1].nspace, 2, &size, 1, NULL, NULL);
    for (size_t i = 1; i < COUNT_OF(ranks); i++)
        PMIx_server_register_client(&ranks[i], getuid(), getgid(), NULL, NULL, NULL);
}

/* Also those of other nodes that the requests have made it hear of. */
static void end_jobs(void)
{
    for (const struct job *job; (job = map_next(&server.jobs, &(size_t){0}));)
        PMIx_server_deregister_nspace(job->name, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        if (peers[i])
            peer_close(peers[i]);
    }
}

static void take_turn(struct task *task)
{
    size_t step = run.turn / TURNS;

    if (run.turn++ % TURNS == 0) {
        if (step == 0)
            begin_jobs();
        if (step < run.stream.count) {
            play(&run.stream.messages[step], step + 1);
        } else if (step == run.stream.count) {
            end_jobs();
        } else {
            REQUIRE(server.peer_count == 1);
            REQUIRE(server.jobs.count == 0);
            REQUIRE(server.budget.used == 0);
            sem_post(&run.done);
            return;
        }
    }
    progress_post(task, take_turn);
}

static void stop_server(void)
{
    PMIx_server_finalize();
    rmdir(folder);
}

static void start_server(void)
{
    pmix_server_module_t module = mock_module;
    pmix_info_t where[] = {
        {PMIX_SERVER_TMPDIR, .value = {PMIX_STRING, .data.string = folder}},
        {PMIX_SOCKET_MODE, .value = {PMIX_UINT32, .data.uint32 = 0700}},
    };

    module.group = bring_parts;
    REQUIRE(mkdtemp(folder));
    REQUIRE(PMIx_server_init(&module, where, COUNT_OF(where)) == PMIX_SUCCESS);
    unlink(server.socket_path);     /* a tool that came by would count as a peer */
    server.budget.limit = 64 << 20; /* so that requests reach it */
    sem_init(&run.done, 0, 0);
    atexit(stop_server);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct task task;

    if (!server_ready())
        start_server();
    stream_read(&run.stream, (struct conn){.frame_limit = UINT32_MAX}, data, size, LONGEST_WRITE);
    memset(run.replied, 0, sizeof run.replied);
    run.parts = (struct buf){0};
    run.turn = 0;
    progress_post(&task, take_turn);
    while (sem_wait(&run.done) != 0)
        continue;
    stream_free(&run.stream);
    return 0;
}
