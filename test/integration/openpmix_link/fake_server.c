#include "fake_server.h"

#include "openpmix/hello.h"
#include "openpmix/messages.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static const pmix_proc_t client = {"job", 0};
static const pmix_info_t word = {"word", .value = {PMIX_STRING, .data.string = (char[]){"hello"}}};

static bool receive(const struct fake_server *server, void *bytes, size_t size)
{
    return size == 0 || recv(server->fd, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

bool fake_send_bytes(const struct fake_server *server, const void *bytes, size_t size)
{
    return size == 0 || send(server->fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

bool fake_send_frame(const struct fake_server *server, uint32_t tag, const void *body, size_t size)
{
    char header[OPENPMIX_HEADER_SIZE];

    openpmix_header_write(header, (struct openpmix_header){.tag = tag, .size = (uint32_t)size});
    return fake_send_bytes(server, header, sizeof header) && fake_send_bytes(server, body, size);
}

bool fake_read_hello(const struct fake_server *server)
{
    char bytes[1024];
    size_t size;

    return receive(server, bytes, OPENPMIX_HEADER_SIZE) && openpmix_hello_size(bytes, &size) &&
           size <= sizeof bytes && receive(server, bytes, size);
}

bool fake_answer_hello(const struct fake_server *server, pmix_status_t status)
{
    char bytes[OPENPMIX_ANSWER_SIZE];

    return fake_send_bytes(server, bytes, openpmix_answer_write(bytes, status, 1));
}

static void put_text(struct openpmix_writer *out, const char *key, const char *text)
{
    openpmix_put_kval(out, key, &(pmix_value_t){PMIX_STRING, .data.string = (char *)text});
}

static void put_size(const struct fake_server *server, struct openpmix_writer *out)
{
    openpmix_put_kval(out, PMIX_JOB_SIZE,
                      &(pmix_value_t){PMIX_UINT32, .data.uint32 = server->job_size});
}

static void put_job(const struct fake_server *server, struct openpmix_writer *out)
{
    static const char *const nodes[] = {"here", "there"};

    put_size(server, out);
    for (pmix_rank_t rank = 0; rank < 2; rank++) {
        struct openpmix_writer blob = openpmix_writer_of(out->dialect);

        openpmix_put_rank(&blob, rank);
        put_text(&blob, PMIX_HOSTNAME, nodes[rank]);
        openpmix_put_kval_blob(out, PMIX_PROC_BLOB, &blob);
    }
}

static void put_values(const struct fake_server *server, struct openpmix_writer *out,
                       const struct get_args *get)
{
    struct openpmix_writer blob = openpmix_writer_of(out->dialect);

    openpmix_put_one(&blob, PMIX_PROC, &get->proc);
    if (get->proc.rank != PMIX_RANK_WILDCARD)
        openpmix_put_kval(&blob, word.key, &word.value);
    else if (get->key)
        put_size(server, &blob);
    else
        put_job(server, &blob);
    openpmix_put_blob(out, &blob);
}

static void put_connected_job(const struct fake_server *server, struct openpmix_writer *out)
{
    struct openpmix_writer blob = openpmix_writer_of(out->dialect);

    openpmix_put_string(&blob, "child");
    put_job(server, &blob);
    openpmix_put_blob(out, &blob);
}

static union results results_for(enum command command)
{
    static const struct query_answer answer = {.infos = {&word, 1}};
    static const pmix_pdata_t found = {{"job", 1}, "word", {PMIX_BOOL, .data.flag = true}};

    switch (command) {
    case CMD_LOOKUP:
        return (union results){.found = {&found, 1}};
    case CMD_SPAWN:
        return (union results){.spawn.nspace = "child"};
    case CMD_QUERY:
        return (union results){.answers = {&answer, 1}};
    case CMD_GET_CREDENTIAL:
        return (union results){.credential.credential = {"secret", 6}};
    default:
        return (union results){.results = {&word, 1}};
    }
}

static struct buf good_reply(const struct fake_server *server,
                             const struct openpmix_request *request)
{
    struct openpmix_writer out = openpmix_writer_of(server->dialect);
    union results results;

    memset(&results, 0, sizeof results);
    if (request->command != CMD_GROUP_CONSTRUCT)
        results = results_for(request->command);
    openpmix_put_reply(&out, request, PMIX_SUCCESS, &results);
    if (request->number == OPENPMIX_JOB_DATA)
        openpmix_put_string(&out, client.nspace);
    if (request->number == OPENPMIX_JOB_DATA || request->number == OPENPMIX_SPAWN)
        put_job(server, &out);
    if (request->number == OPENPMIX_GET)
        put_values(server, &out, &request->args.get);
    if (request->number == OPENPMIX_CONNECT)
        put_connected_job(server, &out);
    return out.buf;
}

static bool read_frame(const struct fake_server *server, struct fake_exchange *exchange)
{
    char bytes[OPENPMIX_HEADER_SIZE];
    struct openpmix_request request;
    struct arena arena = {0};

    if (!receive(server, bytes, sizeof bytes))
        return false;

    struct openpmix_header header = openpmix_header_read(bytes);
    char *body = arena_alloc(&arena, header.size, 1);
    struct openpmix_reader in = openpmix_reader_of(server->dialect, body, header.size);
    bool has_come = receive(server, body, header.size);

    *exchange = (struct fake_exchange){.tag = header.tag};
    if (has_come && header.tag != OPENPMIX_TAG_HEARTBEAT) {
        openpmix_get_request(&in, &arena, &client, &request);
        if (in.error != PMIX_SUCCESS)
            abort(); /* the client has sent something malformed */
        exchange->command = request.number;
        if (openpmix_has_reply(request.number))
            exchange->reply = good_reply(server, &request);
    }
    arena_free(&arena);
    return has_come;
}

bool fake_read_request(const struct fake_server *server, struct fake_exchange *exchange)
{
    while (read_frame(server, exchange)) {
        if (exchange->reply.size > 0)
            return true;
    }
    return false;
}

struct buf fake_push(const struct fake_server *server, uint32_t tag)
{
    struct openpmix_writer out = openpmix_writer_of(server->dialect);
    struct event event = {-9000, {"server", 0}, PMIX_RANGE_LOCAL, .infos = {&word, 1}};
    struct output_push output = {
        .source = client,
        .channel = PMIX_FWD_STDOUT_CHANNEL,
        .bytes = {"hello", 5},
    };

    if (tag == OPENPMIX_TAG_EVENT)
        openpmix_put_event(&out, &event);
    else
        openpmix_put_output(&out, &output);
    return out.buf;
}
