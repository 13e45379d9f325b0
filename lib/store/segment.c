/* A memfd is filled with write() and mapped privately: a host that forks during a writable mapping
 * would make sealing fail, and older kernels refuse a shared mapping of a sealed file. */
#include "store/segment.h"

#include "base/descriptor.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef F_SEAL_FUTURE_WRITE /* before glibc 2.30 */
#define F_SEAL_FUTURE_WRITE 0x0010
#endif

enum {
    SMALL_SEGMENT = 16 << 10,
    CHUNK = 128 << 10, /* of one write: few system calls, yet within the cache */
    READER_SEALS = F_SEAL_SHRINK | F_SEAL_WRITE,
};

enum mapping {
    MAPPING_SEALED,
    MAPPING_WATCHED, /* another process writes it */
    MAPPING_WRITABLE,
};

static uint64_t next_id(void)
{
    static _Atomic uint64_t origin, count;
    uint64_t unset = 0, random = 0;

    if (!atomic_load(&origin)) {
        if (getrandom(&random, sizeof random, GRND_NONBLOCK) < 0)
            random = hash_mix((uint64_t)time(NULL), (uintptr_t)&origin);
        atomic_compare_exchange_strong(&origin, &unset, random | 1);
    }
    /* The pid parts a forked child from its parent. */
    return (hash_mix(atomic_load(&origin), (uint64_t)getpid()) >> 1) + ++count;
}

static struct segment *segment_new(uint64_t id, const char *bytes, size_t size)
{
    struct segment *segment = malloc(sizeof *segment);

    if (segment)
        *segment = (struct segment){bytes, size, id, .fd = -1, .references = 1};
    return segment;
}

/* Empties `bytes`. */
static struct segment *on_heap(uint64_t id, struct buf *bytes)
{
    struct segment *segment = segment_new(id, bytes->bytes, bytes->size);

    if (!segment)
        buf_free(bytes);
    *bytes = (struct buf){0};
    return segment;
}

static int new_file(void)
{
    return descriptor_lift(memfd_create("uvpmix", MFD_CLOEXEC | MFD_ALLOW_SEALING));
}

static struct segment *in_file(uint64_t id, int fd, size_t size, enum mapping mapping)
{
    void *bytes;

    if (mapping == MAPPING_WRITABLE)
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    else if (mapping == MAPPING_WATCHED)
        bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    else
        bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;

    struct segment *segment = segment_new(id, bytes, size);
    if (!segment) {
        munmap(bytes, size);
        return NULL;
    }
    segment->mapped = true;
    segment->shared = mapping != MAPPING_SEALED;
    segment->read_only = mapping == MAPPING_WATCHED;
    return segment;
}

/* Gives up the memfd: what it holds comes back to the heap, ahead of what is pending. */
static void leave_file(struct segment_writer *out)
{
    struct buf all = {0};

    out->failed |= !buf_reserve(&all, out->size);
    while (!out->failed && all.size < out->written) {
        ssize_t got =
            pread(out->fd, all.bytes + all.size, out->written - all.size, (off_t)all.size);

        if (got > 0)
            all.size += (size_t)got;
        else
            out->failed = got == 0 || errno != EINTR;
    }
    out->failed = out->failed || !buf_append(&all, out->pending.bytes, out->pending.size);
    buf_free(&out->pending);
    out->pending = all;
    out->written = 0;
    close(out->fd);
    out->fd = -1;
}

static bool write_file(struct segment_writer *out, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(out->fd, bytes + done, size - done);

        if (wrote > 0)
            done += (size_t)wrote;
        else if (wrote == 0 || errno != EINTR)
            return false;
    }
    out->written += size;
    return true;
}

static void flush(struct segment_writer *out)
{
    if (out->fd < 0)
        return;
    if (write_file(out, out->pending.bytes, out->pending.size))
        out->pending.size = 0;
    else
        leave_file(out);
}

struct segment_writer segment_start_on_heap(size_t size)
{
    struct segment_writer out = {.size = size, .fd = -1};

    out.failed = !buf_reserve(&out.pending, size);
    return out;
}

struct segment_writer segment_start(size_t size)
{
    struct segment_writer out = {.size = size, .fd = -1};

    if (size > SMALL_SEGMENT)
        out.fd = new_file();
    if (out.fd < 0)
        return segment_start_on_heap(size);
    if (size > CHUNK)
        size = CHUNK;
    out.failed = !buf_reserve(&out.pending, size);
    return out;
}

void segment_write(struct segment_writer *out, const void *bytes, size_t size)
{
    if (out->failed)
        return;
    if (size > SMALL_SEGMENT || out->pending.size + size > CHUNK)
        flush(out);
    if (out->fd >= 0 && size > SMALL_SEGMENT) {
        if (write_file(out, bytes, size))
            return;
        leave_file(out);
    }
    out->failed = out->failed || !buf_append(&out->pending, bytes, size);
}

struct segment *segment_finish(struct segment_writer *out)
{
    struct segment *segment = NULL;

    flush(out);
    out->failed |= out->written + out->pending.size != out->size;
    if (out->fd >= 0 && !out->failed &&
        fcntl(out->fd, F_ADD_SEALS, READER_SEALS | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        segment = in_file(next_id(), out->fd, out->size, MAPPING_SEALED);
    if (segment)
        segment->fd = out->fd;
    else if (out->fd >= 0)
        leave_file(out);
    if (!segment && !out->failed)
        segment = segment_keep(&out->pending);
    buf_free(&out->pending);
    return segment;
}

struct segment *segment_keep(struct buf *bytes)
{
    return on_heap(next_id(), bytes);
}

struct segment *segment_seal(struct buf *bytes)
{
    if (bytes->size <= SMALL_SEGMENT)
        return segment_keep(bytes);

    struct segment_writer out = segment_start(bytes->size);
    segment_write(&out, bytes->bytes, bytes->size);
    buf_free(bytes);
    return segment_finish(&out);
}

struct segment *segment_copy(uint64_t id, const void *bytes, size_t size)
{
    struct buf copy = {0};

    if (!buf_append(&copy, bytes, size))
        return NULL;
    return on_heap(id, &copy);
}

/* Without the seals, the sender could change the bytes under us, or make a read raise SIGBUS. */
static struct segment *map_foreign(uint64_t id, int fd, size_t size, bool shared)
{
    struct segment *segment = NULL;
    struct stat file;
    int needed = shared ? F_SEAL_SHRINK : READER_SEALS;
    int seals = fcntl(fd, F_GET_SEALS);
    enum mapping mapping = MAPPING_SEALED;

    if (shared && seals & F_SEAL_FUTURE_WRITE)
        mapping = MAPPING_WATCHED;
    else if (shared)
        mapping = MAPPING_WRITABLE;
    if (seals >= 0 && (seals & needed) == needed && fstat(fd, &file) == 0 &&
        (uint64_t)file.st_size == size)
        segment = in_file(id, fd, size, mapping);
    close(fd);
    return segment;
}

struct segment *segment_map(uint64_t id, int fd, size_t size)
{
    return map_foreign(id, fd, size, false);
}

struct segment *segment_map_shared(uint64_t id, int fd, size_t size)
{
    return map_foreign(id, fd, size, true);
}

/* The seals come after our own mapping, which they leave writable. */
static struct segment *share_with_seals(size_t size, int seals)
{
    struct segment *segment = NULL;
    int fd = new_file();

    if (fd < 0)
        return NULL;
    if (fallocate(fd, 0, 0, (off_t)size) == 0)
        segment = in_file(next_id(), fd, size, MAPPING_WRITABLE);
    if (!segment) {
        close(fd);
        return NULL;
    }
    segment->fd = fd;
    if (fcntl(fd, F_ADD_SEALS, seals | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        segment_unref(segment);
        return NULL;
    }
    return segment;
}

struct segment *segment_share(size_t size)
{
    return share_with_seals(size, 0);
}

struct segment *segment_broadcast(size_t size)
{
    return share_with_seals(size, F_SEAL_FUTURE_WRITE);
}

struct segment *segment_ref(struct segment *segment)
{
    if (segment)
        atomic_fetch_add_explicit(&segment->references, 1, memory_order_relaxed);
    return segment;
}

void segment_unref(struct segment *segment)
{
    if (!segment || atomic_fetch_sub(&segment->references, 1) > 1)
        return;
    if (segment->mapped)
        munmap((void *)segment->bytes, segment->size);
    else
        free((void *)segment->bytes);
    if (segment->fd >= 0)
        close(segment->fd);
    free(segment);
}
