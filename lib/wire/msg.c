#include "wire/msg.h"

#include <stdlib.h>

enum {
    GRACE_MS = 1500
};

void msg_attach(struct msg *msg, struct segment *segment)
{
    size_t count = msg->segment_count;

    if ((count & (count - 1)) == 0) { /* the array doubles at each power of two */
        struct segment **grown =
            reallocarray(msg->segments, count ? count * 2 : 1, sizeof(struct segment *));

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

    return seconds > 0 && seconds <= INT32_MAX ? (uint64_t)seconds * 1000 : 0;
}

uint64_t reply_deadline_ms(uint64_t timeout)
{
    return timeout ? timeout + GRACE_MS : 0;
}

void msg_put_directives(struct msg *msg, const pmix_info_t *info, size_t count)
{
    put_items(&msg->out, PMIX_INFO, info, count);
    if (info)
        msg->deadline_ms = reply_deadline_ms(timeout_ms((struct infos){info, count}));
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
