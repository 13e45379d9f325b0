/* A PMI connection's input. However it is cut into reads, it gives the same requests, and a reply
 * that holds the peer's own text is one message with only the fields that it should have. */
#include "pmi/pmi.h"
#include "fuzz.h"

#include <string.h>

static size_t count_of(const char *text, char c)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text == c;
    return count;
}

/* The separators in a reply. In PMI-2 those are the semicolons that are not doubled. */
static size_t count_fields(const struct pmi_request *request, const char *text)
{
    struct buf out = {0};
    size_t fields = 0;

    REQUIRE(pmi_write_reply(request, &(struct pmi_reply){.value = text, .right = text}, &out));
    REQUIRE(buf_append(&out, "", 1));
    if (request->op == PMI_ABORT) {
        REQUIRE(out.size == 1);
    } else if (request->version == 1) {
        REQUIRE(strchr(out.bytes, '\n') == out.bytes + out.size - 2);
        fields = count_of(out.bytes, ' ');
    } else {
        REQUIRE(strtoul(out.bytes, NULL, 10) == out.size - 7);
        for (const char *at = out.bytes; *at; at++) {
            if (at[0] == ';' && at[1] == ';')
                at++;
            else
                fields += *at == ';';
        }
    }
    buf_free(&out);
    return fields;
}

static void note(struct buf *log, const char *text)
{
    REQUIRE(buf_printf(log, "%s|", text ? text : "(none)"));
}

static void note_list(struct buf *log, struct pmi_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        REQUIRE(list.items[i]);
        note(log, list.items[i]);
    }
}

static void check(const struct pmi_request *request, struct buf *log)
{
    const char *text = request->value ? request->value : request->key ? request->key : "v";
    size_t fields = count_fields(request, text);

    REQUIRE(!pmi_can_carry(request, text) || fields == count_fields(request, "plain"));
    note(log, request->name);
    note(log, request->problem);
    note(log, text);
    if (request->problem[0])
        return;
    note_list(log, request->spawn.preput.keys);
    note_list(log, request->spawn.preput.values);
    for (size_t i = 0; i < request->spawn.count; i++) {
        note(log, request->spawn.programs[i].path);
        note_list(log, request->spawn.programs[i].args);
        note_list(log, request->spawn.programs[i].hints.keys);
        note_list(log, request->spawn.programs[i].hints.values);
    }
}

static struct buf run(const char *bytes, size_t size, size_t step)
{
    struct pmi_engine engine = {0};
    struct buf log = {0};

    for (size_t at = 0; at < size; at += step) {
        pmi_feed(&engine, bytes + at, size - at < step ? size - at : step);
        for (struct pmi_request *request; (request = pmi_next(&engine)); pmi_request_free(request))
            check(request, &log);
    }
    note(&log, engine.problem);
    pmi_engine_free(&engine);
    return log;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf in_blocks = run((const char *)data, size, 4096);
    struct buf in_bytes = run((const char *)data, size, 1);

    REQUIRE(strcmp(in_blocks.bytes, in_bytes.bytes) == 0);
    buf_free(&in_blocks);
    buf_free(&in_bytes);
    return 0;
}
