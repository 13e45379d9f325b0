/* Any frames as what a server sends to a client. For each reply the client makes the call that it
 * answers, and then looks at all that it has learnt. */
#include "client/core/call.h"
#include "runtime/life.h"
#include "store_ask.h"
#include "stream.h"

#include <string.h>

static const pmix_proc_t me = {"job0", 0}, other = {"job0", 1}, job = {"job0", PMIX_RANK_WILDCARD};
static struct link *server;
static struct msg *_Atomic prepared;

/* Any other request succeeds and brings nothing. */
static void answer(struct msg *request)
{
    struct msg reply = {.command = request->command};

    if (prepared && prepared->command == request->command)
        reply = msg_take(atomic_exchange(&prepared, NULL));
    reply.id = request->id;
    msg_free(request);
    link_deliver(server, &reply);
}

static void look_at(const pmix_value_t *value)
{
    char *text = PMIx_Value_string(value);

    REQUIRE(text);
    free(text);
}

static void get(const pmix_proc_t *proc, const char *key, const char *directive)
{
    pmix_info_t flag = {.value = {PMIX_BOOL, .data.flag = true}};
    pmix_value_t *value;

    PMIx_Load_key(flag.key, directive);
    if (PMIx_Get(proc, key, &flag, 1, &value) == PMIX_SUCCESS) {
        look_at(value);
        PMIx_Value_free(value, 1);
    }
}

static void resolve(void)
{
    pmix_proc_t *procs;
    size_t count;

    if (PMIx_Resolve_peers("node0", NULL, &procs, &count) == PMIX_SUCCESS)
        PMIx_Proc_free(procs, count);
}

static void look_up(void)
{
    pmix_pdata_t doors[] = {{.key = "door"}, {.key = "gate"}};

    PMIx_Lookup(doors, COUNT_OF(doors), NULL, 0);
    for (size_t i = 0; i < COUNT_OF(doors); i++)
        PMIx_Value_destruct(&doors[i].value);
}

static void call(enum command command)
{
    pmix_query_t queries[] = {{.keys = (char *[]){"question", PMIX_QUERY_SUPPORTED_KEYS, NULL}},
                              {.keys = (char *[]){PMIX_QUERY_NAMESPACES, NULL}}};
    pmix_byte_object_t credential = {0};
    pmix_info_t *results = NULL;
    size_t count = 0;

    if (command == CMD_GET)
        get(&other, "word", PMIX_GET_REFRESH_CACHE);
    else if (command == CMD_FENCE)
        PMIx_Fence(NULL, 0, NULL, 0);
    else if (command == CMD_JOBS)
        resolve();
    else if (command == CMD_LOOKUP)
        look_up();
    else if (command == CMD_SPAWN)
        PMIx_Spawn(NULL, 0, &(pmix_app_t){.cmd = "true", .maxprocs = 1}, 1, (pmix_nspace_t){0});
    else if (command == CMD_CONNECT)
        PMIx_Connect(&job, 1, NULL, 0);
    else if (command == CMD_GROUP_CONSTRUCT)
        PMIx_Group_construct("group", &job, 1, NULL, 0, &results, &count);
    else if (command == CMD_QUERY)
        PMIx_Query_info(queries, COUNT_OF(queries), &results, &count);
    else if (command == CMD_GET_CREDENTIAL)
        PMIx_Get_credential(NULL, 0, &credential);
    for (size_t i = 0; i < count; i++)
        look_at(&results[i].value);
    PMIx_Info_free(results, count);
    free(credential.bytes);
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)results, (void)result_count;
    for (size_t i = 0; i < count; i++)
        look_at(&info[i].value);
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

/* A few bytes can rightly describe millions of ranks, whose list takes gigabytes. */
static bool brings_large_job(const struct msg *msg)
{
    for (size_t i = 0; i < msg->segment_count; i++) {
        if (job_segment_valid(msg->segments[i]) && !is_small(msg->segments[i]))
            return true;
    }
    return false;
}

static void play(struct msg *msg)
{
    if (msg->command == CMD_JOBS && brings_large_job(msg))
        return;
    if (msg->command == CMD_EVENT || msg->command == CMD_GROUP_QUESTION) {
        msg->id = 0;
        link_deliver(server, msg);
        return;
    }
    prepared = msg;
    call(msg->command);
    prepared = NULL;
}

static pmix_status_t start_client(struct init_call *call)
{
    (void)call;
    server = link_open_local(answer);
    self_become_rank(&me, link_ref(server));
    return PMIX_SUCCESS;
}

static pmix_status_t stop_client(struct infos directives)
{
    (void)directives;
    return PMIX_SUCCESS;
}

static const struct part client = {PART_CLIENT, .start = start_client, .stop = stop_client};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct conn conn = {.frame_limit = UINT32_MAX, .takes_segments = true};
    struct stream stream = {0};

    /* hwloc's parser is not ours to fuzz, and a client trusts its server's topology. */
    if (memmem(data, size, "<topology", strlen("<topology")))
        return 0;
    stream_read(&stream, conn, data, size, LONGEST_WRITE);
    life_init(&client, &(struct init_call){0});
    PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL);
    for (size_t i = 0; i < stream.count; i++)
        play(&stream.messages[i]);
    get(&other, NULL, PMIX_OPTIONAL);
    get(&other, PMIX_HOSTNAME, PMIX_OPTIONAL);
    life_finalize(&client, (struct infos){0});
    link_unref(server);
    stream_free(&stream);
    return 0;
}
