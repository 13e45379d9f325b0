/* Any bytes as frames, to a server and to a client. How they are cut into reads makes no
 * difference, and what does arrive survives being sent on. */
#include "stream.h"

#include <string.h>

static bool same_bytes(const char *a, size_t a_size, const char *b, size_t b_size)
{
    return a_size == b_size && (a_size == 0 || memcmp(a, b, a_size) == 0);
}

static void require_same(const struct stream *left, const struct stream *right)
{
    REQUIRE(left->count == right->count);
    for (size_t i = 0; i < left->count; i++) {
        const struct msg *a = &left->messages[i], *b = &right->messages[i];

        REQUIRE(a->command == b->command && a->id == b->id && a->status == b->status);
        REQUIRE(a->reason && b->reason ? strcmp(a->reason, b->reason) == 0
                                       : a->reason == b->reason);
        REQUIRE(same_bytes(a->out.buf.bytes, a->out.buf.size, b->out.buf.bytes, b->out.buf.size));
        REQUIRE(a->segment_count == b->segment_count);
        for (size_t k = 0; k < a->segment_count; k++) {
            const struct segment *x = a->segments[k], *y = b->segments[k];

            REQUIRE(x->id == y->id && same_bytes(x->bytes, x->size, y->bytes, y->size));
        }
    }
}

/* Empties the messages of `from`. */
static void send_on(struct stream *from, struct stream *to)
{
    struct budget budget = {.limit = SIZE_MAX};
    struct conn receiver = {.frame_limit = UINT32_MAX, .takes_segments = true};
    struct conn sender = {connect_pair(&receiver), .budget = &budget};
    pmix_status_t status;

    for (size_t i = 0; i < from->count; i++) {
        from->messages[i].out.error = PMIX_SUCCESS; /* it has the status of a missing segment */
        REQUIRE(conn_queue(&sender, &from->messages[i]) == PMIX_SUCCESS);
    }
    do {
        status = conn_flush(&sender);
        stream_take(to, &receiver);
    } while (status == PMIX_ERR_WOULD_BLOCK);
    REQUIRE(status == PMIX_SUCCESS && sender.backlog == 0 && budget.used == 0);
    conn_free(&sender);
    conn_free(&receiver);
}

static void as_frames(const uint8_t *data, size_t size, bool to_client)
{
    struct conn conn = {.frame_limit = 1 << 20, .takes_segments = to_client};
    struct budget tight = {.limit = 4096};
    struct stream whole = {0}, cut = {0}, starved = {0}, resent = {0};

    stream_read(&whole, conn, data, size, LONGEST_WRITE);
    stream_read(&cut, conn, data, size, size / 13 % LONGEST_WRITE + 1);
    require_same(&whole, &cut);
    send_on(&cut, &resent);
    require_same(&whole, &resent);

    /* A frame that there is no room for does not disturb those after it. */
    conn.budget = &tight;
    stream_read(&starved, conn, data, size, LONGEST_WRITE);
    REQUIRE(tight.used == 0);
    for (size_t i = 0; i < starved.count && i < whole.count; i++)
        REQUIRE(starved.messages[i].id == whole.messages[i].id);

    stream_free(&whole);
    stream_free(&cut);
    stream_free(&starved);
    stream_free(&resent);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    as_frames(data, size, false);
    as_frames(data, size, true);
    return 0;
}
