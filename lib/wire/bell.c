#include "wire/bell.h"

#include "progress/progress.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Only the socket tells of the server's death, so this is also how late that may be seen. */
    LONGEST_SLEEP_MS = 50,
    FIRST_WORTHY_BARRIER = 2, /* many programs have just one, before they finalize */
    NO_JOBS = 0xc0,           /* msgpack's nil */
};

/* What a seat holds when it has no ticket. */
enum {
    BY_SOCKET = 0,
    SUCCEEDED = 1,
};

struct page {
    _Atomic uint32_t rings; /* the futex */
    _Alignas(64) _Atomic uint64_t seats[];
};

static struct page *page_of(const struct segment *segment)
{
    return (struct page *)segment->bytes;
}

static _Atomic uint64_t *seat_of(const struct bell *bell)
{
    return &page_of(bell->page)->seats[bell->seat];
}

static bool has_seat(const struct segment *page, size_t seat)
{
    return page->shared && page->size > sizeof(struct page) &&
           seat < (page->size - sizeof(struct page)) / sizeof(uint64_t);
}

static uint64_t ticket(const struct bell *bell, uint64_t id)
{
    return (uint64_t)1 << 63 | id << 32 | bell->messages;
}

struct segment *bell_page_create(size_t seats)
{
    return segment_share(sizeof(struct page) + seats * sizeof(uint64_t));
}

struct msg bell_offer(struct bell *bell, struct segment *page, size_t seat)
{
    struct msg push = {.command = CMD_BELL};

    bell->page = segment_ref(page);
    bell->seat = seat;
    put_uint(&push.out, seat);
    msg_attach(&push, page);
    return push;
}

static bool brings_nothing(const struct msg *reply)
{
    return reply->status == PMIX_SUCCESS && !reply->reason && !reply->segment_count &&
           reply->out.buf.size == 1 && (unsigned char)*reply->out.buf.bytes == NO_JOBS;
}

bool bell_answer(struct bell *bell, const struct msg *msg, bool *waits)
{
    bool said = false;

    *waits = false;
    if (bell->page && msg->command == CMD_FENCE) {
        uint64_t expected = ticket(bell, msg->id);
        uint64_t found = *seat_of(bell);

        said = found == expected && brings_nothing(msg);
        *waits =
            found >> 32 == expected >> 32 &&
            atomic_compare_exchange_strong(seat_of(bell), &found, said ? SUCCEEDED : BY_SOCKET);
        said &= *waits;
    }
    bell->messages += !said;
    return said;
}

void bell_ring(struct segment *page)
{
    page_of(page)->rings++;
    syscall(SYS_futex, &page_of(page)->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void bell_ask(struct bell *bell, struct msg *request)
{
    if (++bell->barriers == FIRST_WORTHY_BARRIER)
        put_bool(&request->out, true);
}

void bell_adopt(struct bell *bell, const struct msg *push)
{
    struct reader in = msg_reader(push);
    size_t seat = get_bounded(&in, SIZE_MAX);

    if (!bell->page && push->status == PMIX_SUCCESS && in.error == PMIX_SUCCESS &&
        push->segment_count == 1 && has_seat(push->segments[0], seat)) {
        bell->seat = seat;
        bell->page = segment_ref(push->segments[0]);
    }
}

bool bell_sit(struct bell *bell, uint64_t id)
{
    if (!bell->page || atomic_exchange(&bell->in_use, true))
        return false;
    *seat_of(bell) = ticket(bell, id);
    return true;
}

bool bell_await(struct bell *bell)
{
    _Atomic uint32_t *rings = &page_of(bell->page)->rings;
    uint64_t end = now_ms() + LONGEST_SLEEP_MS;

    for (uint64_t now; (now = now_ms()) < end;) {
        uint32_t heard = *rings;

        if (*seat_of(bell) <= SUCCEEDED)
            break;
        syscall(SYS_futex, rings, FUTEX_WAIT, heard,
                &(struct timespec){.tv_nsec = (long)(end - now) * 1000000}, NULL, 0);
    }
    bool succeeded = atomic_exchange(seat_of(bell), BY_SOCKET) == SUCCEEDED;
    bell->in_use = false;
    return succeeded;
}

void bell_free(struct bell *bell)
{
    segment_unref(atomic_exchange(&bell->page, NULL));
}
