/* A message: a request, its reply (the same command and id), or a push (id 0). */
#ifndef WIRE_MSG_H
#define WIRE_MSG_H

#include "store/segment.h"
#include "types/types.h"
#include "wire/commands.h"

/* All zeros but for the command is an empty message. A call that sends one consumes it, sent or
 * not, and fails with the error of `out` if that has one. */
struct msg {
    enum command command;
    uint64_t id;
    pmix_status_t status; /* of a reply */
    char *reason;         /* of a refusal, for the user to read; from malloc, or NULL */
    struct writer out;    /* the fields */
    struct segment **segments;
    size_t segment_count;
    bool cannot_wait; /* not sent: its caller blocks the server's own thread */
};

static inline struct reader msg_reader(const struct msg *msg)
{
    return reader_of(msg->out.buf.bytes, msg->out.buf.size);
}

/* Moves the contents out, and leaves the message empty. */
static inline struct msg msg_take(struct msg *msg)
{
    struct msg taken = *msg;

    *msg = (struct msg){0};
    return taken;
}

/* Adds a reference. */
void msg_attach(struct msg *msg, struct segment *segment);
/* The attached sealed segment with that id, borrowed, or NULL. */
struct segment *msg_segment(const struct msg *msg, uint64_t id);
void msg_free(struct msg *msg);
/* The fields of CMD_HELLO. */
void put_hello(struct writer *out, enum role role, const pmix_proc_t *proc, struct infos infos);

/* PMIX_TIMEOUT in milliseconds, or 0 for none. */
uint64_t timeout_ms(struct infos directives);

const char *command_name(enum command command);

#endif
