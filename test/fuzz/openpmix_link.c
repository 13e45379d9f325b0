/* A rank that makes every call, under an OpenPMIx server whose replies the input spoils.
 *
 * The first byte picks the dialect and the job's size, and the second the first call. Then each
 * request takes a step: a kind, an offset, a length, and that many bytes. The server hangs up when
 * the steps run out. */
#include "base/limits.h"
#include "base/list.h"
#include "client/data/cache.h"
#include "fuzz.h"
#include "integration/openpmix_link/fake_server.h"
#include "link/openpmix/link.h"
#include "runtime/life.h"
#include "runtime/self.h"

#include <pmix_tool.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum step_kind {
    STEP_GOOD,
    STEP_OVERWRITE, /* the good reply, from the offset on */
    STEP_CUT,       /* the good reply up to the offset, and then the bytes */
    STEP_EVENT,     /* a cut event, and then the good reply */
    STEP_OUTPUT,    /* the same for output */
    STEP_RAW,       /* no frame, and the end */
    STEP_KINDS,
};

enum {
    STEP_HEAD = 3,
    MOST_LISTED_RANKS = 64,
};

static const struct openpmix_dialect dialects[] = {
    {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, false},
    {OPENPMIX_RELEASE(4, 2, 2), OPENPMIX_V41, false},
    {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, false},
    {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, true},
    {OPENPMIX_RELEASE(6, 1, 0), OPENPMIX_V41, false},
};

static const pmix_proc_t me = {"job", 0}, other = {"job", 1};
static const pmix_proc_t jobs[] = {{"job", PMIX_RANK_WILDCARD}, {"child", PMIX_RANK_WILDCARD}};

static struct fake_server server;
static const uint8_t *steps, *steps_end;
static int client_fd;

struct step {
    enum step_kind kind;
    size_t offset, size;
    const uint8_t *bytes;
};

static bool next_step(struct step *step)
{
    if (steps_end - steps < STEP_HEAD)
        return false;
    *step = (struct step){steps[0] % STEP_KINDS, steps[1], steps[2], steps + STEP_HEAD};
    if (step->size > (size_t)(steps_end - step->bytes))
        step->size = (size_t)(steps_end - step->bytes);
    steps = step->bytes + step->size;
    return true;
}

/* Consumes the body. */
static bool send_spoilt(uint32_t tag, struct buf *body, const struct step *step)
{
    size_t good_size = body->size;

    if (step->offset < good_size)
        body->size = step->offset;
    buf_append(body, step->bytes, step->size);
    if (step->kind == STEP_OVERWRITE && body->size < good_size)
        body->size = good_size;

    bool sent = fake_send_frame(&server, tag, body->bytes, body->size);
    buf_free(body);
    return sent;
}

static void push(uint32_t tag, const struct step *step)
{
    struct buf body = fake_push(&server, tag);

    send_spoilt(tag, &body, step);
}

static bool serve_one(const struct step *step)
{
    struct fake_exchange exchange;

    if (step->kind == STEP_RAW) {
        fake_send_bytes(&server, step->bytes, step->size);
        return false;
    }
    if (!fake_read_request(&server, &exchange))
        return false;
    if (step->kind == STEP_EVENT)
        push(OPENPMIX_TAG_EVENT, step);
    if (step->kind == STEP_OUTPUT)
        push(OPENPMIX_TAG_OUTPUT, step);
    if (step->kind == STEP_OVERWRITE || step->kind == STEP_CUT)
        return send_spoilt(exchange.tag, &exchange.reply, step);
    return send_spoilt(exchange.tag, &exchange.reply, &(struct step){.offset = SIZE_MAX});
}

static void *serve(void *unused)
{
    struct step step;

    if (fake_read_hello(&server) && fake_answer_hello(&server, PMIX_SUCCESS)) {
        while (next_step(&step) && serve_one(&step))
            continue;
    }
    shutdown(server.fd, SHUT_RDWR);
    return unused;
}

static void look_at(const pmix_value_t *value)
{
    char *text = PMIx_Value_string(value);

    REQUIRE(text);
    free(text);
}

static void look_at_results(pmix_info_t *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        look_at(&results[i].value);
    PMIx_Info_free(results, count);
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

/* A few bytes can rightly describe millions of ranks, whose list takes gigabytes. */
static bool is_small(const pmix_proc_t *job)
{
    pmix_value_t *value;
    uint32_t size = UINT32_MAX;

    if (PMIx_Get(job, PMIX_JOB_SIZE, NULL, 0, &value) != PMIX_SUCCESS)
        return false;
    PMIx_Value_get_number(value, &size, PMIX_UINT32);
    PMIx_Value_free(value, 1);
    return size <= MOST_LISTED_RANKS;
}

static void get_values(void)
{
    PMIx_Fence(NULL, 0, NULL, 0);
    get(&other, "word", "none");
    get(&other, "none", "none");
    get(&other, "word", PMIX_GET_REFRESH_CACHE);
    get(&other, "none", PMIX_WAIT);
    get(&(pmix_proc_t){"child", 1}, "word", PMIX_IMMEDIATE);
    get(&(pmix_proc_t){"child", PMIX_RANK_UNDEF}, "any", "none");
}

static void get_job_data(void)
{
    char *nodes;

    get(&other, PMIX_HOSTNAME, PMIX_OPTIONAL);
    get(&me, PMIX_UNIV_SIZE, PMIX_OPTIONAL);
    get(&other, PMIX_APP_RANK, "none");
    get(&other, NULL, "none");
    if (PMIx_Resolve_nodes(NULL, &nodes) == PMIX_SUCCESS)
        free(nodes);
}

static void spawn_and_connect(void)
{
    PMIx_Spawn(NULL, 0, &(pmix_app_t){.cmd = "true", .maxprocs = 1}, 1, (pmix_nspace_t){0});
    PMIx_Connect(jobs, COUNT_OF(jobs), NULL, 0);
    PMIx_Disconnect(jobs, COUNT_OF(jobs), NULL, 0);
}

static void form_group(void)
{
    pmix_info_t *results;
    size_t count;

    if (!is_small(&jobs[0]) || !is_small(&jobs[1]))
        return;
    PMIx_Group_construct("group", jobs, COUNT_OF(jobs), NULL, 0, &results, &count);
    look_at_results(results, count);
    get(&(pmix_proc_t){"group", 1}, "word", "none");
    PMIx_Fence(&(pmix_proc_t){"group", PMIX_RANK_WILDCARD}, 1, NULL, 0);
    PMIx_Group_destruct("group", NULL, 0);
}

static void use_services(void)
{
    pmix_query_t queries[] = {{.keys = (char *[]){"word", PMIX_QUERY_SUPPORTED_KEYS, NULL}},
                              {.keys = (char *[]){PMIX_QUERY_NAMESPACES, NULL}}};
    pmix_pdata_t word = {.key = "word"};
    pmix_byte_object_t credential = {0};
    pmix_info_t *results;
    size_t count;

    PMIx_Lookup(&word, 1, NULL, 0);
    PMIx_Value_destruct(&word.value);
    PMIx_Query_info(queries, COUNT_OF(queries), &results, &count);
    look_at_results(results, count);
    PMIx_Allocation_request(PMIX_ALLOC_NEW, NULL, 0, &results, &count);
    look_at_results(results, count);
    PMIx_Get_credential(NULL, 0, &credential);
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

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                      pmix_byte_object_t *payload, pmix_info_t info[], size_t count)
{
    (void)id, (void)channel, (void)source, (void)info, (void)count;
    look_at(&(pmix_value_t){PMIX_BYTE_OBJECT, .data.bo = *payload});
}

static void take_pushes(void)
{
    PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL);

    pmix_status_t id =
        PMIx_IOF_pull(&other, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, on_output, NULL, NULL);
    PMIx_Fence(NULL, 0, NULL, 0);
    if (id >= 0)
        PMIx_IOF_deregister((size_t)id, NULL, 0, NULL, NULL);
}

static pmix_status_t start_client(struct init_call *call)
{
    struct openpmix_contact contact = {server.dialect, me, {"server", 0}, "here"};
    struct link *link = openpmix_link_open(client_fd, &contact);
    struct link_reply hello;

    (void)call;
    pmix_status_t status = link_wait(link, &(struct link_request){.command = CMD_HELLO}, &hello);
    if (status == PMIX_SUCCESS)
        status = cache_update(hello.results.hello.jobs);
    link_reply_free(&hello);
    if (status == PMIX_SUCCESS)
        self_become_rank(&me, link);
    else
        link_close(link);
    return status;
}

static pmix_status_t stop_client(struct infos directives)
{
    (void)directives;
    return PMIX_SUCCESS;
}

static const struct part client = {PART_CLIENT, .start = start_client, .stop = stop_client};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const calls[])(void) = {
        get_values, get_job_data, spawn_and_connect, form_group, use_services, take_pushes,
    };
    pthread_t thread;
    int fds[2];

    if (size < 2)
        return 0;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    server = (struct fake_server){fds[0], dialects[data[0] / 2 % COUNT_OF(dialects)], 2};
    if (data[0] % 2)
        server.job_size = LIMIT_OPENPMIX_WHOLE_RANKS + 1;
    client_fd = fds[1];
    steps = data + 2;
    steps_end = data + size;
    REQUIRE(pthread_create(&thread, NULL, serve, NULL) == 0);

    if (life_init(&client, &(struct init_call){0}) == PMIX_SUCCESS) {
        for (size_t i = 0; i < COUNT_OF(calls) && self_is_connected(); i++)
            calls[(data[1] + i) % COUNT_OF(calls)]();
        life_finalize(&client, (struct infos){0});
    }
    pthread_join(thread, NULL);
    close(server.fd);
    return 0;
}
