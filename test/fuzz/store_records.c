/* Records from a peer, each after three bytes: its rank, its version and its size. A stack takes a
 * record whole or not at all, and finds every key of one that it took. */
#include "fuzz.h"
#include "store/kv.h"

#include <string.h>

static void check_record(const struct kv_stack *stack, pmix_rank_t rank)
{
    struct kv_record record;
    if (!kv_stack_record(stack, rank, &record))
        return;

    struct reader in = reader_of(record.bytes, record.size);
    for (struct kv_entry entry, found; get_entry(&in, &entry);) {
        REQUIRE(kv_stack_find(stack, rank, entry.key, &found));
        REQUIRE(strcmp(found.key, entry.key) == 0 && found.key >= entry.key);
    }
    REQUIRE(in.error == PMIX_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kv_stack stack = {0};

    for (size_t at = 0; at + 3 <= size && data[at + 2] <= size - at - 3; at += 3 + data[at + 2]) {
        struct kv_record record = {data[at], data[at + 1], (const char *)data + at + 3,
                                   .size = data[at + 2]};
        struct kv_record kept;
        pmix_status_t status = kv_stack_add(&stack, &record, 1);

        REQUIRE(status == PMIX_SUCCESS || status == PMIX_ERR_UNPACK_FAILURE);
        if (status == PMIX_SUCCESS)
            REQUIRE(kv_stack_record(&stack, record.rank, &kept) && kept.version >= record.version);
    }
    for (size_t i = 0; i < stack.depth; i++)
        REQUIRE(kv_segment_valid(stack.segments[i]));
    for (pmix_rank_t rank = 0; rank <= UINT8_MAX; rank++)
        check_record(&stack, rank);
    kv_stack_free(&stack);
    return 0;
}
