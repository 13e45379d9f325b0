/* The head of whatever passes between nodes. */
#include "server/core/envelope.h"

void put_nested(struct writer *out, struct writer *nested)
{
    if (nested->error != PMIX_SUCCESS)
        writer_fail(out, nested->error);
    put_bytes(out, nested->buf.bytes, nested->buf.size);
    buf_free(&nested->buf);
}

struct reader get_nested(struct reader *in)
{
    size_t size;
    const char *bytes = get_bytes(in, &size);

    return reader_of(bytes, size);
}

void envelope_begin(struct writer *out, const struct envelope_format *format, uint64_t node)
{
    if (!format->sized)
        put_uint(out, format->version);
    put_uint(out, node);
}

void envelope_end(struct writer *out, const struct envelope_format *format)
{
    if (!format->sized)
        return;

    struct writer body = *out;
    *out = (struct writer){0};
    put_uint(out, format->version);
    put_nested(out, &body);
}

static bool is_known(const struct envelope_format *format, uint64_t version)
{
    return version == format->version || (version != 0 && version == format->earlier);
}

bool envelope_open(struct envelope *envelope, struct reader *in,
                   const struct envelope_format *format)
{
    uint64_t version = get_uint(in);

    *envelope = (struct envelope){.version = format->version, .body = in};
    if (in->error != PMIX_SUCCESS)
        return false;
    envelope->version = version;
    if (!is_known(format, version)) {
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
        return false;
    }
    if (format->sized) {
        envelope->sized_body = get_nested(in);
        envelope->body = &envelope->sized_body;
    }
    envelope->node = get_uint(envelope->body);
    if (envelope->body->error != PMIX_SUCCESS)
        reader_fail(in, envelope->body->error);
    return in->error == PMIX_SUCCESS;
}
