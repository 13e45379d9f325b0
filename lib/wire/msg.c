/* A message's segments, and its end. */
#include "wire/msg.h"

#include <stdlib.h>

void msg_attach(struct msg *msg, struct segment *segment)
{
    size_t count = msg->segment_count;
    bool is_full = (count & (count - 1)) == 0; /* the array doubles at each power of two */

    if (is_full) {
        size_t capacity = 1;

        if (count > 0)
            capacity = 2 * count;

        struct segment **grown = reallocarray(msg->segments, capacity, sizeof(struct segment *));
        if (!grown) {
            writer_fail(&msg->out, PMIX_ERR_NOMEM);
            return;
        }
        msg->segments = grown;
    }
    msg->segments[msg->segment_count++] = segment_ref(segment);
}

struct segment *msg_segment(const struct msg *msg, uint64_t id)
{
    for (size_t i = 0; i < msg->segment_count; i++) {
        if (msg->segments[i]->id == id && !msg->segments[i]->shared)
            return msg->segments[i];
    }
    return NULL;
}

uint64_t timeout_ms(struct infos directives)
{
    int64_t seconds = infos_integer(directives, PMIX_TIMEOUT, 0);

    if (seconds <= 0 || seconds > INT32_MAX)
        return 0;
    return (uint64_t)seconds * 1000;
}

void msg_free(struct msg *msg)
{
    for (size_t i = 0; i < msg->segment_count; i++)
        segment_unref(msg->segments[i]);
    free(msg->segments);
    free(msg->reason);
    buf_free(&msg->out.buf);
    *msg = (struct msg){0};
}

void put_hello(struct writer *out, enum role role, const pmix_proc_t *proc, struct infos infos)
{
    put_str(out, PROTOCOL_MAGIC);
    put_uint(out, PROTOCOL_VERSION);
    put_uint(out, PROTOCOL_OLDEST);
    put_str(out, UVPMIX_VERSION);
    put_uint(out, role);
    put_str(out, proc->nspace);
    put_uint(out, proc->rank);
    put_items(out, PMIX_INFO, infos.items, infos.count);
}
