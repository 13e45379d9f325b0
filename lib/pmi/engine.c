/* What the two protocols share: buffering, the order of `init` and `finalize`, and the passage
 * between a command's fields and a request or a reply, as the dialect's table lays it down. */
#include "base/limits.h"
#include "pmi/dialect.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_ROOM "the server has no room for its requests"

void pmi_complain(char problem[PMI_PROBLEM_BYTES], const char *format, ...)
{
    va_list args;

    if (problem[0])
        return;
    va_start(args, format);
    vsnprintf(problem, PMI_PROBLEM_BYTES, format, args);
    va_end(args);
}

const struct pmi_command *pmi_command_named(const struct pmi_dialect *dialect, const char *name)
{
    for (size_t i = 0; i < dialect->command_count; i++) {
        if (strcmp(dialect->commands[i].name, name) == 0)
            return &dialect->commands[i];
    }
    return NULL;
}

const char *pmi_pairs_find(struct pmi_pairs pairs, const char *key)
{
    for (size_t i = 0; i < pairs.count; i++) {
        if (strcmp(pairs.items[i].key, key) == 0)
            return pairs.items[i].value;
    }
    return NULL;
}

bool pmi_parse_int(const char *text, int *number)
{
    char *end;

    if (!text || (*text != '-' && (*text < '0' || *text > '9')))
        return false;
    errno = 0;
    long parsed = strtol(text, &end, 10);
    if (errno || *end || parsed < INT_MIN || parsed > INT_MAX)
        return false;
    *number = (int)parsed;
    return true;
}

static const char *bounded(struct pmi_request *request, const char *name, const char *text,
                           size_t shortest, size_t longest)
{
    size_t length = strlen(text);

    if (length < shortest)
        pmi_complain(request->problem, "%s is empty", name);
    if (length > longest)
        pmi_complain(request->problem, "%s has %zu bytes and the limit is %zu", name, length,
                     longest);
    return text;
}

static void set_argument(struct pmi_request *request, const struct pmi_parameter *parameter,
                         const char *text)
{
    const char *name = parameter->name;

    switch (parameter->argument) {
    case ARG_JOB:
        if (*text || !parameter->optional)
            request->job = bounded(request, name, text, 1, LIMIT_PMI_JOB);
        break;
    case ARG_KEY:
        request->key = bounded(request, name, text, 1, LIMIT_PMI_KEY);
        break;
    case ARG_NAME:
        request->key = bounded(request, name, text, 1, LIMIT_PMI_NAME);
        break;
    case ARG_VALUE:
        request->value = bounded(request, name, text, 0, LIMIT_PMI_VALUE);
        break;
    case ARG_RIGHT:
        request->right = bounded(request, name, text, 0, LIMIT_PMI_VALUE);
        break;
    case ARG_MESSAGE:
        request->value = text;
        break;
    case ARG_NUMBER:
        if (!pmi_parse_int(text, &request->number))
            pmi_complain(request->problem, "%s is not a number", name);
        break;
    case ARG_FLAG:
        request->flag = strcmp(text, "TRUE") == 0;
        if (!request->flag && strcmp(text, "FALSE") != 0)
            pmi_complain(request->problem, "%s is neither TRUE nor FALSE", name);
        break;
    }
}

static void set_arguments(struct pmi_request *request, const struct pmi_dialect *dialect,
                          struct pmi_pairs pairs)
{
    request->op = request->command->op;
    /* PMI-1 cannot abort less than the job, and PMI-2 names no exit code. */
    if (request->op == PMI_ABORT) {
        request->flag = true;
        request->number = 1;
    }
    if (request->op == PMI_GET)
        request->number = -1;
    for (const struct pmi_parameter *at = request->command->parameters; at->name; at++) {
        const char *text = pmi_pairs_find(pairs, at->name);

        if (text)
            set_argument(request, at, text);
        else if (!at->optional)
            pmi_complain(request->problem, "%s is missing", at->name);
    }
    if (request->op == PMI_SPAWN)
        pmi_spawn_parse(request, &dialect->spawn, pairs);
    if (request->op == PMI_INIT && request->number != 1 && request->number != 2)
        pmi_complain(request->problem, "only versions 1 and 2 are served");
}

/* Echoed in the reply, so bounded like a key. */
static const char *echoed(struct pmi_engine *engine, const char *what, const char *text)
{
    if (text && strlen(text) > LIMIT_PMI_KEY)
        pmi_complain(engine->problem, "%s has more than %d bytes", what, LIMIT_PMI_KEY);
    return text;
}

bool pmi_is_opening(const struct pmi_request *request)
{
    return request->op == PMI_INIT || request->op == PMI_INITACK;
}

static void interpret(struct pmi_engine *engine, const struct pmi_dialect *dialect,
                      struct pmi_request *request, struct pmi_pairs pairs)
{
    if (pairs.count == 0) {
        pmi_complain(engine->problem, "a message does not start with a command");
        return;
    }
    request->name = echoed(engine, "a command's name", pairs.items[0].value);
    request->command = pmi_command_named(dialect, request->name);
    if (dialect->version == 2)
        request->thread = echoed(engine, "thrid", pmi_pairs_find(pairs, "thrid"));
    if (request->command)
        set_arguments(request, dialect, pairs);
    else
        pmi_complain(request->problem, "no such command");

    if (!pmi_is_opening(request) && engine->version != dialect->version)
        pmi_complain(engine->problem, "\"%s\" came without an init for PMI-%d", request->name,
                     dialect->version);
    /* These have no reply that could carry the error. */
    if (request->problem[0] &&
        (request->op == PMI_ABORT || (!request->command && dialect->version == 1)))
        pmi_complain(engine->problem, "\"%s\": %s", request->name, request->problem);
}

enum {
    PAIR_COST = 128 /* the most that a pair takes beside its text, which it does in a spawn */
};

static struct pmi_request *parse(struct pmi_engine *engine, const struct pmi_dialect *dialect,
                                 const char *text, size_t size)
{
    size_t signs = 0;

    for (const char *at = text; (at = memchr(at, '=', size - (size_t)(at - text))); at++)
        signs++;

    size_t cost = sizeof(struct pmi_request) + size + signs * PAIR_COST;
    if (!budget_charge(engine->budget, cost)) {
        pmi_complain(engine->problem, NO_ROOM);
        return NULL;
    }

    struct pmi_request *request = calloc(1, sizeof *request + size + 1);
    if (request)
        *request = (struct pmi_request){.budget = engine->budget, .cost = cost};
    else
        budget_refund(engine->budget, cost);

    struct pmi_pairs pairs = {.items = calloc(signs + 1, sizeof *pairs.items)};
    if (!request || !pairs.items) {
        pmi_complain(engine->problem, "out of memory");
    } else if (memchr(text, '\0', size)) {
        pmi_complain(engine->problem, "a message holds a NUL byte");
    } else {
        memcpy(request->text, text, size);
        request->version = dialect->version;
        dialect->split(request, &pairs);
        interpret(engine, dialect, request, pairs);
    }
    free(pairs.items);
    if (!engine->problem[0])
        return request;
    pmi_request_free(request);
    return NULL;
}

static void drop_spent_input(struct pmi_engine *engine)
{
    budget_refund(engine->budget, engine->start);
    buf_consume(&engine->input, engine->start);
    engine->start = 0;
    if (engine->input.size == 0 && engine->input.capacity > LIMIT_PMI_MESSAGE_BYTES)
        buf_free(&engine->input);
}

void pmi_feed(struct pmi_engine *engine, const char *bytes, size_t size)
{
    if (engine->problem[0])
        return;
    if (engine->input.size - engine->start + size > LIMIT_PMI_INPUT_BYTES) {
        pmi_complain(engine->problem, "too many requests wait for their turn");
    } else if (!budget_charge(engine->budget, size)) {
        pmi_complain(engine->problem, NO_ROOM);
    } else if (!buf_append(&engine->input, bytes, size)) {
        budget_refund(engine->budget, size);
        pmi_complain(engine->problem, "out of memory");
    }
}

struct pmi_request *pmi_next(struct pmi_engine *engine)
{
    if (engine->problem[0] || engine->start == engine->input.size)
        return NULL;

    const char *bytes = engine->input.bytes + engine->start;
    /* Another `init` line may come at any time, and no PMI-2 frame starts with a letter. */
    const struct pmi_dialect *dialect =
        engine->version == 2 && bytes[0] != 'c' ? &pmi2_dialect : &pmi1_dialect;
    size_t size = dialect->frame(engine, bytes, engine->input.size - engine->start);
    if (size == 0)
        return NULL;
    engine->start += size;

    struct pmi_request *request =
        parse(engine, dialect, bytes + dialect->header, size - dialect->header);
    /* Only once half is spent, so that moving the rest costs no more than reading it did. */
    if (engine->start >= engine->input.size / 2)
        drop_spent_input(engine);
    if (request && !request->problem[0] && request->op == PMI_INIT)
        engine->version = request->number;
    if (request && !request->problem[0] && request->op == PMI_FINALIZE)
        engine->version = 0;
    return request;
}

void pmi_engine_free(struct pmi_engine *engine)
{
    budget_refund(engine->budget, engine->input.size);
    buf_free(&engine->input);
    *engine = (struct pmi_engine){0};
}

void pmi_request_free(struct pmi_request *request)
{
    if (!request)
        return;
    budget_refund(request->budget, request->cost);
    pmi_spawn_free(&request->spawn);
    free(request);
}

static const struct pmi_dialect *dialect_of(const struct pmi_request *request)
{
    return request->version == 2 ? &pmi2_dialect : &pmi1_dialect;
}

bool pmi_can_carry(const struct pmi_request *request, const char *text)
{
    return strlen(text) <= LIMIT_PMI_VALUE && dialect_of(request)->can_carry(text);
}

enum {
    DIGITS = 12
};

static const char *result_text(const struct pmi_request *request, const struct pmi_reply *reply,
                               enum pmi_result result, char digits[DIGITS])
{
    const int numbers[] = {
        [RESULT_RANK] = reply->rank,
        [RESULT_SIZE] = reply->size,
        [RESULT_APPNUM] = reply->appnum,
        [RESULT_VERSION] = request->op == PMI_INIT ? request->number : request->version,
        /* 1.2 would promise barriers over groups. */
        [RESULT_SUBVERSION] = request->op == PMI_INIT && request->number == 1,
        [RESULT_JOB_MAX] = LIMIT_PMI_JOB + 1,
        [RESULT_KEY_MAX] = LIMIT_PMI_KEY,
        [RESULT_VALUE_MAX] = LIMIT_PMI_VALUE,
    };

    switch (result) {
    case RESULT_VALUE:
        return reply->value;
    case RESULT_RIGHT:
        return reply->right;
    case RESULT_FOUND:
        return reply->value ? "TRUE" : "FALSE";
    case RESULT_FALSE:
        return "FALSE";
    default:
        snprintf(digits, DIGITS, "%d", numbers[result]);
        return digits;
    }
}

static const char *error_of(const struct pmi_request *request, const struct pmi_reply *reply)
{
    if (request->problem[0])
        return request->problem;
    if (reply->error)
        return reply->error;
    if (request->version == 1 && request->op == PMI_GET && !reply->value)
        return "key not found";
    for (const struct pmi_output *at = request->command->outputs; at->name; at++) {
        const char *text = at->result == RESULT_VALUE   ? reply->value
                           : at->result == RESULT_RIGHT ? reply->right
                                                        : NULL;

        if (text && !pmi_can_carry(request, text))
            return "the protocol cannot carry this value";
    }
    return NULL;
}

bool pmi_write_reply(const struct pmi_request *request, const struct pmi_reply *reply,
                     struct buf *out)
{
    if (request->op == PMI_ABORT)
        return true;
    /* The one reply of several lines. Nothing in it depends on the request's fields. */
    if (request->op == PMI_INITACK)
        return buf_printf(out, "cmd=initack\ncmd=set size=%d\ncmd=set rank=%d\ncmd=set debug=0\n",
                          reply->size, reply->rank);

    const struct pmi_dialect *dialect = dialect_of(request);
    const char *error = error_of(request, reply);
    size_t start = out->size;
    bool written = dialect->open(out, request, error);

    for (size_t i = 0; !error && written && request->command->outputs[i].name; i++) {
        const struct pmi_output *output = &request->command->outputs[i];
        char digits[DIGITS];
        const char *text = result_text(request, reply, output->result, digits);

        written = !text || dialect->field(out, output->name, text);
    }
    if (written && dialect->close(out, start))
        return true;
    out->size = start;
    return false;
}
