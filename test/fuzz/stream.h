/* Turns a fuzzer's input into messages, by way of a real socket and the library's own framing. */
#ifndef FUZZ_STREAM_H
#define FUZZ_STREAM_H

#include "fuzz.h"
#include "wire/conn.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_MESSAGES = 64,
    LONGEST_WRITE = 32768, /* fits in a socket's buffer */
};

struct stream {
    struct msg messages[MOST_MESSAGES];
    size_t count;
};

/* Returns the other end. */
static inline int connect_pair(struct conn *conn)
{
    int ends[2];

    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    conn->fd = ends[0];
    return ends[1];
}

/* Takes all that has come. False once the connection is of no more use. */
static inline bool stream_take(struct stream *stream, struct conn *conn)
{
    pmix_status_t status;

    while ((status = conn_fill(conn)) == PMIX_SUCCESS) {
        while (stream->count < MOST_MESSAGES &&
               (status = conn_next(conn, &stream->messages[stream->count])) == PMIX_SUCCESS)
            stream->count++;
        if (status != PMIX_ERR_WOULD_BLOCK)
            return false;
    }
    return status == PMIX_ERR_WOULD_BLOCK;
}

/* The bytes arrive `piece` at a time. */
static inline void stream_read(struct stream *stream, struct conn conn, const uint8_t *data,
                               size_t size, size_t piece)
{
    int sender = connect_pair(&conn);

    for (size_t at = 0; at < size; at += piece) {
        size_t length = size - at < piece ? size - at : piece;

        REQUIRE(write(sender, data + at, length) == (ssize_t)length);
        if (!stream_take(stream, &conn))
            break;
    }
    conn_free(&conn);
    close(sender);
}

static inline void stream_free(struct stream *stream)
{
    while (stream->count > 0)
        msg_free(&stream->messages[--stream->count]);
}

#endif
