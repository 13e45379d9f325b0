/* Reads and writes the text of maps. Every number is checked against its limit as it is read, so no
 * range is expanded before it is known to be sane.
 *
 * People type maps, and paste them from files. Blanks may stand around any item. Between names
 * they separate, as a comma or a semicolon does. Between ranks they could stand for either of
 * those, and are refused. */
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

static bool refuse(struct notation *in, const char *cause)
{
    if (in->error == PMIX_SUCCESS)
        in->cause = cause;
    return fail(in, PMIX_ERR_BAD_PARAM);
}

/* The bytes of the white space, no-break space or byte order mark that is here, or 0. */
static inline size_t blank_size(const char *at, const char *end)
{
    if (at == end || (*at > ' ' && *at <= '~'))
        return 0;
    if (*at == ' ' || (*at >= '\t' && *at <= '\r'))
        return 1;
    if (end - at >= 2 && memcmp(at, "\xc2\xa0", 2) == 0)
        return 2;
    if (end - at >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0)
        return 3;
    return 0;
}

static inline void skip_blanks(struct notation *in)
{
    for (size_t size; (size = blank_size(in->at, in->end));)
        in->at += size;
}

struct notation notation_of(const pmix_value_t *value)
{
    struct notation in = {.at = ""};
    size_t size = 0;

    if (value->type == PMIX_STRING) {
        if (value->data.string)
            in.at = value->data.string;
        size = strlen(in.at);
    } else if (value->type != PMIX_REGEX) {
        in.error = PMIX_ERR_BAD_PARAM;
        in.cause = "is neither a string nor a PMIX_REGEX";
    } else if (value->data.bo.bytes) {
        in.at = value->data.bo.bytes;
        size = value->data.bo.size;
    }
    in.end = in.at + size;
    skip_blanks(&in);
    if (skip(&in, "blob:", 5))
        fail(&in, PMIX_ERR_NOT_SUPPORTED);

    /* The Standard puts a NUL after the method's name. Real hosts do not. */
    bool raw = skip(&in, NOTATION_RAW, sizeof NOTATION_RAW - 1);
    if (raw || skip(&in, "pmix:", 5))
        skip(&in, "", 1);
    in.end = in.at + strnlen(in.at, (size_t)(in.end - in.at));
    while (in.at < in.end && blank_size(in.end - 1, in.end))
        in.end--;
    in.folded = !raw && skip(&in, "pmix[", 5);
    if (in.folded && in.at < in.end && in.end[-1] == ']')
        in.end--;
    else if (in.folded)
        refuse(&in, "lacks its closing bracket");
    return in;
}

static inline bool read_number(struct notation *in, uint32_t limit, uint32_t *number)
{
    skip_blanks(in);

    const char *at = in->at;
    uint64_t value = 0;

    for (; at < in->end && *at >= '0' && *at <= '9'; at++) {
        value = value * 10 + (uint64_t)(*at - '0');
        if (value >= limit)
            return fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    }
    if (at == in->at)
        return refuse(in, "lacks a number, or has something else in its place");
    in->at = at;
    skip_blanks(in);
    *number = (uint32_t)value;
    return true;
}

static inline bool read_range(struct notation *in, uint32_t limit, uint32_t *first, uint32_t *last)
{
    if (!read_number(in, limit, first))
        return false;
    *last = *first;
    if (skip(in, "-", 1) && !read_number(in, limit, last))
        return false;
    if (*last < *first)
        return refuse(in, "has a range that runs backwards");
    if (in->at == in->end || skip(in, ",", 1) || *in->at == ';')
        return true;
    return refuse(in, "needs a ',' between ranks, and a ';' between nodes");
}

bool next_ranks(struct notation *in, uint32_t *first, uint32_t *last)
{
    skip_blanks(in);
    return in->at < in->end && *in->at != ';' && read_range(in, LIMIT_RANKS, first, last);
}

bool next_node(struct notation *in)
{
    return skip(in, ";", 1);
}

static const char *find_or_end(const char *at, const char *end, char wanted)
{
    const char *found = memchr(at, wanted, (size_t)(end - at));

    if (!found)
        return end;
    return found;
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
    if (ranges.error == PMIX_ERR_BAD_PARAM)
        refuse(in, "has a range that is not like n[2:8-10]");
    else if (ranges.error != PMIX_SUCCESS)
        fail(in, ranges.error);
}

static bool is_name_separator(char c)
{
    return c == ',' || c == ';';
}

static const char *end_of_name(const struct notation *in)
{
    const char *end = in->at;

    while (end < in->end && !is_name_separator(*end) && !blank_size(end, in->end))
        end++;
    return end;
}

/* NULL if the name is sound. */
static const char *fault_in_name(const char *at, const char *end)
{
    if (at == end)
        return "has an empty name";
    for (; at < end; at++) {
        if (*at == '[' && at + 1 < end && at[1] >= '0' && at[1] <= '9')
            return "has a range in brackets: list each node";
        if (*at == '"' || *at == '\'')
            return "has a quotation mark in a name";
        if ((unsigned char)*at < ' ')
            return "has a control character in a name";
    }
    return NULL;
}

static void read_name(struct notation *in, const char *end, struct buf *names, size_t *count)
{
    size_t size = (size_t)(end - in->at);

    if (size > 0 && end[-1] == '.')
        size--;

    const char *fault = fault_in_name(in->at, in->at + size);
    if (fault)
        refuse(in, fault);
    else if (++*count > LIMIT_NODES || size > LIMIT_NODE_NAME)
        fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    else if (!buf_append(names, in->at, size) || !buf_append(names, "", 1))
        fail(in, PMIX_ERR_NOMEM);
    else
        in->at = end;
}

void read_names(struct notation *in, struct buf *names)
{
    size_t count = 0;

    for (skip_blanks(in); in->at < in->end; skip_blanks(in)) {
        const char *end = end_of_name(in);
        const char *open = end;

        if (in->folded)
            open = find_or_end(in->at, end, '[');
        if (open < end)
            unfold(in, open, names, &count);
        else
            read_name(in, end, names, &count);
        skip_blanks(in);
        if (in->at < in->end && is_name_separator(*in->at))
            in->at++;
    }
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
