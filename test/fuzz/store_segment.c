/* Any bytes as a segment: look-ups in one whose header passes stay within it. Two seeds are also
 * fixtures of test/unit/store_layout.c. */
#include "fuzz.h"
#include "store/kv.h"
#include "store_ask.h"

static bool within(const struct segment *segment, const char *bytes, size_t size)
{
    return bytes >= segment->bytes && bytes + size <= segment->bytes + segment->size;
}

static void ask_records(struct segment *segment)
{
    static const pmix_rank_t ranks[] = {0, 1, 64, PMIX_RANK_UNDEF};
    struct kv_stack stack = {.segments = {segment}, .depth = 1};

    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++) {
        struct kv_entry entry;
        struct kv_record record;

        if (kv_stack_find(&stack, ranks[i], "address", &entry))
            REQUIRE(within(segment, entry.value, entry.size) && strcmp(entry.key, "address") == 0);
        if (kv_stack_record(&stack, ranks[i], &record))
            REQUIRE(within(segment, record.bytes, record.size));
    }
}

/* As a server does with a job that another node sends. */
static void rebuild(const struct segment *theirs)
{
    struct job_source source = {"job", "here", .previous = theirs, .foreign = true};
    struct buf bytes = {0};

    if (is_small(theirs) && job_build(&source, &bytes) == PMIX_SUCCESS)
        REQUIRE(job_segment_valid(&(struct segment){.bytes = bytes.bytes, .size = bytes.size}));
    buf_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = malloc(size ? size : 1); /* aligned, and exact for AddressSanitizer */
    struct segment segment = {.bytes = (const char *)bytes, .size = size};

    REQUIRE(bytes);
    memcpy(bytes, data, size);
    if (kv_segment_valid(&segment))
        ask_records(&segment);
    if (job_segment_valid(&segment)) {
        ask_everything(&segment);
        rebuild(&segment);
    }
    free(bytes);
    return 0;
}
