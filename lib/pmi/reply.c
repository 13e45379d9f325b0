/* From a reply to its bytes, as the dialect's table of commands lays down. */
#include "base/limits.h"
#include "pmi/dialect.h"

#include <stdio.h>
#include <string.h>

static const struct pmi_dialect *dialect_of(const struct pmi_request *request)
{
    if (request->version == 2)
        return &pmi2_dialect;
    return &pmi1_dialect;
}

bool pmi_can_carry(const struct pmi_request *request, const char *text)
{
    return strlen(text) <= LIMIT_PMI_VALUE && dialect_of(request)->can_carry(text);
}

enum {
    DIGITS = sizeof "-2147483648"
};

static const char *decimal(int number, char digits[DIGITS])
{
    snprintf(digits, DIGITS, "%d", number);
    return digits;
}

/* NULL for a field that is left out. `digits` is room for a number. */
static const char *result_text(const struct pmi_request *request, const struct pmi_reply *reply,
                               enum pmi_result result, char digits[DIGITS])
{
    switch (result) {
    case RESULT_VALUE:
        return reply->value;
    case RESULT_RIGHT:
        return reply->right;
    case RESULT_FOUND:
        if (reply->value)
            return "TRUE";
        return "FALSE";
    case RESULT_RANK:
        return decimal(reply->rank, digits);
    case RESULT_SIZE:
        return decimal(reply->size, digits);
    case RESULT_APPNUM:
        return decimal(reply->appnum, digits);
    case RESULT_VERSION:
        if (request->op == PMI_INIT)
            return decimal(request->number, digits);
        return decimal(request->version, digits);
    case RESULT_SUBVERSION:
        if (request->op == PMI_INIT && request->number == 1)
            return "1"; /* 1.2 would promise barriers over groups */
        return "0";
    case RESULT_JOB_MAX:
        return decimal(LIMIT_PMI_JOB + 1, digits);
    case RESULT_KEY_MAX:
        return decimal(LIMIT_PMI_KEY, digits);
    case RESULT_VALUE_MAX:
        return decimal(LIMIT_PMI_VALUE, digits);
    case RESULT_FALSE:
        return "FALSE";
    }
    return NULL;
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
        const char *text = NULL;

        if (at->result == RESULT_VALUE)
            text = reply->value;
        else if (at->result == RESULT_RIGHT)
            text = reply->right;
        if (text && !pmi_can_carry(request, text))
            return "the protocol cannot carry this value";
    }
    return NULL;
}

static bool write_fields(const struct pmi_request *request, const struct pmi_reply *reply,
                         struct buf *out)
{
    for (const struct pmi_output *output = request->command->outputs; output->name; output++) {
        char digits[DIGITS];
        const char *text = result_text(request, reply, output->result, digits);

        if (text && !dialect_of(request)->field(out, output->name, text))
            return false;
    }
    return true;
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

    if (written && !error)
        written = write_fields(request, reply, out);
    if (written && dialect->close(out, start))
        return true;
    out->size = start;
    return false;
}
