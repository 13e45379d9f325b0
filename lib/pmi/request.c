#include "pmi/request.h"

#include "base/limits.h"
#include "pmi/spawn.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAIR_COST = 128 /* the most that a pair takes beside its text, which it does in a spawn */
};

bool pmi_is_opening(const struct pmi_request *request)
{
    return request->op == PMI_INIT || request->op == PMI_INITACK;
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

/* PMI-2 derives a reply's name from the command's. PMI-1 has none for an unknown command. */
static bool has_reply(const struct pmi_request *request)
{
    if (request->op == PMI_ABORT)
        return false;
    return request->command || request->version == 2;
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
    if (request->problem[0] && !has_reply(request))
        pmi_complain(engine->problem, "\"%s\": %s", request->name, request->problem);
}

static size_t count_equals_signs(const char *text, size_t size)
{
    const char *end = text + size;
    size_t count = 0;

    for (const char *at = text; (at = memchr(at, '=', (size_t)(end - at))); at++)
        count++;
    return count;
}

/* NULL if there is no room, and the engine then has a problem. */
static struct pmi_request *request_create(struct pmi_engine *engine, size_t size, size_t pair_count)
{
    size_t cost = sizeof(struct pmi_request) + size + pair_count * PAIR_COST;

    if (!budget_charge(engine->budget, cost)) {
        pmi_complain(engine->problem, PMI_NO_ROOM);
        return NULL;
    }

    struct pmi_request *request = calloc(1, sizeof *request + size + 1);
    if (!request) {
        budget_refund(engine->budget, cost);
        pmi_complain(engine->problem, "out of memory");
        return NULL;
    }
    request->budget = engine->budget;
    request->cost = cost;
    return request;
}

struct pmi_request *pmi_request_parse(struct pmi_engine *engine, const struct pmi_dialect *dialect,
                                      const char *text, size_t size)
{
    size_t signs = count_equals_signs(text, size);
    struct pmi_request *request = request_create(engine, size, signs);

    if (!request)
        return NULL;

    struct pmi_pairs pairs = {.items = calloc(signs + 1, sizeof *pairs.items)};
    if (!pairs.items) {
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

    if (engine->problem[0]) {
        pmi_request_free(request);
        return NULL;
    }
    return request;
}

void pmi_request_free(struct pmi_request *request)
{
    if (!request)
        return;
    budget_refund(request->budget, request->cost);
    pmi_spawn_free(&request->spawn);
    free(request);
}
