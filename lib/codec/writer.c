/* Writes msgpack scalars. A string keeps its NUL, so that a reader can use it where it lies. */
#include "codec/codec.h"

#include <msgpack.h>
#include <string.h>

void writer_fail(struct writer *out, pmix_status_t error)
{
    if (out->error == PMIX_SUCCESS)
        out->error = error;
}

void put_raw(struct writer *out, const void *encoded, size_t size)
{
    if (out->error == PMIX_SUCCESS && !buf_append(&out->buf, encoded, size))
        out->error = PMIX_ERR_NOMEM;
}

static int append(void *out, const char *bytes, size_t size)
{
    put_raw(out, bytes, size);
    return 0;
}

void put_uint(struct writer *out, uint64_t number)
{
    msgpack_pack_uint64(&(msgpack_packer){out, append}, number);
}

void put_int(struct writer *out, int64_t number)
{
    msgpack_pack_int64(&(msgpack_packer){out, append}, number);
}

void put_bool(struct writer *out, bool flag)
{
    msgpack_packer packer = {out, append};

    if (flag)
        msgpack_pack_true(&packer);
    else
        msgpack_pack_false(&packer);
}

void put_double(struct writer *out, double number)
{
    msgpack_pack_double(&(msgpack_packer){out, append}, number);
}

void put_str(struct writer *out, const char *text)
{
    msgpack_packer packer = {out, append};

    if (!text) {
        msgpack_pack_nil(&packer);
        return;
    }
    size_t size = strlen(text) + 1;
    if (size > UINT32_MAX)
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    msgpack_pack_str(&packer, size);
    put_raw(out, text, size);
}

void put_bytes_header(struct writer *out, size_t size)
{
    if (size > UINT32_MAX)
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    msgpack_pack_bin(&(msgpack_packer){out, append}, size);
}

void put_bytes(struct writer *out, const void *bytes, size_t size)
{
    put_bytes_header(out, size);
    put_raw(out, bytes, size);
}
