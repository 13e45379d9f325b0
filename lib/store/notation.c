/* Reads and writes the text of maps. Every number is checked against its limit as it is read, so no
 * range is expanded before it is known to be sane. */
#include "store/notation.h"

#include "base/limits.h"

#include <string.h>

static bool skip(struct notation *in, const char *prefix, size_t size)
{
    if ((size_t)(in->end - in->at) < size || memcmp(in->at, prefix, size) != 0)
        return false;
    in->at += size;
    return true;
}

static bool fail(struct notation *in, pmix_status_t error)
{
    if (in->error == PMIX_SUCCESS)
        in->error = error;
    in->at = in->end;
    return false;
}

struct notation notation_of(const pmix_value_t *value)
{
    struct notation in = {.at = ""};
    size_t size = 0;

    if (value->type == PMIX_STRING) {
        in.at = value->data.string ? value->data.string : "";
        size = strlen(in.at);
    } else if (value->type != PMIX_REGEX) {
        in.error = PMIX_ERR_BAD_PARAM;
    } else if (value->data.bo.bytes) {
        in.at = value->data.bo.bytes;
        size = value->data.bo.size;
    }
    in.end = in.at + size;
    if (skip(&in, "blob:", 5))
        fail(&in, PMIX_ERR_NOT_SUPPORTED);

    /* The Standard puts a NUL after the method's name. Real hosts do not. */
    bool raw = skip(&in, NOTATION_RAW, sizeof NOTATION_RAW - 1);
    if (raw || skip(&in, "pmix:", 5))
        skip(&in, "", 1);
    in.end = in.at + strnlen(in.at, (size_t)(in.end - in.at));
    in.folded = !raw && skip(&in, "pmix[", 5);
    if (in.folded && in.at < in.end && in.end[-1] == ']')
        in.end--;
    else if (in.folded)
        fail(&in, PMIX_ERR_BAD_PARAM);
    return in;
}

static inline bool read_number(struct notation *in, uint32_t limit, uint32_t *number)
{
    const char *at = in->at;
    uint64_t value = 0;

    for (; at < in->end && *at >= '0' && *at <= '9'; at++) {
        value = value * 10 + (uint64_t)(*at - '0');
        if (value >= limit)
            return fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    }
    if (at == in->at)
        return fail(in, PMIX_ERR_BAD_PARAM);
    in->at = at;
    *number = (uint32_t)value;
    return true;
}

static inline bool read_range(struct notation *in, uint32_t limit, uint32_t *first, uint32_t *last)
{
    if (!read_number(in, limit, first))
        return false;
    *last = *first;
    if (skip(in, "-", 1) && (!read_number(in, limit, last) || *last < *first))
        return fail(in, PMIX_ERR_BAD_PARAM);
    return in->at == in->end || skip(in, ",", 1) || *in->at == ';' || fail(in, PMIX_ERR_BAD_PARAM);
}

bool next_ranks(struct notation *in, uint32_t *first, uint32_t *last)
{
    return in->at < in->end && *in->at != ';' && read_range(in, LIMIT_RANKS, first, last);
}

bool next_node(struct notation *in)
{
    return skip(in, ";", 1);
}

static const char *find_or_end(const char *at, const char *end, char wanted)
{
    const char *found = memchr(at, wanted, (size_t)(end - at));

    return found ? found : end;
}

/* Expands PREFIX[WIDTH:RANGES]SUFFIX, given where its '[' is. */
static void unfold(struct notation *in, const char *open, struct buf *names, size_t *count)
{
    const char *close = find_or_end(open, in->end, ']');
    const char *end = find_or_end(close, in->end, ',');
    struct notation ranges = {.at = open + 1, .end = close};
    uint32_t width = 0, first = 0, last = 0;

    if (close == in->end || !read_number(&ranges, LIMIT_NODE_NAME, &width) ||
        !skip(&ranges, ":", 1))
        fail(&ranges, PMIX_ERR_BAD_PARAM);
    else if (open - in->at + end - close > LIMIT_NODE_NAME)
        fail(&ranges, PMIX_ERR_OUT_OF_RESOURCE);
    while (ranges.at < ranges.end && read_range(&ranges, UINT32_MAX, &first, &last)) {
        *count += (size_t)last - first + 1;
        if (*count > LIMIT_NODES)
            fail(&ranges, PMIX_ERR_OUT_OF_RESOURCE);
        for (uint32_t number = first; number <= last && ranges.error == PMIX_SUCCESS; number++) {
            if (!buf_printf(names, "%.*s%0*u%.*s%c", (int)(open - in->at), in->at, (int)width,
                            number, (int)(end - close - 1), close + 1, '\0'))
                fail(&ranges, PMIX_ERR_NOMEM);
        }
    }
    in->at = end;
    if (ranges.error != PMIX_SUCCESS)
        fail(in, ranges.error);
}

pmix_status_t read_names(struct notation in, struct buf *names)
{
    for (size_t count = 0; in.at < in.end; skip(&in, ",", 1)) {
        const char *end = find_or_end(in.at, in.end, ',');
        const char *open = in.folded ? find_or_end(in.at, end, '[') : end;

        if (open < end)
            unfold(&in, open, names, &count);
        else if (end == in.at)
            fail(&in, PMIX_ERR_BAD_PARAM);
        else if (++count > LIMIT_NODES || end - in.at > LIMIT_NODE_NAME)
            fail(&in, PMIX_ERR_OUT_OF_RESOURCE);
        else if (!buf_append(names, in.at, (size_t)(end - in.at)) || !buf_append(names, "", 1))
            fail(&in, PMIX_ERR_NOMEM);
        else
            in.at = end;
    }
    return in.error;
}

static char *digits_before(char *at, uint32_t number)
{
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    return at;
}

bool write_ranks(struct buf *out, uint32_t first, uint32_t last)
{
    char text[sizeof "4294967295-4294967295"] = "";
    char *at = digits_before(text + sizeof text - 1, last);

    if (first != last) {
        *--at = '-';
        at = digits_before(at, first);
    }
    if (!buf_append(out, at, (size_t)(text + sizeof text - at)))
        return false;
    out->size--;
    return true;
}
