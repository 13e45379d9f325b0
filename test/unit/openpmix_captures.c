/* The codec against whole conversations of OpenPMIx's own clients and servers, which
 * test/data/openpmix holds. */
#include "../consumers/programs/samples.h"
#include "openpmix.h"
#include "openpmix/hello.h"
#include "openpmix/job.h"
#include "openpmix/messages.h"
#include "openpmix/values.h"
#include "store_job.h"

static const struct capture {
    const char *name;
    struct openpmix_dialect dialect;
} captures[] = {
    {"3.2", {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, false}},
    {"3.2-described", {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, true}},
    {"4.2", {OPENPMIX_RELEASE(4, 2, 2), OPENPMIX_V41, false}},
    {"5.0", {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, false}},
    {"5.0-described", {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, true}},
    {"6.1", {OPENPMIX_RELEASE(6, 1, 0), OPENPMIX_V41, false}},
};

/* Each side's frames, in order. */
enum {
    JOB_DATA_FRAME,
    COMMIT_FRAME,
    FENCE_FRAME,
    GET_FRAME,
};

struct stream {
    char bytes[8192];
    size_t size;
    size_t greeting; /* the size of the hello, or of its answer */
};

static void load(struct stream *stream, const struct capture *capture, const char *side)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/test/data/openpmix/%s.%s", SOURCE_DIR, capture->name, side);

    FILE *file = fopen(path, "rb");
    cr_assert(file, "%s", path);
    stream->size = fread(stream->bytes, 1, sizeof stream->bytes, file);
    fclose(file);
    stream->greeting = OPENPMIX_ANSWER_SIZE;
    if (strcmp(side, "client") == 0) {
        cr_assert(openpmix_hello_size(stream->bytes, &stream->greeting));
        stream->greeting += OPENPMIX_HEADER_SIZE;
    }
}

static struct openpmix_reader body_of(const struct stream *stream, const struct capture *capture,
                                      int frame)
{
    const char *at = stream->bytes + stream->greeting;

    for (; frame > 0; frame--)
        at += OPENPMIX_HEADER_SIZE + openpmix_header_read(at).size;
    cr_assert_gt(openpmix_header_read(at).tag, OPENPMIX_FIRST_TAG);
    return openpmix_reader_of(capture->dialect, at + OPENPMIX_HEADER_SIZE,
                              openpmix_header_read(at).size);
}

static bool carries(const struct capture *capture, const struct sample *sample)
{
    return capture->dialect.release >= OPENPMIX_RELEASE(sample->since, 0, 0);
}

static void assert_holds(const struct writer *record, const char *key, pmix_scope_t scope,
                         const pmix_value_t *wanted)
{
    struct reader entries = reader_of(record->buf.bytes, record->buf.size);
    struct kv_entry entry;
    pmix_value_t value;

    do {
        cr_assert(get_entry(&entries, &entry), "%s is missing", key);
    } while (strcmp(entry.key, key) != 0);
    cr_assert_eq(entry.scope, scope);

    struct reader in = reader_of(entry.value, entry.size);
    get_value(&in, &value);
    assert_same_value(&value, wanted);
    PMIx_Value_destruct(&value);
}

static void assert_holds_samples(const struct writer *record, const struct capture *capture)
{
    static char text[LONG_SAMPLE + 1];

    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        /* Their servers garble an attribute's type. Its bytes are compared below. */
        if (carries(capture, &samples[i]) && strcmp(samples[i].key, "attributes") != 0)
            assert_holds(record, samples[i].key, PMIX_LOCAL, &samples[i].value);
    }
    memset(text, 'x', LONG_SAMPLE);
    assert_holds(record, "long", PMIX_LOCAL, &(pmix_value_t){PMIX_STRING, .data.string = text});
}

Test(openpmix_captures, a_hello_gives_the_name_and_the_dialect)
{
    for (const struct capture *it = captures; it < captures + COUNT_OF(captures); it++) {
        struct stream client;
        struct stream server;
        struct openpmix_hello hello;
        pmix_status_t status = PMIX_ERROR;
        uint32_t index;

        load(&client, it, "client");
        cr_assert_eq(openpmix_hello_read(client.bytes + OPENPMIX_HEADER_SIZE,
                                         client.greeting - OPENPMIX_HEADER_SIZE, &hello),
                     PMIX_SUCCESS);
        cr_assert_str_eq(hello.proc.nspace, "job");
        cr_assert_eq(hello.proc.rank, 0);
        cr_assert_eq(hello.dialect.release, it->dialect.release);
        cr_assert_eq(hello.dialect.encoding, it->dialect.encoding);
        cr_assert_eq(hello.dialect.described, it->dialect.described);

        load(&server, it, "server");
        cr_assert(openpmix_answer_read(server.bytes, server.size, &status, &index));
        cr_assert_eq(status, PMIX_SUCCESS);
        cr_assert_eq(index, openpmix_header_read(client.bytes + client.greeting).index);
    }
}

Test(openpmix_captures, our_hello_and_frame_are_those_of_the_release_that_we_claim)
{
    struct stream client;
    struct openpmix_writer hello = openpmix_writer_of(V41);
    struct openpmix_writer frame = openpmix_frame_start(V41);

    load(&client, &captures[3], "client");
    openpmix_hello_write(&hello, &(pmix_proc_t){"job", 0}, 0, 0);
    cr_assert_eq(hello.buf.size, client.greeting);
    cr_assert_arr_eq(hello.buf.bytes, client.bytes, hello.buf.size);

    const char *first = client.bytes + client.greeting;
    openpmix_put_command(&frame, OPENPMIX_JOB_DATA);
    openpmix_frame_finish(&frame, openpmix_header_read(first).index, 101, 2);
    cr_assert_eq(frame.buf.size, OPENPMIX_HEADER_SIZE + 2);
    cr_assert_arr_eq(frame.buf.bytes, first, frame.buf.size);
    buf_free(&hello.buf);
    buf_free(&frame.buf);
}

Test(openpmix_captures, a_commit_holds_every_sample)
{
    for (const struct capture *it = captures; it < captures + COUNT_OF(captures); it++) {
        struct stream client;
        struct writer record = {0};

        load(&client, it, "client");

        struct openpmix_reader in = body_of(&client, it, COMMIT_FRAME);
        cr_assert_eq(openpmix_get_command(&in), OPENPMIX_COMMIT);
        openpmix_get_commit(&in, &record);
        assert_all_read(&in);
        assert_holds_samples(&record, it);
        assert_holds(&record, "me", PMIX_GLOBAL, &(pmix_value_t){PMIX_UINT32, .data.uint32 = 0});
        buf_free(&record.buf);
    }
}

Test(openpmix_captures, we_write_each_sample_as_they_do)
{
    for (const struct capture *it = captures; it < captures + COUNT_OF(captures); it++) {
        struct stream client;

        load(&client, it, "client");
        for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples);
             sample++) {
            struct openpmix_writer out = openpmix_writer_of(it->dialect);

            /* They pad a real number to six decimals. */
            if (!carries(it, sample) || sample->value.type == PMIX_FLOAT ||
                sample->value.type == PMIX_DOUBLE)
                continue;
            openpmix_put_kval(&out, sample->key, &sample->value);
            cr_assert_eq(out.error, PMIX_SUCCESS);
            cr_expect(memmem(client.bytes, client.size, out.buf.bytes, out.buf.size), "%s in %s",
                      sample->key, it->name);
            buf_free(&out.buf);
        }
    }
}

Test(openpmix_captures, the_reply_to_a_get_holds_every_sample)
{
    for (const struct capture *it = captures; it < captures + COUNT_OF(captures); it++) {
        struct stream server;
        struct writer record = {0};
        pmix_proc_t proc;

        load(&server, it, "server");

        struct openpmix_reader in = body_of(&server, it, GET_FRAME);
        cr_assert_eq(openpmix_get_status(&in), PMIX_SUCCESS);

        struct openpmix_reader blob = openpmix_open_blob(&in);
        openpmix_get_one(&blob, PMIX_PROC, &proc);
        openpmix_get_record(&blob, PMIX_LOCAL, &record);
        openpmix_close(&in, &blob);
        assert_all_read(&in);
        cr_assert_str_eq(proc.nspace, "job");
        cr_assert_eq(proc.rank, 1);
        assert_holds_samples(&record, it);
        buf_free(&record.buf);
    }
}

static struct openpmix_request request_in(struct openpmix_reader in, struct arena *arena)
{
    struct openpmix_request request;

    openpmix_get_request(&in, arena, &(pmix_proc_t){"job", 0}, &request);
    assert_all_read(&in);
    return request;
}

Test(openpmix_captures, their_requests_become_ours)
{
    for (const struct capture *it = captures; it < captures + COUNT_OF(captures); it++) {
        struct stream client;
        struct arena arena = {0};

        load(&client, it, "client");

        struct openpmix_request job = request_in(body_of(&client, it, JOB_DATA_FRAME), &arena);
        cr_assert_eq(job.command, CMD_JOBS);
        cr_assert_str_eq(job.args.jobs.nspace, "job");

        struct openpmix_request fence = request_in(body_of(&client, it, FENCE_FRAME), &arena);
        cr_assert_eq(fence.command, CMD_FENCE);
        cr_assert_eq(fence.args.collective.procs.items->rank, PMIX_RANK_WILDCARD);
        cr_assert(infos_flag(fence.args.collective.infos, PMIX_COLLECT_DATA));

        struct openpmix_request get = request_in(body_of(&client, it, GET_FRAME), &arena);
        cr_assert_eq(get.command, CMD_GET);
        cr_assert_eq(get.args.get.proc.rank, 1);
        cr_assert_str_eq(get.args.get.key, "me");
        arena_free(&arena);
    }
}

static int64_t number_in(const struct segment *job, pmix_rank_t rank, const char *key)
{
    struct job_query query = job_query_of(key, rank, 0);
    pmix_value_t value;
    int64_t number = -1;

    cr_assert_eq(job_get(job, &query, &value), PMIX_SUCCESS, "%s", key);
    cr_assert(value_integer(&value, &number));
    return number;
}

Test(openpmix_captures, job_data_builds_a_job)
{
    for (const struct capture *it = captures; it < captures + COUNT_OF(captures); it++) {
        struct stream server;
        struct buf bytes = {0};
        size_t count;

        load(&server, it, "server");

        struct openpmix_reader in = body_of(&server, it, JOB_DATA_FRAME);
        cr_assert_str_eq(openpmix_get_string(&in), "job");

        pmix_info_t *infos = openpmix_get_job(&in, &count);
        struct job_source source = {.nspace = "job", .hostname = "here", .infos = {infos, count}};
        assert_all_read(&in);
        cr_assert_null(infos_find(source.infos, PMIX_BFROPS_MODULE));
        cr_assert_eq(job_build(&source, &bytes), PMIX_SUCCESS);
        items_free(PMIX_INFO, infos, count);

        struct segment *job = segment_seal(&bytes);
        cr_assert_eq(job_size(job), 2);
        cr_assert_eq(job_node_count(job), 1);
        cr_assert_str_eq(job_node_name(job, job_this_node(job)), "here");
        cr_assert_eq(number_in(job, 1, PMIX_LOCAL_RANK), 1);
        cr_assert_eq(number_in(job, 1, PMIX_APPNUM), 0);
        cr_assert_eq(number_in(job, ALL, PMIX_LOCAL_SIZE), 2);
        cr_assert_eq(number_in(job, ALL, PMIX_UNIV_SIZE), 2);
        segment_unref(job);
    }
}
