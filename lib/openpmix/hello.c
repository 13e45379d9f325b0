/* A hello's header and credential are in the machine's byte order, and its other numbers
 * big-endian at full width, as in v3. Its strings end in a NUL and have no length. */
#include "openpmix/hello.h"

#include "openpmix/scalars.h"

#include <endian.h>
#include <string.h>

#define SECURITY_MODE "native"
#define STORE "hash" /* the only one that needs no shared memory of theirs */

enum {
    KIND_RANK = 0 /* the others are tools, launchers and singletons */
};

static const struct openpmix_dialect fixed_width = {.encoding = OPENPMIX_V3};

bool openpmix_hello_size(const char header[OPENPMIX_HEADER_SIZE], size_t *size)
{
    uint32_t words[4];

    memcpy(words, header, sizeof words);
    *size = words[2];
    return words[0] == UINT32_MAX && words[1] == UINT32_MAX && words[3] == 0 &&
           words[2] <= OPENPMIX_LARGEST_HELLO;
}

static pmix_status_t refuse(struct openpmix_hello *hello, pmix_status_t status, const char *cause)
{
    hello->refusal = cause;
    return status;
}

pmix_status_t openpmix_hello_read(const char *bytes, size_t size, struct openpmix_hello *hello)
{
    struct openpmix_reader in = openpmix_reader_of(fixed_width, bytes, size);

    *hello = (struct openpmix_hello){.release = ""};
    openpmix_read_word(&in); /* the security mode */
    openpmix_read_raw(&in, openpmix_read_uint(&in, sizeof(uint32_t)));
    if (openpmix_read_uint(&in, 1) != KIND_RANK)
        return refuse(hello, PMIX_ERR_NOT_SUPPORTED, "it is a tool");

    const char *nspace = openpmix_read_word(&in);
    hello->proc.rank = (pmix_rank_t)openpmix_read_uint(&in, sizeof(uint32_t));
    hello->release = openpmix_read_word(&in);
    hello->dialect.release = openpmix_release_parse(hello->release);
    if (!nspace_valid(nspace) || hello->dialect.release == 0)
        return refuse(hello, PMIX_ERR_UNPACK_FAILURE, "its hello is malformed");
    memcpy(hello->proc.nspace, nspace, strlen(nspace) + 1);
    if (hello->dialect.release < OPENPMIX_RELEASE(3, 0, 0))
        return refuse(hello, PMIX_ERR_NOT_SUPPORTED, "its release is too old");

    const char *encoding = openpmix_read_word(&in);
    uint64_t buffers = openpmix_read_uint(&in, 1);
    const char *store = openpmix_read_word(&in);
    if (in.error != PMIX_SUCCESS || (buffers != OPENPMIX_PLAIN && buffers != OPENPMIX_DESCRIBED))
        return refuse(hello, PMIX_ERR_UNPACK_FAILURE, "its hello is malformed");
    hello->dialect.described = buffers == OPENPMIX_DESCRIBED;
    if (!openpmix_encoding_parse(encoding, &hello->dialect.encoding))
        return refuse(hello, PMIX_ERR_NOT_SUPPORTED,
                      "it asks for an unknown encoding: unset PMIX_MCA_bfrops");
    if (strcmp(store, STORE) != 0)
        return refuse(hello, PMIX_ERR_NOT_SUPPORTED,
                      "it asks for a shared-memory store: set PMIX_MCA_gds=hash");
    return PMIX_SUCCESS;
}

static void write_word(struct openpmix_writer *out, const char *word)
{
    openpmix_put_raw(out, word, strlen(word) + 1);
}

void openpmix_hello_write(struct openpmix_writer *out, const pmix_proc_t *proc, uid_t uid,
                          gid_t gid)
{
    struct openpmix_writer body = openpmix_writer_of(fixed_width);
    uint32_t credential[] = {uid, gid};

    write_word(&body, SECURITY_MODE);
    openpmix_write_uint(&body, sizeof credential, sizeof(uint32_t));
    openpmix_put_raw(&body, credential, sizeof credential);
    openpmix_write_uint(&body, KIND_RANK, 1);
    write_word(&body, proc->nspace);
    openpmix_write_uint(&body, proc->rank, sizeof(uint32_t));
    write_word(&body, OPENPMIX_OUR_RELEASE);
    write_word(&body, openpmix_encoding_name(out->dialect.encoding));
    openpmix_write_uint(&body, out->dialect.described ? OPENPMIX_DESCRIBED : OPENPMIX_PLAIN, 1);
    write_word(&body, STORE);

    uint32_t header[] = {UINT32_MAX, UINT32_MAX, (uint32_t)body.buf.size, 0};
    openpmix_writer_fail(out, body.error);
    openpmix_put_raw(out, header, sizeof header);
    openpmix_put_raw(out, body.buf.bytes, body.buf.size);
    buf_free(&body.buf);
}

size_t openpmix_answer_write(char bytes[OPENPMIX_ANSWER_SIZE], pmix_status_t status, uint32_t index)
{
    uint32_t words[] = {htobe32((uint32_t)status), htobe32(index)};

    memcpy(bytes, words, sizeof words);
    return status == PMIX_SUCCESS ? OPENPMIX_ANSWER_SIZE : OPENPMIX_ANSWER_WORD;
}

bool openpmix_answer_read(const char *bytes, size_t size, pmix_status_t *status, uint32_t *index)
{
    struct openpmix_reader in = openpmix_reader_of(fixed_width, bytes, size);

    *status = (pmix_status_t)openpmix_read_int(&in, OPENPMIX_ANSWER_WORD);
    *index = 0;
    if (*status == PMIX_SUCCESS)
        *index = (uint32_t)openpmix_read_uint(&in, OPENPMIX_ANSWER_WORD);
    return in.error == PMIX_SUCCESS;
}
