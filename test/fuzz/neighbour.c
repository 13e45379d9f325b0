/* Any bytes as what another node says of groups and connects, between well-formed calls of two
 * ranks of this one. No call gets two replies, and once the jobs have gone the server holds
 * nothing.
 *
 * The input is a run of steps, each a number and bytes. The number says what happens, and which
 * rank does it. Both jobs have their rank 0 here and their rank 1 on the other node. */
#include "fuzz.h"
#include "server/core/job.h"
#include "server/group/message.h"
#include "server/group/registry.h"
#include "server/modules.h"
#include "support/mock_host.h"
#include "support/native_peer.h"

#include <semaphore.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_STEPS = 64,
    TURNS = 12 /* of the queue of tasks: enough for a step to go as far as it can */
};

enum action {
    MESSAGE, /* the bytes come in an event */
    ANSWER,  /* the bytes, after ours, answer the oldest upcall that waits */
    CONSTRUCT,
    INVITE,
    JOIN,
    LEAVE,
    DESTRUCT,
    CONNECT,
    FENCE,
    DIE,
    REMOVE_JOB,
    ACTIONS
};

/* An upcall that waits. One of the callbacks is set. */
struct waiting {
    pmix_info_cbfunc_t group;
    pmix_modex_cbfunc_t fence;
    void *context;
    struct buf bytes;
};

static const pmix_proc_t ranks[] = {{"job0", 0}, {"job1", 0}};
static const pmix_proc_t everyone[] = {{"job0", PMIX_RANK_WILDCARD}, {"job1", PMIX_RANK_WILDCARD}};
static const pmix_proc_t far_leader = {"job0", 1};
static struct peer *peers[COUNT_OF(ranks)];
static char folder[] = "/tmp/uvpmix-fuzz.XXXXXX";
static sem_t done;

static struct run {
    struct reader in;
    size_t steps, turn;
    bool replied[MOST_STEPS + 2];
    struct buf upcalls; /* of struct waiting */
} run;

static pmix_status_t wait_for_answer(struct waiting upcall, const char *bytes, size_t size)
{
    REQUIRE(buf_append(&upcall.bytes, bytes, size));
    REQUIRE(buf_append(&run.upcalls, &upcall, sizeof upcall));
    return PMIX_SUCCESS;
}

static pmix_status_t group(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[],
                           size_t nprocs, const pmix_info_t info[], size_t ninfo,
                           pmix_info_cbfunc_t callback, void *context)
{
    const pmix_value_t *part = infos_find((struct infos){info, ninfo}, PMIX_GROUP_ENDPT_DATA);
    pmix_byte_object_t own = part ? part->data.bo : (pmix_byte_object_t){0};

    (void)operation, (void)name, (void)procs, (void)nprocs;
    return wait_for_answer((struct waiting){callback, .context = context}, own.bytes, own.size);
}

static pmix_status_t fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                           size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t callback,
                           void *context)
{
    (void)procs, (void)nprocs, (void)info, (void)ninfo;
    wait_for_answer((struct waiting){.fence = callback, .context = context}, data, size);
    free(data);
    return PMIX_SUCCESS;
}

static void answer(pmix_status_t status, pmix_byte_object_t theirs)
{
    struct waiting upcall;

    if (run.upcalls.size == 0)
        return;
    memcpy(&upcall, run.upcalls.bytes, sizeof upcall);
    buf_consume(&run.upcalls, sizeof upcall);
    REQUIRE(buf_append(&upcall.bytes, theirs.bytes, theirs.size));

    pmix_byte_object_t all = {upcall.bytes.bytes, upcall.bytes.size};
    pmix_info_t parts = {PMIX_GROUP_ENDPT_DATA, .value = {PMIX_BYTE_OBJECT, .data.bo = all}};
    if (upcall.group)
        upcall.group(status, &parts, 1, upcall.context, NULL, NULL);
    else
        upcall.fence(status, all.bytes, all.size, upcall.context, NULL, NULL);
    buf_free(&upcall.bytes);
}

static void deliver(struct peer *peer, struct msg *msg)
{
    (void)peer;
    if (msg->id && msg->command != CMD_HELLO) {
        REQUIRE(msg->id < COUNT_OF(run.replied) && !run.replied[msg->id]);
        run.replied[msg->id] = true;
    }
    msg_free(msg);
}

static void forget(struct peer *peer)
{
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        peers[i] = peers[i] == peer ? NULL : peers[i];
}

static struct peer *connected(size_t index)
{
    static const struct transport transport = {
        .reply = deliver_reply, .push = deliver_push, .close = forget};
    struct msg hello = {.command = CMD_HELLO, .id = 1};

    if (!peers[index]) {
        peers[index] = peer_create(&transport, sizeof(struct peer));
        REQUIRE(peers[index]);
        peers[index]->uid = getuid();
        put_hello(&hello.out, ROLE_CLIENT, &ranks[index], (struct infos){0});
        submit(peers[index], &hello);
    }
    return peers[index];
}

/* The first of the step's bytes chooses the directives, and whom a join takes for the leader. */
static void call(enum action action, size_t sender, unsigned choices)
{
    static const enum command commands[] = {
        [CONSTRUCT] = CMD_GROUP_CONSTRUCT,
        [INVITE] = CMD_GROUP_INVITE,
        [JOIN] = CMD_GROUP_JOIN,
        [LEAVE] = CMD_GROUP_LEAVE,
        [DESTRUCT] = CMD_GROUP_DESTRUCT,
        [CONNECT] = CMD_CONNECT,
        [FENCE] = CMD_FENCE,
    };
    const pmix_info_t directives[] = {
        {PMIX_GROUP_OPTIONAL, .value = {PMIX_BOOL, .data.flag = choices & 1}},
        {PMIX_GROUP_NOTIFY_TERMINATION, .value = {PMIX_BOOL, .data.flag = choices & 2}},
        {PMIX_GROUP_LEADER, .value = {PMIX_BOOL, .data.flag = choices & 4}},
    };
    const pmix_proc_t *leader = choices & 8 ? &ranks[!sender] : &far_leader;
    bool lists = action != LEAVE && action != DESTRUCT;
    struct msg request = {.command = commands[action], .id = run.steps};

    if (lists)
        put_items(&request.out, PMIX_UINT64, NULL, 0);
    if (action <= DESTRUCT)
        put_str(&request.out, "g");
    if (lists)
        put_items(&request.out, PMIX_PROC, action == JOIN ? leader : everyone,
                  action == JOIN ? 1 : COUNT_OF(everyone));
    if (action <= JOIN)
        put_bool(&request.out, false); /* it has no handlers to ask */
    put_items(&request.out, PMIX_INFO, directives, COUNT_OF(directives));
    if (action == JOIN)
        put_bool(&request.out, !(choices & 16));
    submit(connected(sender), &request);
}

static void take_step(void)
{
    uint64_t number = get_uint(&run.in);
    enum action action = (enum action)(number / COUNT_OF(ranks) % ACTIONS);
    size_t sender = number % COUNT_OF(ranks);
    pmix_byte_object_t bytes = {0};

    bytes.bytes = (char *)get_bytes(&run.in, &bytes.size);
    pmix_info_t message = {GROUP_MESSAGE_KEY, .value = {PMIX_BYTE_OBJECT, .data.bo = bytes}};
    run.steps++;
    if (action == MESSAGE)
        PMIx_Notify_event(GROUP_MESSAGE_CODE, NULL, PMIX_RANGE_LOCAL, &message, 1, NULL, NULL);
    else if (action == ANSWER)
        answer(PMIX_SUCCESS, bytes);
    else if (action == DIE)
        peer_close(connected(sender));
    else if (action == REMOVE_JOB)
        PMIx_server_deregister_nspace(ranks[sender].nspace, NULL, NULL);
    else
        call(action, sender, bytes.size ? (unsigned char)*bytes.bytes : 0);
}

/* Says whether there was anything left to end. */
static bool end_all(void)
{
    bool any = server.jobs.count || server.peer_count > 1 || run.upcalls.size;

    for (const struct job *job; (job = map_next(&server.jobs, &(size_t){0}));)
        PMIx_server_deregister_nspace(job->name, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        if (peers[i])
            peer_close(peers[i]);
    }
    answer(PMIX_ERR_UNREACH, (pmix_byte_object_t){0});
    return any;
}

static void take_turn(struct task *task)
{
    size_t turn = run.turn++;

    for (size_t i = 0; turn == 0 && i < COUNT_OF(ranks); i++)
        REQUIRE(mock_register(ranks[i].nspace) == PMIX_SUCCESS);
    if (turn % TURNS == 0 && run.steps < MOST_STEPS && reader_more(&run.in)) {
        take_step();
    } else if (turn % TURNS == 0 && !end_all()) {
        invitation_module.stop(); /* those whose leaders on the other node never said their last */
        REQUIRE(!groups_exist());
        REQUIRE(server.budget.used == 0);
        sem_post(&done);
        return;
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

    module.group = group;
    module.fence_nb = fence;
    REQUIRE(mkdtemp(folder));
    REQUIRE(PMIx_server_init(&module, where, COUNT_OF(where)) == PMIX_SUCCESS);
    unlink(server.socket_path);     /* a tool that came by would count as a peer */
    server.budget.limit = 64 << 20; /* a wildcard can stand for a million members */
    sem_init(&done, 0, 0);
    atexit(stop_server);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct task task;

    if (!server_ready())
        start_server();
    run = (struct run){.in = reader_of((const char *)data, size)};
    progress_post(&task, take_turn);
    while (sem_wait(&done) != 0)
        continue;
    buf_free(&run.upcalls);
    return 0;
}
