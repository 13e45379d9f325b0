/* PMI-1: a line of `key=value` pairs between spaces, or for a spawn, blocks with a pair a line.
 *
 * No client escapes anything. So in a request a text runs on until the next field that its command
 * has, and a reply refuses a value that some client would cut short or read as further fields. */
#include "base/limits.h"
#include "base/list.h"
#include "pmi/dialect.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* clang-format off */
static const struct pmi_command commands[] = {
    {"get", "get_result", PMI_GET,
     .parameters = {{"kvsname", ARG_JOB, .optional = true}, {"key", ARG_KEY, false}},
     .outputs = {{"value", RESULT_VALUE}}},
    {"put", "put_result", PMI_PUT,
     .parameters = {{"kvsname", ARG_JOB, .optional = true}, {"key", ARG_KEY, false},
                    {"value", ARG_VALUE, false}}},
    {"barrier_in", "barrier_out", .op = PMI_FENCE},
    {"init", "response_to_init", PMI_INIT,
     .parameters = {{"pmi_version", ARG_NUMBER, false}},
     .outputs = {{"pmi_version", RESULT_VERSION}, {"pmi_subversion", RESULT_SUBVERSION}}},
    {"initack", "initack", .op = PMI_INITACK},
    {"finalize", "finalize_ack", .op = PMI_FINALIZE},
    {"abort", NULL, PMI_ABORT,
     .parameters = {{"exitcode", ARG_NUMBER, .optional = true},
                    {"message", ARG_MESSAGE, .optional = true}}},
    {"get_maxes", "maxes", PMI_MAXES,
     .outputs = {{"kvsname_max", RESULT_JOB_MAX}, {"keylen_max", RESULT_KEY_MAX},
                 {"vallen_max", RESULT_VALUE_MAX}}},
    {"get_appnum", "appnum", PMI_APPNUM, .outputs = {{"appnum", RESULT_APPNUM}}},
    {"get_my_kvsname", "my_kvsname", PMI_JOB_ID, .outputs = {{"kvsname", RESULT_VALUE}}},
    {"get_universe_size", "universe_size", PMI_UNIVERSE, .outputs = {{"size", RESULT_SIZE}}},
    {"publish_name", "publish_result", PMI_PUBLISH,
     .parameters = {{"service", ARG_NAME, false}, {"port", ARG_VALUE, false}}},
    {"unpublish_name", "unpublish_result", PMI_UNPUBLISH,
     .parameters = {{"service", ARG_NAME, false}}},
    {"lookup_name", "lookup_result", PMI_LOOKUP,
     .parameters = {{"service", ARG_NAME, false}},
     .outputs = {{"port", RESULT_VALUE}}},
    {"spawn", "spawn_result", .op = PMI_SPAWN},
};
/* clang-format on */

/* As far as the bytes go. */
static bool may_start_with(const char *bytes, size_t size, const char *prefix)
{
    return strncmp(bytes, prefix, MIN(size, strlen(prefix))) == 0;
}

static void note_number(const char *line, size_t size, const char *prefix, int *number)
{
    char digits[16];
    size_t skip = strlen(prefix);

    if (size < skip || size - skip >= sizeof digits || memcmp(line, prefix, skip) != 0)
        return;
    memcpy(digits, line + skip, size - skip);
    digits[size - skip] = '\0';
    pmi_parse_int(digits, number);
}

/* The blocks of a spawn get one reply, so they make one message. */
static bool ends_spawn(struct pmi_engine *engine, const char *line, size_t size)
{
    note_number(line, size, "totspawns=", &engine->blocks_due);
    note_number(line, size, "spawnssofar=", &engine->blocks_sent);
    return size == strlen("endcmd") && memcmp(line, "endcmd", size) == 0 &&
           engine->blocks_sent >= engine->blocks_due;
}

static void forget_message(struct pmi_engine *engine)
{
    engine->line = 0;
    engine->scanned = 0;
    engine->blocks_due = 0;
    engine->blocks_sent = 0;
}

static size_t frame(struct pmi_engine *engine, const char *bytes, size_t size)
{
    bool blocks = bytes[0] == 'm';
    const char *opening = "cmd=";
    size_t limit = LIMIT_PMI_MESSAGE_BYTES;

    if (blocks) {
        opening = "mcmd=spawn\n";
        limit = LIMIT_PMI_SPAWN_BYTES;
    }
    if (!may_start_with(bytes, size, opening)) {
        pmi_complain(engine->problem, "a message does not start with a command");
        return 0;
    }

    size_t reach = MIN(size, limit);
    for (const char *end; (end = memchr(bytes + engine->scanned, '\n', reach - engine->scanned));) {
        const char *line = bytes + engine->line;
        size_t length = (size_t)(end - bytes) + 1;

        if (!blocks || ends_spawn(engine, line, (size_t)(end - line))) {
            forget_message(engine);
            return length;
        }
        engine->line = length;
        engine->scanned = length;
    }
    engine->scanned = reach;
    if (size >= limit)
        pmi_complain(engine->problem, "a message is longer than %zu bytes", limit);
    return 0;
}

/* False if it has no `=`. */
static bool add_pair(struct pmi_pairs *pairs, char *text)
{
    char *sign = strchr(text, '=');

    if (!sign)
        return false;
    *sign = '\0';
    pairs->items[pairs->count++] = (struct pmi_pair){text, sign + 1};
    return true;
}

static void split_blocks(struct pmi_request *request, struct pmi_pairs *pairs)
{
    for (char *line = request->text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!add_pair(pairs, line) && strcmp(line, "endcmd") != 0)
            pmi_complain(request->problem, "a line is not key=value");
    }
}

/* The parameter that the text starts to give. */
static const struct pmi_parameter *parameter_at(const struct pmi_command *command, const char *text)
{
    for (const struct pmi_parameter *at = command->parameters; at->name; at++) {
        size_t length = strlen(at->name);

        if (strncmp(text, at->name, length) == 0 && text[length] == '=')
            return at;
    }
    return NULL;
}

static unsigned bit_of(const struct pmi_command *command, const struct pmi_parameter *parameter)
{
    return 1U << (parameter - command->parameters);
}

/* The space that ends the field at `text`, or NULL. `seen` has a bit for each parameter. */
static char *field_end(const struct pmi_command *command, char *text, unsigned *seen)
{
    const struct pmi_parameter *parameter = parameter_at(command, text);
    char *space = strchr(text, ' ');

    if (!parameter)
        return space;
    *seen |= bit_of(command, parameter);
    if (parameter->argument == ARG_NUMBER || parameter->argument == ARG_JOB ||
        parameter->argument == ARG_KEY)
        return space;
    for (; space; space = strchr(space + 1, ' ')) {
        const struct pmi_parameter *next = parameter_at(command, space + 1);

        if (next && !(*seen & bit_of(command, next)))
            break;
    }
    return space;
}

/* Ends a field there, and returns the next one or NULL. */
static char *cut(char *space)
{
    if (!space)
        return NULL;
    *space++ = '\0';
    return space + strspn(space, " ");
}

static void split_line(struct pmi_request *request, struct pmi_pairs *pairs)
{
    size_t length = strlen(request->text);
    unsigned seen = 0;

    while (strchr(" \r\n", request->text[length - 1]))
        request->text[--length] = '\0';

    char *field = cut(strchr(request->text, ' '));
    add_pair(pairs, request->text);
    const struct pmi_command *command = pmi_command_named(&pmi1_dialect, pairs->items[0].value);
    while (command && field) {
        char *next = cut(field_end(command, field, &seen));

        if (!add_pair(pairs, field))
            pmi_complain(request->problem, "a field is not key=value");
        field = next;
    }
    /* Taken for the whole job's barrier, it would hang. */
    if (command && command->op == PMI_FENCE && pmi_pairs_find(*pairs, "group"))
        pmi_complain(request->problem, "PMI 1.1 has no barrier over a group");
}

static void split(struct pmi_request *request, struct pmi_pairs *pairs)
{
    if (request->text[0] == 'm')
        split_blocks(request, pairs);
    else
        split_line(request, pairs);
}

/* MPICH 5 takes a backslash for an escape, and MPICH 4 does not. */
static bool is_plain(char c)
{
    return (unsigned char)c > ' ' && c != '\\';
}

static bool can_carry(const char *text)
{
    const char *at = text;

    while (is_plain(*at))
        at++;
    return at > text && !*at;
}

static bool put_text(struct buf *out, const char *text)
{
    return buf_append(out, text, strlen(text));
}

static bool put_field(struct buf *out, const char *name, const char *value)
{
    return put_text(out, " ") && put_text(out, name) && put_text(out, "=") && put_text(out, value);
}

static bool open_reply(struct buf *out, const struct pmi_request *request, const char *error)
{
    char word[PMI_PROBLEM_BYTES];

    if (!put_text(out, "cmd=") || !put_text(out, request->command->reply))
        return false;
    if (!error)
        return put_field(out, "rc", "0");
    if (!*error)
        error = "failed";
    snprintf(word, sizeof word, "%s", error);
    for (char *at = word; *at; at++) {
        if (!is_plain(*at) || *at == '=')
            *at = '_';
    }
    return put_field(out, "rc", "1") && put_field(out, "msg", word);
}

static bool close_reply(struct buf *out, size_t start)
{
    (void)start;
    return put_text(out, "\n");
}

const struct pmi_dialect pmi1_dialect = {
    .version = 1,
    .commands = commands,
    .command_count = COUNT_OF(commands),
    .spawn = {.opener = "mcmd",
              .programs = "totspawns",
              .path = "execname",
              .ranks = "nprocs",
              .args = {"argcnt", NULL, "arg"},
              .hints = {"info_num", "info_key_", "info_val_"},
              .preput = {"preput_num", "preput_key_", "preput_val_"},
              .first_arg = 1},
    .frame = frame,
    .split = split,
    .can_carry = can_carry,
    .open = open_reply,
    .field = put_field,
    .close = close_reply,
};
