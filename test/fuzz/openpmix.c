/* Any bytes as a hello, an address and each kind of body on OpenPMIx's wire, from a client and from
 * a server. The first byte picks the dialect, and the second what the rest is. What does decode
 * must be fit to send on. */
#include "base/list.h"
#include "fuzz.h"
#include "openpmix/hello.h"
#include "openpmix/job.h"
#include "openpmix/messages.h"
#include "openpmix/uri.h"
#include "openpmix/values.h"

#include <pmix.h>

static const pmix_proc_t sender = {"job", 0};

static const struct openpmix_dialect dialects[] = {
    {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, false},
    {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, true},
    {OPENPMIX_RELEASE(4, 2, 2), OPENPMIX_V41, false},
    {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, false},
    {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, true},
    {OPENPMIX_RELEASE(6, 1, 0), OPENPMIX_V41, false},
};

static void as_greeting(struct openpmix_reader *in, struct arena *arena)
{
    size_t size = (size_t)(in->end - in->at);
    char *text = arena_alloc(arena, size + 1, 1);
    struct openpmix_hello hello;
    struct openpmix_uri uri;

    if (openpmix_hello_read(in->at, size, &hello) == PMIX_SUCCESS)
        REQUIRE(nspace_valid(hello.proc.nspace));
    else
        REQUIRE(hello.refusal);
    if (text && openpmix_uri_parse(memcpy(text, in->at, size), &uri) == PMIX_SUCCESS)
        REQUIRE(nspace_valid(uri.server.nspace) && uri.port != 0);
}

static void as_request(struct openpmix_reader *in, struct arena *arena)
{
    struct openpmix_writer again = openpmix_writer_of(in->dialect);
    struct openpmix_writer reply = openpmix_writer_of(in->dialect);
    struct openpmix_request request;

    openpmix_get_request(in, arena, &sender, &request);
    openpmix_put_reply(&reply, &request, in->error, NULL);
    buf_free(&reply.buf);
    if (in->error != PMIX_SUCCESS)
        return;

    openpmix_put_request(&again, request.command, &request.args, &sender);
    if (again.error == PMIX_SUCCESS) {
        struct openpmix_reader back =
            openpmix_reader_of(in->dialect, again.buf.bytes, again.buf.size);
        struct arena unlimited = {0};

        openpmix_get_request(&back, &unlimited, &sender, &request);
        REQUIRE(back.error == PMIX_SUCCESS && back.at == back.end);
        arena_free(&unlimited);
    }
    buf_free(&again.buf);
}

/* Its first byte is the command. */
static void as_reply(struct openpmix_reader *in, struct arena *arena)
{
    static char *keys[] = {"key", NULL};
    static const pmix_query_t query = {.keys = keys};
    union args args = {.group = {.group = "group", .procs = {&sender, 1}}};
    union results results;

    if (!openpmix_more(in))
        return;

    enum command command = (uint8_t)*in->at++ % CMD_COUNT;
    if (command == CMD_QUERY)
        args = (union args){.query.queries = {&query, 1}};
    openpmix_get_reply(in, arena, command, &args, &results);
}

static void as_event(struct openpmix_reader *in, struct arena *arena)
{
    struct event event;

    openpmix_get_event(in, arena, &event);
}

static void as_output(struct openpmix_reader *in, struct arena *arena)
{
    struct output_push output;

    openpmix_get_output(in, arena, &output);
}

static void as_job_data(struct openpmix_reader *in, struct arena *arena)
{
    size_t count;

    openpmix_get_name(in, PMIX_MAX_NSLEN);

    pmix_info_t *infos = openpmix_get_job(in, &count);
    REQUIRE(in->error == PMIX_SUCCESS || (!infos && count == 0));
    arena_own(arena, PMIX_INFO, infos, count);
}

/* The reply to a Get. */
static void as_values(struct openpmix_reader *in, struct arena *arena)
{
    struct openpmix_writer out = openpmix_writer_of(in->dialect);
    struct writer record = {0};
    pmix_proc_t proc;

    openpmix_get_status(in);
    while (openpmix_more(in)) {
        struct openpmix_reader blob = openpmix_open_blob(in);

        openpmix_get_one(&blob, PMIX_PROC, &proc);
        openpmix_get_record(&blob, PMIX_GLOBAL, &record);
        openpmix_close(in, &blob);
    }
    openpmix_put_record(&out, record.buf.bytes, record.buf.size);
    REQUIRE(out.error == PMIX_SUCCESS);
    buf_free(&out.buf);
    arena_own(arena, PMIX_BYTE, record.buf.bytes, record.buf.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const kinds[])(struct openpmix_reader *, struct arena *) = {
        as_greeting, as_request, as_reply, as_event, as_output, as_job_data, as_values,
    };
    struct budget budget = {.limit = 1 << 20};
    struct arena arena = {.budget = &budget};

    if (size < 2)
        return 0;

    struct openpmix_reader in =
        openpmix_reader_of(dialects[data[0] % COUNT_OF(dialects)], data + 2, size - 2);
    in.budget = &budget;
    kinds[data[1] % COUNT_OF(kinds)](&in, &arena);
    REQUIRE(in.at <= in.end && in.depth == 0 && budget.used <= budget.limit);
    arena_free(&arena);
    return 0;
}
