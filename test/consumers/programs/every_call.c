/* A rank that makes every call which reaches a server, on any release of OpenPMIx and on our
 * library, and checks each result. `every_call OLDEST PART...` runs those parts.
 * OLDEST is the oldest major release in the job. Then it says what it runs on. */
#include <pmix.h>
#include <pmix_tool.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma weak PMIx_Get_credential_nb
#pragma weak PMIx_Group_construct
#pragma weak PMIx_Group_destruct
#pragma weak PMIx_Validate_credential_nb

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_STATUS(call, expected) check_status(call, expected, #call, __LINE__)
#define CHECK_OK(call) CHECK_STATUS(call, PMIX_SUCCESS)
#define INFO(name, kind, member, content)                                                          \
    ((pmix_info_t){.key = {name}, .value = {.type = (kind), .data.member = (content)}})
#define FLAG(name) INFO(name, PMIX_BOOL, flag, true)
#define TEXT(name, text) INFO(name, PMIX_STRING, string, text)

enum {
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1,
    SILENCE = PMIX_EXTERNAL_ERR_BASE - 2,
    ROUNDS = 40,
    LARGE_VALUE = 17 << 20, /* more than 3.2 takes unless it is told to */
};

static pmix_proc_t me;
static pmix_rank_t size, next;
static int oldest;

/* Releases differ in who frees what, so nothing is freed. This keeps a leak checker quiet. */
void *kept[1024];

static void *keep(void *block)
{
    static size_t count;

    kept[count++ % COUNT(kept)] = block;
    return block;
}

static void check(bool holds, const char *what, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %u on %s: line %d: %s\n", me.rank, PMIx_Get_version(), line, what);
    _exit(1);
}

static void check_status(pmix_status_t status, pmix_status_t expected, const char *what, int line)
{
    if (status != expected)
        fprintf(stderr, "status %d: ", status);
    check(status == expected, what, line);
}

static char *text_of(const char *start, unsigned number)
{
    char *text;

    CHECK(asprintf(&text, "%s%u", start, number) > 0);
    return keep(text);
}

static pmix_proc_t *proc_of(const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t *proc = keep(calloc(1, sizeof *proc));

    snprintf(proc->nspace, sizeof proc->nspace, "%s", nspace);
    proc->rank = rank;
    return proc;
}

static pmix_proc_t *peer(pmix_rank_t rank)
{
    return proc_of(me.nspace, rank);
}

static pmix_value_t *get_with(const pmix_proc_t *proc, const char *key, const pmix_info_t *info)
{
    pmix_value_t *value = NULL;

    check_status(PMIx_Get(proc, key, info, info ? 1 : 0, &value), PMIX_SUCCESS, key, __LINE__);
    return keep(value);
}

static pmix_value_t *get(const pmix_proc_t *proc, const char *key)
{
    return get_with(proc, key, NULL);
}

static void put_text(pmix_scope_t scope, const char *key, char *text)
{
    CHECK_OK(PMIx_Put(scope, key, &(pmix_value_t){PMIX_STRING, .data.string = text}));
}

static void barrier(void)
{
    CHECK_OK(PMIx_Fence(NULL, 0, NULL, 0));
}

static void exchange(void)
{
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Fence(NULL, 0, &FLAG(PMIX_COLLECT_DATA), 1));
}

/* Whoever runs this has a deadline. */
static void await(const atomic_uint *count, unsigned least)
{
    while (*count < least)
        usleep(1000);
}

/* What a non-blocking call has been answered. */
struct answer {
    atomic_uint done;
    pmix_status_t status;
    size_t number;  /* a handler's id, or a credential's size */
    char text[256]; /* the first string among its results, or the credential */
};

static void on_op(pmix_status_t status, void *context)
{
    struct answer *answer = context;

    answer->status = status;
    answer->done = 1;
}

static void on_registered(pmix_status_t status, size_t id, void *context)
{
    ((struct answer *)context)->number = id;
    on_op(status, context);
}

static void on_infos(pmix_status_t status, pmix_info_t *info, size_t count, void *context,
                     pmix_release_cbfunc_t release, void *release_data)
{
    struct answer *answer = context;

    for (size_t i = 0; i < count && !answer->text[0]; i++) {
        const pmix_value_t *value = &info[i].value;

        if (value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_INFO) {
            const pmix_data_array_t *inner = value->data.darray;

            value = &((pmix_info_t *)inner->array)[inner->size - 1].value;
        }
        if (value->type == PMIX_STRING)
            snprintf(answer->text, sizeof answer->text, "%s", value->data.string);
    }
    if (release)
        release(release_data);
    on_op(status, context);
}

static struct answer *new_answer(void)
{
    return keep(calloc(1, sizeof(struct answer)));
}

static pmix_status_t outcome(struct answer *answer)
{
    await(&answer->done, 1);
    return answer->status;
}

static void job_data(void)
{
    const char *host = get(&me, PMIX_HOSTNAME)->data.string;
    uint32_t local_size = get(peer(PMIX_RANK_WILDCARD), PMIX_LOCAL_SIZE)->data.uint32;
    pmix_proc_t *procs;
    size_t count;
    char *nodes;

    CHECK(get(&me, PMIX_LOCAL_RANK)->data.uint16 < local_size);
    CHECK_OK(PMIx_Resolve_peers(host, me.nspace, &procs, &count));
    CHECK(keep(procs) && count == local_size);
    CHECK_OK(PMIx_Resolve_nodes(me.nspace, &nodes));
    CHECK(strstr(keep(nodes), get(peer(next), PMIX_HOSTNAME)->data.string));
}

static void wire_up(void)
{
    put_text(PMIX_GLOBAL, text_of("card", me.rank), text_of("of-", me.rank));
    exchange();
    for (pmix_rank_t rank = 0; rank < size; rank++) {
        const pmix_value_t *card = get(peer(rank), text_of("card", rank));

        CHECK(strcmp(card->data.string, text_of("of-", rank)) == 0);
    }
    barrier();
}

static void values(void)
{
    const char *host = get(&me, PMIX_HOSTNAME)->data.string;
    bool is_near = strcmp(get(peer(next), PMIX_HOSTNAME)->data.string, host) == 0;
    pmix_value_t *value;

    /* With no fence, so the Get may have to wait. */
    put_text(PMIX_LOCAL, "near", "local");
    put_text(PMIX_REMOTE, "far", "remote");
    put_text(PMIX_GLOBAL, "word", "old");
    CHECK_OK(PMIx_Commit());
    CHECK(strcmp(get(peer(next), "word")->data.string, "old") == 0);
    get(peer(next), is_near ? "near" : "far");
    CHECK(PMIx_Get(peer(next), is_near ? "far" : "near", &FLAG(PMIX_IMMEDIATE), 1, &value) !=
          PMIX_SUCCESS);
    barrier();

    put_text(PMIX_GLOBAL, "word", "new");
    CHECK_OK(PMIx_Commit());
    barrier();
    CHECK(strcmp(get_with(peer(next), "word", &FLAG(PMIX_GET_REFRESH_CACHE))->data.string, "new") ==
          0);
}

static void names(void)
{
    pmix_info_t name = TEXT("", text_of("port", me.rank));
    pmix_pdata_t *found = keep(calloc(2, sizeof *found));

    sprintf(name.key, "name%u", me.rank);
    CHECK_OK(PMIx_Publish(&name, 1));
    barrier();
    sprintf(found[0].key, "name%u", next);
    CHECK_OK(PMIx_Lookup(&found[0], 1, NULL, 0));
    CHECK(found->proc.rank == next && strcmp(found->value.data.string, text_of("port", next)) == 0);
    barrier();
    CHECK_OK(PMIx_Unpublish((char *[]){name.key, NULL}, NULL, 0));
    sprintf(found[1].key, "name%u", me.rank);
    CHECK_STATUS(PMIx_Lookup(&found[1], 1, NULL, 0), PMIX_ERR_NOT_FOUND);
}

static void meet_relative(const pmix_proc_t *parent, const pmix_proc_t *child)
{
    pmix_proc_t both[] = {*parent, *child};
    const pmix_proc_t *other = strcmp(parent->nspace, me.nspace) == 0 ? child : parent;

    put_text(PMIX_GLOBAL, "job", me.nspace);
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Connect(both, 2, NULL, 0));
    CHECK(get_with(proc_of(other->nspace, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE, &FLAG(PMIX_OPTIONAL))
              ->data.uint32 > other->rank);
    CHECK(strcmp(get(other, "job")->data.string, other->nspace) == 0);
    CHECK_OK(PMIx_Disconnect(both, 2, NULL, 0));
}

static void spawn(void)
{
    char *program = keep(realpath("/proc/self/exe", NULL));
    char *argv[] = {program, "3", "child", me.nspace, text_of("", me.rank), NULL};
    pmix_app_t app = {.cmd = program, .argv = argv, .cwd = keep(getcwd(NULL, 0)), .maxprocs = 1};
    pmix_nspace_t child = "";

    CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, child));
    CHECK(get(proc_of(child, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE)->data.uint32 == 1);
    meet_relative(&me, proc_of(child, 0));
}

static atomic_uint heard;
static _Atomic pmix_rank_t affected;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)results, (void)result_count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(info[i].key, "sender") == 0)
            CHECK(info[i].value.data.uint32 == source->rank);
        if (strcmp(info[i].key, PMIX_EVENT_AFFECTED_PROC) == 0)
            affected = info[i].value.data.proc->rank;
    }
    heard++;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static size_t listen_for(pmix_status_t code)
{
    struct answer *answer = new_answer();

    heard = 0;
    PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, on_registered, answer);
    CHECK_OK(outcome(answer));
    return answer->number;
}

static void stop_listening(size_t id)
{
    struct answer *answer = new_answer();

    PMIx_Deregister_event_handler(id, on_op, answer);
    CHECK_OK(outcome(answer));
}

static void events(void)
{
    pmix_info_t sender = INFO("sender", PMIX_UINT32, uint32, me.rank);
    struct answer *answer = new_answer();
    size_t id = listen_for(NEWS);

    barrier();
    CHECK_OK(PMIx_Notify_event(NEWS, &me, PMIX_RANGE_NAMESPACE, &sender, 1, on_op, answer));
    CHECK_OK(outcome(answer));
    await(&heard, size);
    barrier();
    CHECK(heard == size);
    stop_listening(id);
}

/* As Open MPI 5 makes a communicator. */
static void groups(void)
{
    pmix_info_t share = INFO(PMIX_GROUP_LOCAL_CID, PMIX_SIZE, size, 100 + me.rank);
    pmix_data_array_t shares = {PMIX_INFO, 1, &share};
    pmix_info_t directives[] = {FLAG(PMIX_GROUP_ASSIGN_CONTEXT_ID),
                                INFO(PMIX_GROUP_INFO, PMIX_DATA_ARRAY, darray, &shares)};
    pmix_proc_t *members = keep(calloc(size, sizeof *members));
    pmix_info_t *results = NULL;
    pmix_info_t context_id = {.key = ""};
    size_t count = 0;

    if (oldest < 4)
        return;
    for (pmix_rank_t rank = 0; rank < size; rank++)
        members[rank] = *peer(rank);
    CHECK_OK(PMIx_Group_construct("group", members, size, directives, 2, &results, &count));
    keep(results);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID) == 0)
            context_id = results[i];
    }
    CHECK(context_id.value.type == PMIX_SIZE);
    CHECK_OK(PMIx_Fence(proc_of("group", PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_OK(PMIx_Group_destruct("group", NULL, 0));

    context_id.flags = PMIX_INFO_QUALIFIER;
    CHECK(get_with(peer(next), PMIX_GROUP_LOCAL_CID, &context_id)->data.size == 100 + next);
}

static void query(void)
{
    pmix_query_t question = {.keys = (char *[]){PMIX_QUERY_NAMESPACES, NULL}};
    struct answer *answer = new_answer();

    CHECK_OK(PMIx_Query_info_nb(&question, 1, on_infos, answer));
    CHECK_OK(outcome(answer));
    CHECK(strstr(answer->text, me.nspace));
}

/* The host answers these with what they have sent it as "echo". */
static void ask_host(void)
{
    pmix_info_t echo = TEXT("echo", "asked");
    struct answer *answers[] = {new_answer(), new_answer(), new_answer()};

    CHECK_OK(PMIx_Allocation_request_nb(PMIX_ALLOC_EXTEND, &echo, 1, on_infos, answers[0]));
    CHECK_OK(PMIx_Job_control_nb(&me, 1, &echo, 1, on_infos, answers[1]));
    CHECK_OK(PMIx_Process_monitor_nb(&FLAG("hosts.own"), SILENCE, &echo, 1, on_infos, answers[2]));
    for (size_t i = 0; i < COUNT(answers); i++) {
        CHECK_OK(outcome(answers[i]));
        CHECK(strcmp(answers[i]->text, "asked") == 0);
    }
    CHECK_OK(PMIx_Log(&TEXT(PMIX_LOG_STDERR, text_of("logged by ", me.rank)), 1, NULL, 0));
    CHECK_OK(PMIx_Abort(0, "only asking", &me, 1));
}

static void clean_up(void)
{
    char *path = text_of("doomed", me.rank);
    FILE *file = fopen(path, "w");
    struct answer *answer = new_answer();

    CHECK(file && fclose(file) == 0);

    pmix_info_t doomed = TEXT(PMIX_REGISTER_CLEANUP, keep(realpath(path, NULL)));
    CHECK_OK(PMIx_Job_control_nb(&me, 1, &doomed, 1, on_infos, answer));
    CHECK_OK(outcome(answer));
}

static void on_credential(pmix_status_t status, pmix_byte_object_t *credential, pmix_info_t info[],
                          size_t count, void *context)
{
    struct answer *answer = context;

    (void)info, (void)count;
    CHECK(status == PMIX_SUCCESS && credential->size <= sizeof answer->text);
    memcpy(answer->text, credential->bytes, credential->size);
    answer->number = credential->size;
    on_op(status, context);
}

static void on_validated(pmix_status_t status, pmix_info_t info[], size_t count, void *context)
{
    (void)info, (void)count;
    on_op(status, context);
}

static void credentials(void)
{
    __typeof__(PMIx_Get_credential_nb) *obtain = PMIx_Get_credential_nb;
    __typeof__(PMIx_Validate_credential_nb) *validate = PMIx_Validate_credential_nb;
    struct answer *given = new_answer();
    struct answer *genuine = new_answer();
    struct answer *forged = new_answer();

    if (!obtain) { /* 3.2 has them under the names that later became the blocking calls' */
        obtain = (__typeof__(obtain))(void (*)(void))PMIx_Get_credential;
        validate = (__typeof__(validate))(void (*)(void))PMIx_Validate_credential;
    }
    CHECK_OK(obtain(NULL, 0, on_credential, given));
    CHECK_OK(outcome(given));

    pmix_byte_object_t credential = {given->text, given->number};
    CHECK_OK(validate(&credential, NULL, 0, on_validated, genuine));
    CHECK_OK(outcome(genuine));
    given->text[0] ^= 1;
    CHECK_OK(validate(&credential, NULL, 0, on_validated, forged));
    CHECK(outcome(forged) != PMIX_SUCCESS);
}

/* It beats once, so the alert shows that the server has watched it. */
static void fall_silent(void)
{
    pmix_info_t period[] = {INFO(PMIX_MONITOR_HEARTBEAT_TIME, PMIX_UINT32, uint32, 1),
                            INFO(PMIX_RANGE, PMIX_DATA_RANGE, range, PMIX_RANGE_PROC_LOCAL),
                            FLAG(PMIX_MONITOR_APP_CONTROL)};
    struct answer *answer = new_answer();

    listen_for(SILENCE);
    CHECK_OK(PMIx_Process_monitor_nb(&FLAG(PMIX_MONITOR_HEARTBEAT), SILENCE, period, COUNT(period),
                                     on_infos, answer));
    CHECK_OK(outcome(answer));
    CHECK_OK(
        PMIx_Process_monitor_nb(&FLAG(PMIX_SEND_HEARTBEAT), PMIX_SUCCESS, NULL, 0, NULL, NULL));
    await(&heard, 1);
    CHECK(affected == me.rank);
}

static void large_value(void)
{
    pmix_byte_object_t bytes = {keep(calloc(1, LARGE_VALUE)), LARGE_VALUE};

    bytes.bytes[LARGE_VALUE - 1] = 'z';
    if (me.rank == size - 1)
        CHECK_OK(
            PMIx_Put(PMIX_LOCAL, "large", &(pmix_value_t){PMIX_BYTE_OBJECT, .data.bo = bytes}));
    exchange();
    CHECK(get(peer(size - 1), "large")->data.bo.bytes[LARGE_VALUE - 1] == 'z');
}

/* Rank 0 is killed, and the others' fence must not wait for it. */
static void lose_first(void)
{
    barrier();
    if (me.rank == 0)
        raise(SIGKILL);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS);
}

/* Where others may be killed, a call may fail. It must not hang, nor give a wrong value. */
static pmix_status_t unless_deadly(pmix_status_t status)
{
    if (status != PMIX_SUCCESS && getenv("EXPECT_DEATHS"))
        _exit(0);
    return status;
}

static void endure(void)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        pmix_info_t collect = INFO(PMIX_COLLECT_DATA, PMIX_BOOL, flag, round % 2);
        pmix_rank_t other = (me.rank + 1 + round % (size - 1)) % size;
        pmix_value_t *value;

        put_text(PMIX_GLOBAL, text_of("round", round), text_of("of-", me.rank));
        CHECK_OK(unless_deadly(PMIx_Commit()));
        CHECK_OK(unless_deadly(PMIx_Fence(NULL, 0, &collect, 1)));
        CHECK_OK(unless_deadly(PMIx_Get(peer(other), text_of("round", round), NULL, 0, &value)));
        CHECK(strcmp(value->data.string, text_of("of-", other)) == 0);
        if (round % 4 == 0) {
            CHECK_OK(unless_deadly(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0)));
            CHECK_OK(unless_deadly(PMIx_Disconnect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0)));
        }
    }
    CHECK_OK(unless_deadly(PMIx_Fence(NULL, 0, NULL, 0)));
}

/* Rank 0 keeps out of a fence until the file "go" exists. */
static void linger(void)
{
    printf("rank %u has pid %d\n", me.rank, getpid());
    fflush(stdout);
    while (me.rank == 0 && access("go", F_OK) != 0)
        usleep(1000);
    barrier();
}

static const struct part {
    const char *name;
    void (*run)(void);
} parts[] = {
    {"ask_host", ask_host}, {"clean_up", clean_up},     {"credentials", credentials},
    {"endure", endure},     {"events", events},         {"fall_silent", fall_silent},
    {"groups", groups},     {"job_data", job_data},     {"large_value", large_value},
    {"linger", linger},     {"lose_first", lose_first}, {"names", names},
    {"query", query},       {"spawn", spawn},           {"values", values},
    {"wire_up", wire_up},
};

static void run_parts(char **wanted)
{
    for (; *wanted; wanted++) {
        size_t i = 0;

        while (i < COUNT(parts) && strcmp(parts[i].name, *wanted) != 0)
            i++;
        CHECK(i < COUNT(parts));
        parts[i].run();
    }
    printf("rank %u is done on %s\n", me.rank, PMIx_Get_version());
}

/* To the server of the rank whose environment it has. */
static int attach_as_tool(void)
{
    pmix_info_t address = TEXT(PMIX_SERVER_URI, keep(strdup(getenv("PMIX_SERVER_URI41"))));

    unsetenv("PMIX_NAMESPACE");
    unsetenv("PMIX_RANK");
    CHECK_OK(PMIx_tool_init(&me, &address, 1));
    return 0;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "tool") == 0)
        return attach_as_tool();
    oldest = atoi(argv[1]);
    CHECK_OK(unless_deadly(PMIx_Init(&me, NULL, 0)));
    size = get(peer(PMIX_RANK_WILDCARD), PMIX_JOB_SIZE)->data.uint32;
    next = (me.rank + 1) % size;

    if (argc == 5 && strcmp(argv[2], "child") == 0)
        meet_relative(proc_of(argv[3], (pmix_rank_t)atoi(argv[4])), &me);
    else
        run_parts(argv + 2);
    CHECK_OK(unless_deadly(PMIx_Finalize(NULL, 0)));
    return 0;
}
