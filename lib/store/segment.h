/* A segment is bytes that never change, counted by reference from any thread. A large one lives in
 * a sealed memfd, so that a node holds it once. A small one is cheaper to copy than to map. */
#ifndef STORE_SEGMENT_H
#define STORE_SEGMENT_H

#include "base/buf.h"

#include <stdatomic.h>
#include <stdint.h>

struct segment {
    const char *bytes; /* aligned for uint64_t */
    size_t size;
    uint64_t id; /* rises with each segment that a process seals; two servers' ids do not meet */
    int fd;      /* the sealed memfd, if this process made one; otherwise -1 */
    bool mapped;
    bool shared;    /* the exception: its bytes change */
    bool read_only; /* a shared one that only its maker can change */
    atomic_uint references;
};

/* Empties `bytes`, whatever the result. Keeps them on the heap if they are few, or if no memfd can
 * be made. Call it with SIGXFSZ blocked. NULL if memory is short. */
struct segment *segment_seal(struct buf *bytes);
/* The same, but always on the heap: it holds no descriptor, and raises no signal. */
struct segment *segment_keep(struct buf *bytes);

/* Makes a segment whose size is known beforehand, without ever holding its bytes twice. */
struct segment_writer {
    struct buf pending;
    size_t size, written;
    int fd;
    bool failed;
};

/* These keep an error for segment_finish, which must follow, and is otherwise as segment_seal. */
struct segment_writer segment_start(size_t size);
struct segment_writer segment_start_on_heap(size_t size);
void segment_write(struct segment_writer *out, const void *bytes, size_t size);
struct segment *segment_finish(struct segment_writer *out);

/* A copy on the heap. */
struct segment *segment_copy(uint64_t id, const void *bytes, size_t size);
/* Maps a memfd from another process, after checking its seals and size. Always closes `fd`. */
struct segment *segment_map(uint64_t id, int fd, size_t size);

/* Zeros that stay writable, for this process and for those that it is sent to. Call it with SIGXFSZ
 * blocked. NULL if the system cannot make it. */
struct segment *segment_share(size_t size);
/* The same, but the others can only read it. That takes Linux 5.1. */
struct segment *segment_broadcast(size_t size);
/* Maps either kind, as segment_map does. */
struct segment *segment_map_shared(uint64_t id, int fd, size_t size);

/* Both take NULL. */
struct segment *segment_ref(struct segment *segment);
void segment_unref(struct segment *segment);

#endif
