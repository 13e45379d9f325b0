#include "raw_rank.h"

#include "openpmix/messages.h"
#include "openpmix/uri.h"
#include "support/check.h"
#include "wire/loopback.h"

#include <pmix.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

const struct openpmix_dialect raw_dialect = {OPENPMIX_RELEASE(5, 0, 8), .encoding = OPENPMIX_V41};

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    CHECK(value);
    return value;
}

pmix_proc_t raw_name(void)
{
    pmix_proc_t name;

    PMIx_Load_procid(&name, variable("PMIX_NAMESPACE"), (pmix_rank_t)atoi(variable("PMIX_RANK")));
    return name;
}

int raw_dial(void)
{
    struct openpmix_uri uri;

    CHECK_OK(openpmix_uri_parse(variable("PMIX_SERVER_URI41"), &uri));

    int fd = loopback_connect(uri.address, uri.port);
    CHECK(fd >= 0);
    return fd;
}

void raw_send(int fd, struct openpmix_writer *out)
{
    CHECK_OK(out->error);
    CHECK_EQ(send(fd, out->buf.bytes, out->buf.size, MSG_NOSIGNAL), out->buf.size);
    buf_free(&out->buf);
}

pmix_status_t raw_answer(int fd)
{
    char answer[OPENPMIX_ANSWER_SIZE] = "";
    pmix_status_t status;
    uint32_t index;

    for (size_t size = 0; !openpmix_answer_read(answer, size, &status, &index); size++)
        CHECK_EQ(recv(fd, answer + size, 1, 0), 1);
    return status;
}

void raw_send_hello(int fd, pmix_proc_t proc, uid_t uid)
{
    struct openpmix_writer hello = openpmix_writer_of(raw_dialect);

    openpmix_hello_write(&hello, &proc, uid, uid);
    raw_send(fd, &hello);
}

pmix_status_t raw_hello(int fd, pmix_proc_t proc, uid_t uid)
{
    raw_send_hello(fd, proc, uid);
    return raw_answer(fd);
}

int raw_greet(void)
{
    int fd = raw_dial();

    CHECK_OK(raw_hello(fd, raw_name(), getuid()));
    return fd;
}

void raw_send_frame(int fd, uint32_t tag, struct openpmix_writer *frame)
{
    openpmix_frame_finish(frame, 0, tag, UINT32_MAX);
    raw_send(fd, frame);
}

void raw_request(int fd, uint32_t tag, enum openpmix_command command, const union args *args)
{
    struct openpmix_writer frame = openpmix_frame_start(raw_dialect);
    pmix_proc_t name = raw_name();

    openpmix_put_request(&frame, openpmix_our_command(command), args, &name);
    raw_send_frame(fd, tag, &frame);
}

struct openpmix_reader raw_frame(int fd, uint32_t tag)
{
    char bytes[OPENPMIX_HEADER_SIZE];

    CHECK_EQ(recv(fd, bytes, sizeof bytes, MSG_WAITALL), sizeof bytes);

    struct openpmix_header header = openpmix_header_read(bytes);
    CHECK_EQ(header.tag, tag);

    char *body = keep(malloc(header.size));
    CHECK_EQ(recv(fd, body, header.size, MSG_WAITALL), header.size);
    return openpmix_reader_of(raw_dialect, body, header.size);
}

struct openpmix_reader raw_call(int fd, enum openpmix_command command, const union args *args)
{
    raw_request(fd, OPENPMIX_FIRST_TAG, command, args);

    struct openpmix_reader reply = raw_frame(fd, OPENPMIX_FIRST_TAG);
    if (command != OPENPMIX_JOB_DATA)
        CHECK_OK(openpmix_get_status(&reply));
    return reply;
}

void raw_await_close(int fd)
{
    char byte;

    CHECK(recv(fd, &byte, 1, 0) <= 0);
    close(fd);
}
