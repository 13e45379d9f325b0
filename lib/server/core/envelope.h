/* What one server sends to others through the host is in an envelope: the version of its format,
 * the sender's random id, and then a body. Blobs, groups' contributions and group messages each
 * have a format of their own. docs/formats-wire.md has their bodies. */
#ifndef SERVER_CORE_ENVELOPE_H
#define SERVER_CORE_ENVELOPE_H

#include "types/types.h"

struct envelope_format {
    uint64_t version;
    uint64_t earlier; /* a version that is read too, or 0 */
    /* The id and the body are one string of bytes, to which a later release may add fields. */
    bool sized;
};

/* One that is being read. It must not be moved, since `body` may point into it. */
struct envelope {
    uint64_t version; /* the format's own, unless the envelope says otherwise */
    uint64_t node;
    struct reader *body;
    struct reader sized_body;
};

/* The body is written between these two. For a sized format, `out` must start out empty. */
void envelope_begin(struct writer *out, const struct envelope_format *format, uint64_t node);
void envelope_end(struct writer *out, const struct envelope_format *format);

/* Reads the next envelope's head. False if it is cut short or of an unknown version; `in` has
 * failed then. Unless the format is sized, its body is read from `in` itself. */
bool envelope_open(struct envelope *envelope, struct reader *in,
                   const struct envelope_format *format);

/* Writes what another writer holds as one string of bytes, and frees that writer's buffer. */
void put_nested(struct writer *out, struct writer *nested);
/* A reader of such a string, which borrows the bytes of `in`. */
struct reader get_nested(struct reader *in);

#endif
