/* PMI-2: six characters of length, then `key=value;` pairs, in whose values a `;` is doubled. */
#include "base/limits.h"
#include "base/list.h"
#include "pmi/dialect.h"

#include <stdio.h>
#include <string.h>

enum {
    HEADER = 6
};

/* clang-format off */
static const struct pmi_command commands[] = {
    {"kvs-get", .op = PMI_GET,
     .parameters = {{"jobid", ARG_JOB, .optional = true}, {"key", ARG_KEY, false},
                    {"srcid", ARG_NUMBER, .optional = true}},
     .outputs = {{"found", RESULT_FOUND}, {"value", RESULT_VALUE}}},
    {"kvs-put", .op = PMI_PUT,
     .parameters = {{"key", ARG_KEY, false}, {"value", ARG_VALUE, false}}},
    {"kvs-fence", .op = PMI_FENCE},
    {"fullinit", .op = PMI_FULLINIT,
     .outputs = {{"pmi-version", RESULT_VERSION}, {"pmi-subversion", RESULT_SUBVERSION},
                 {"rank", RESULT_RANK}, {"size", RESULT_SIZE}, {"appnum", RESULT_APPNUM},
                 {"spawner-jobid", RESULT_VALUE}}},
    {"finalize", .op = PMI_FINALIZE},
    {"abort", .op = PMI_ABORT,
     .parameters = {{"isworld", ARG_FLAG, .optional = true},
                    {"msg", ARG_MESSAGE, .optional = true}}},
    {"job-getid", .op = PMI_JOB_ID, .outputs = {{"jobid", RESULT_VALUE}}},
    {"job-connect", .op = PMI_CONNECT,
     .parameters = {{"jobid", ARG_JOB, false}},
     .outputs = {{"kvscopy", RESULT_FALSE}}},
    {"job-disconnect", .op = PMI_DISCONNECT, .parameters = {{"jobid", ARG_JOB, false}}},
    {"ring", .op = PMI_RING,
     .parameters = {{"ring-left", ARG_VALUE, false}, {"ring-right", ARG_RIGHT, false}},
     .outputs = {{"ring-count", RESULT_RANK}, {"ring-left", RESULT_VALUE},
                 {"ring-right", RESULT_RIGHT}}},
    {"info-putnodeattr", .op = PMI_PUT_NODE,
     .parameters = {{"key", ARG_KEY, false}, {"value", ARG_VALUE, false}}},
    {"info-getnodeattr", .op = PMI_GET_NODE,
     .parameters = {{"key", ARG_KEY, false}, {"wait", ARG_FLAG, .optional = true}},
     .outputs = {{"found", RESULT_FOUND}, {"value", RESULT_VALUE}}},
    {"info-getjobattr", .op = PMI_GET_JOB,
     .parameters = {{"key", ARG_KEY, false}},
     .outputs = {{"found", RESULT_FOUND}, {"value", RESULT_VALUE}}},
    {"name-publish", .op = PMI_PUBLISH,
     .parameters = {{"name", ARG_NAME, false}, {"port", ARG_VALUE, false}}},
    {"name-unpublish", .op = PMI_UNPUBLISH, .parameters = {{"name", ARG_NAME, false}}},
    /* Slurm's client reads the first, and MPICH's the second. */
    {"name-lookup", .op = PMI_LOOKUP,
     .parameters = {{"name", ARG_NAME, false}},
     .outputs = {{"value", RESULT_VALUE}, {"port", RESULT_VALUE}}},
    {"spawn", .op = PMI_SPAWN, .outputs = {{"jobid", RESULT_VALUE}}},
};
/* clang-format on */

static size_t frame(struct pmi_engine *engine, const char *bytes, size_t size)
{
    char header[HEADER + 1] = "";
    int length = 0;

    if (size < HEADER)
        return 0;
    /* Clients pad on either side. */
    memcpy(header, bytes, HEADER);
    for (size_t i = HEADER; i > 0 && header[i - 1] == ' '; i--)
        header[i - 1] = '\0';
    if (memchr(bytes, '\0', HEADER) || !pmi_parse_int(header + strspn(header, " "), &length) ||
        length < 0)
        pmi_complain(engine->problem, "a message does not start with its length");
    else if ((size_t)length > LIMIT_PMI_MESSAGE_BYTES)
        pmi_complain(engine->problem, "a message is longer than %zu bytes",
                     LIMIT_PMI_MESSAGE_BYTES);
    else if (size - HEADER >= (size_t)length)
        return HEADER + (size_t)length;
    return 0;
}

/* Undoes the doubling in place, and returns what follows the value. NULL if it never ends. */
static char *take_value(char *value)
{
    char *to = value;

    for (char *from = value; *from; from++) {
        if (from[0] == ';' && from[1] != ';') {
            *to = '\0';
            return from + 1;
        }
        if (from[0] == ';')
            from++;
        *to++ = *from;
    }
    return NULL;
}

static void split(struct pmi_request *request, struct pmi_pairs *pairs)
{
    if (strncmp(request->text, "cmd=", strlen("cmd=")) != 0)
        return;
    for (char *key = request->text, *next; *key; key = next) {
        char *sign = key + strcspn(key, "=;");

        next = NULL;
        if (*sign == '=')
            next = take_value(sign + 1);
        if (!next) {
            pmi_complain(request->problem, "a field is not key=value with a semicolon after it");
            return;
        }
        *sign = '\0';
        pairs->items[pairs->count++] = (struct pmi_pair){key, sign + 1};
    }
}

static bool can_carry(const char *text)
{
    (void)text;
    return true;
}

static bool put_escaped(struct buf *out, const char *text)
{
    for (const char *end; (end = strchr(text, ';')); text = end + 1) {
        if (!buf_append(out, text, (size_t)(end - text)) || !buf_append(out, ";;", 2))
            return false;
    }
    return buf_append(out, text, strlen(text));
}

static bool put_field(struct buf *out, const char *name, const char *value)
{
    return put_escaped(out, name) && buf_append(out, "=", 1) && put_escaped(out, value) &&
           buf_append(out, ";", 1);
}

static bool open_reply(struct buf *out, const struct pmi_request *request, const char *error)
{
    static const char opening[] = "000000cmd="; /* close_reply puts the length there */
    static const char suffix[] = "-response;";

    if (!buf_append(out, opening, strlen(opening)) || !put_escaped(out, request->name) ||
        !buf_append(out, suffix, strlen(suffix)))
        return false;
    if (request->thread && !put_field(out, "thrid", request->thread))
        return false;
    if (!error)
        return put_field(out, "rc", "0");
    return put_field(out, "rc", "1") && put_field(out, "errmsg", error);
}

static bool close_reply(struct buf *out, size_t start)
{
    char header[HEADER + 1];

    if (snprintf(header, sizeof header, "%-6zu", out->size - start - HEADER) != HEADER)
        return false;
    memcpy(out->bytes + start, header, HEADER);
    return true;
}

const struct pmi_dialect pmi2_dialect = {
    .version = 2,
    .commands = commands,
    .command_count = COUNT_OF(commands),
    .spawn = {.opener = "subcmd",
              .programs = "ncmds",
              .path = "subcmd",
              .ranks = "maxprocs",
              .args = {"argc", NULL, "argv"},
              .hints = {"infokeycount", "infokey", "infoval"},
              .preput = {"preputcount", "ppkey", "ppval"},
              .first_arg = 0},
    .header = HEADER,
    .frame = frame,
    .split = split,
    .can_carry = can_carry,
    .open = open_reply,
    .field = put_field,
    .close = close_reply,
};
