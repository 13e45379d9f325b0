#include "wire/bell.h"

#include "wire/futex_page.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NO_JOBS = 0xc0, /* msgpack's nil */
};

static _Atomic uint64_t *seat_of(const struct bell *bell)
{
    return &futex_page_of(bell->page)->slots[bell->seat];
}

struct segment *bell_page_create(size_t seats)
{
    return segment_share(sizeof(struct futex_page) + seats * sizeof(uint64_t));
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
        uint64_t expected = futex_ticket(msg->id, bell->messages);
        uint64_t found = *seat_of(bell);

        said = found == expected && brings_nothing(msg);
        *waits = found >> 32 == expected >> 32 &&
                 atomic_compare_exchange_strong(seat_of(bell), &found,
                                                said ? SLOT_SUCCEEDED : SLOT_BY_SOCKET);
        said &= *waits;
    }
    bell->messages += !said;
    return said;
}

void bell_ring(struct segment *page)
{
    futex_page_of(page)->wake_ups++;
    syscall(SYS_futex, &futex_page_of(page)->wake_ups, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void bell_free(struct bell *bell)
{
    segment_unref(atomic_exchange(&bell->page, NULL));
}
