/* Segments that each version of a format wrote. A client and its server may be of different
 * releases, so these must always open: never make the fixtures anew. */
#include "store/job_layout.h"
#include "store/kv.h"
#include "store_job.h"

static struct segment *fixture(const char *name)
{
    char path[sizeof SOURCE_DIR + 64], bytes[4096];

    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        cr_skip_test("the fixtures are little-endian");
    snprintf(path, sizeof path, "%s/test/fuzz/seeds/store_segment/%s", SOURCE_DIR, name);

    FILE *file = fopen(path, "rbe");
    cr_assert_not_null(file, "%s", path);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return segment_copy(1, bytes, size);
}

Test(store_layout, a_job_of_version_1)
{
    struct segment *job = fixture("job-1");

    cr_assert(job_segment_valid(job));
    cr_assert_not(kv_segment_valid(job));
    cr_assert_eq(job_size(job), 7);
    cr_assert_eq(job_this_node(job), 1);
    EXPECT(job, 3, PMIX_NSPACE, "s:job");
    EXPECT(job, ALL, PMIX_NODE_LIST, "s:a.lan,b.lan");
    EXPECT(job, ALL, PMIX_PROC_MAP_RAW, "s:0,2,4;1,3,5,6");
    EXPECT(job, 6, PMIX_LOCAL_RANK, "h:3");
    EXPECT(job, 6, PMIX_APP_RANK, "r:4");
    EXPECT(job, 6, PMIX_APP_ARGV, "s:air");
    EXPECT(job, 2, PMIX_PACKAGE_RANK, "h:8");
    EXPECT(job, 2, PMIX_CPUSET, "s:hwloc:0");
    EXPECT_WITH(job, ALL, PMIX_NODEID, "u:20", .hostname = "b");
    EXPECT_WITH(job, ALL, PMIX_AVAIL_PHYS_MEMORY, "u:64", .nodeid = ID(20));
    EXPECT_WITH(job, ALL, PMIX_UNIV_SIZE, "u:100", .session = ID(9));
    ((char *)job->bytes)[4]++;
    cr_assert_not(job_segment_valid(job), "a later version is not read on a guess");
    segment_unref(job);
}

/* Rebuilding it, or listing its peers, would walk every rank that it claims. */
Test(store_layout, a_node_may_not_claim_more_ranks_than_its_job_has)
{
    struct segment *job = fixture("job-1");

    cr_assert(job_segment_sound(job));
    ((struct job_node *)job_item(job, TABLE_NODES, 1))->size = 1000000;
    cr_assert_not(job_segment_sound(job));
    cr_assert_eq(job_node_size(job, 1), 0);
    ((struct job_header *)job->bytes)->placed = 1000000;
    cr_assert_not(job_segment_valid(job));
    segment_unref(job);
}

Test(store_layout, records_of_version_1)
{
    struct kv_stack stack = {.segments = {fixture("records-1")}, .depth = 1};
    struct kv_record record;
    struct kv_entry entry;

    cr_assert(kv_segment_valid(stack.segments[0]));
    cr_assert_not(job_segment_valid(stack.segments[0]));
    cr_assert(kv_stack_find(&stack, 64, "address", &entry));
    cr_assert_eq(entry.scope, PMIX_GLOBAL);
    cr_assert_str_eq(entry.value, "far");
    cr_assert(kv_stack_find(&stack, PMIX_RANK_UNDEF, "shared-memory", &entry));
    cr_assert_eq(entry.scope, PMIX_LOCAL);
    cr_assert_str_eq(entry.value, "path");
    cr_assert(kv_stack_record(&stack, 64, &record));
    cr_assert_eq(record.version, 5);
    cr_assert_not(kv_stack_find(&stack, 1, "address", &entry));
    ((char *)stack.segments[0]->bytes)[4] = 3;
    cr_assert_not(kv_segment_valid(stack.segments[0]), "a later version is not read on a guess");
    kv_stack_free(&stack);
}

Test(store_layout, an_amendment_of_version_2)
{
    struct kv_stack stack = {{fixture("records-1"), fixture("records-2")}, .depth = 2};
    struct kv_record records[KV_STACK_DEPTH];
    struct kv_entry entry;

    cr_assert(kv_segment_valid(stack.segments[1]) && kv_stack_is_amended(&stack));
    cr_assert(kv_stack_find(&stack, 64, "word", &entry));
    cr_assert_str_eq(entry.value, "new");
    cr_assert(kv_stack_find(&stack, 64, "address", &entry));
    cr_assert_str_eq(entry.value, "far");
    cr_assert_eq(kv_stack_records(&stack, 64, records), 2);
    cr_assert_eq(records[0].version, 6);
    kv_stack_free(&stack);
}
