/* Segments, and the tables and stacks of what ranks put. */
#include "base/limits.h"
#include "store/kv.h"
#include "support/allocation.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGE = 1 << 20
};

static struct kv_entry entry_of(pmix_scope_t scope, const char *key, const char *text)
{
    return (struct kv_entry){scope, key, text, strlen(text) + 1};
}

static void put_text(struct writer *out, const char *key, const char *text)
{
    struct kv_entry entry = entry_of(PMIX_GLOBAL, key, text);

    put_entry(out, &entry);
}

/* Frees the writer's bytes. */
static void add_written(struct kv_stack *stack, pmix_rank_t rank, uint64_t version,
                        struct writer *out)
{
    struct kv_record record = {rank, version, out->buf.bytes, .size = out->buf.size};

    if (kv_stack_add(stack, &record, 1) != PMIX_SUCCESS)
        cr_assert_fail("cannot add rank %u", rank);
    buf_free(&out->buf);
}

static void add(struct kv_stack *stack, pmix_rank_t rank, uint64_t version, const char *key,
                const char *text)
{
    struct writer out = {0};

    put_text(&out, key, text);
    add_written(stack, rank, version, &out);
}

static const char *find(const struct kv_stack *stack, pmix_rank_t rank, const char *key)
{
    struct kv_entry entry;

    if (!kv_stack_find(stack, rank, key, &entry))
        return "(missing)";
    return entry.size ? entry.value : "(hidden)";
}

static size_t bytes_of(const struct kv_stack *stack)
{
    size_t size = 0;

    for (size_t i = 0; i < stack->depth; i++)
        size += stack->segments[i]->size;
    return size;
}

static struct buf pattern(size_t size)
{
    struct buf bytes = {0};

    for (size_t i = 0; i < size; i++)
        buf_append(&bytes, &(char){(char)(i % 251)}, 1);
    return bytes;
}

/* Writes in pieces both smaller and larger than the writer's own. */
static struct segment *in_pieces(const struct buf *bytes)
{
    struct segment_writer out = segment_start(bytes->size);

    for (size_t at = 0, size = 1; at < bytes->size; at += size) {
        size = size * 7 % 50021;
        size = size < bytes->size - at ? size : bytes->size - at;
        segment_write(&out, bytes->bytes + at, size);
    }
    return segment_finish(&out);
}

Test(segment, a_large_one_is_sealed_and_can_be_mapped)
{
    struct buf bytes = pattern(LARGE), few = pattern(100);
    struct segment *sealed = in_pieces(&bytes), *small = segment_seal(&few);

    cr_assert_eq(small->fd, -1);
    cr_assert_gt(small->id, sealed->id);
    cr_assert_eq(fcntl(sealed->fd, F_GETFD), FD_CLOEXEC);
    cr_assert_eq(pwrite(sealed->fd, "x", 1, 0), -1);
    cr_assert_null(segment_map(1, dup(sealed->fd), LARGE + 1));

    struct segment *mapped = segment_map(sealed->id, dup(sealed->fd), LARGE);
    segment_unref(sealed);
    segment_unref(segment_ref(mapped));
    cr_assert_arr_eq(mapped->bytes, bytes.bytes, LARGE);
    segment_unref(mapped);
    segment_unref(small);
    buf_free(&bytes);
}

Test(segment, leaves_a_closed_standard_descriptor_closed)
{
    struct buf bytes = pattern(LARGE);

    close(STDIN_FILENO);
    struct segment *sealed = segment_seal(&bytes);
    cr_assert_gt(sealed->fd, STDERR_FILENO);
    cr_assert_eq(fcntl(STDIN_FILENO, F_GETFD), -1);
    segment_unref(sealed);
}

Test(segment, a_file_that_could_change_is_not_mapped)
{
    int fd = memfd_create("open", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    cr_assert_eq(ftruncate(fd, LARGE), 0);
    cr_assert_null(segment_map(1, fd, LARGE));
    cr_assert_eq(fcntl(fd, F_GETFD), -1);
}

Test(segment, falls_back_to_the_heap_under_a_limit_on_files)
{
    struct buf bytes = pattern(LARGE);
    struct rlimit old;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &old);
    for (rlim_t limit = 0; limit < LARGE; limit += LARGE / 7) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, old.rlim_max});
        struct segment *segment = in_pieces(&bytes);
        setrlimit(RLIMIT_FSIZE, &old);
        cr_assert_eq(segment->fd, -1);
        cr_assert_eq(segment->size, LARGE);
        cr_assert_arr_eq(segment->bytes, bytes.bytes, LARGE);
        segment_unref(segment);
    }
    buf_free(&bytes);
}

Test(kv, scopes_decide_what_a_record_shows)
{
    struct kv_entry entries[] = {
        entry_of(PMIX_GLOBAL, "both", "old"),
        entry_of(PMIX_GLOBAL, "both", "new"),
        entry_of(PMIX_LOCAL, "near", "n"),
        entry_of(PMIX_REMOTE, "far", "f"),
    };
    struct kv_table table = {0};
    struct kv_stack stack = {0};
    struct writer out = {0};

    for (size_t i = 0; i < 4; i++)
        cr_assert_eq(kv_table_set(&table, &entries[i]), PMIX_SUCCESS);
    cr_assert_str_eq(kv_table_find(&table, "both")->value, "new");
    kv_table_write(&table, KV_OTHER_NODES, &out);
    add_written(&stack, 1, 1, &out);
    kv_table_write(&table, KV_THIS_NODE, &out);
    add_written(&stack, 0, 1, &out);
    cr_assert_str_eq(find(&stack, 0, "near"), "n");
    cr_assert_str_eq(find(&stack, 0, "far"), "(hidden)");
    cr_assert_str_eq(find(&stack, 1, "near"), "(missing)");
    cr_assert_str_eq(find(&stack, 1, "far"), "f");
    cr_assert_str_eq(find(&stack, PMIX_RANK_UNDEF, "far"), "f");
    kv_stack_free(&stack);
    kv_table_free(&table);
}

Test(kv, a_table_keeps_to_its_budget)
{
    static const char big[1000];
    struct budget budget = {.limit = 500};
    struct kv_table table = {.budget = &budget};
    struct kv_entry small = entry_of(PMIX_GLOBAL, "k", "v");

    for (int i = 0; i < 100; i++)
        cr_assert_eq(kv_table_set(&table, &small), PMIX_SUCCESS);
    cr_assert_eq(kv_table_set(&table, &(struct kv_entry){PMIX_GLOBAL, "k", big, sizeof big}),
                 PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_str_eq(kv_table_find(&table, "k")->value, "v");
    kv_table_free(&table);
    cr_assert_eq(budget.used, 0);
}

Test(kv, only_newer_records_count)
{
    struct kv_stack stack = {0};
    struct kv_record record;

    add(&stack, 3, 2, "k", "two");
    uint64_t id = stack.segments[0]->id;
    add(&stack, 3, 2, "k", "same");
    add(&stack, 3, 1, "k", "older");
    cr_assert_eq(stack.segments[stack.depth - 1]->id, id);
    cr_assert_str_eq(find(&stack, 3, "k"), "two");

    struct kv_record repeats[] = {{3, 4, .bytes = ""}, {3, 9, .bytes = ""}, {3, 5, .bytes = ""}};
    cr_assert_eq(kv_stack_add(&stack, repeats, 3), PMIX_SUCCESS);
    cr_assert(kv_stack_record(&stack, 3, &record));
    cr_assert_eq(record.version, 9);
    cr_assert_str_eq(find(&stack, PMIX_RANK_UNDEF, "k"), "(missing)");
    cr_assert_not(kv_stack_record(&stack, 4, &record));
    kv_stack_free(&stack);
}

Test(kv, a_rank_may_have_many_keys)
{
    struct kv_stack stack = {0};
    struct writer out = {0};
    char key[16];

    put_text(&out, "7", "replaced later");
    for (int i = 0; i < 50000; i++) {
        snprintf(key, sizeof key, "%d", i);
        put_text(&out, key, key);
    }
    add_written(&stack, 0, 1, &out);
    for (int i = 0; i < 50000; i++) {
        snprintf(key, sizeof key, "%d", i);
        if (strcmp(find(&stack, i % 2 ? 0 : PMIX_RANK_UNDEF, key), key) != 0)
            cr_assert_fail("key %s is lost", key);
    }
    cr_assert_str_eq(find(&stack, 0, "50000"), "(missing)");
    kv_stack_free(&stack);
}

Test(kv, records_added_singly_are_copied_a_logarithmic_number_of_times)
{
    enum {
        RANKS = 20000
    };
    struct kv_stack stack = {0};
    size_t written = 0, deepest = 0;
    char text[16];

    for (pmix_rank_t rank = 0; rank < RANKS; rank++) {
        snprintf(text, sizeof text, "%u", rank);
        add(&stack, rank * 64, 1, "k", text);
        written += stack.segments[stack.depth - 1]->size;
        deepest = stack.depth > deepest ? stack.depth : deepest;
    }
    for (pmix_rank_t rank = 0; rank < RANKS; rank++) {
        snprintf(text, sizeof text, "%u", rank);
        if (strcmp(find(&stack, rank * 64, "k"), text) != 0)
            cr_assert_fail("rank %u is lost", rank * 64);
    }
    cr_assert_leq(deepest, 15);
    cr_assert_leq(written, 20 * bytes_of(&stack));
    kv_stack_free(&stack);
}

Test(kv, replacing_records_keeps_the_stack_flat)
{
    enum {
        RANKS = 16
    };
    static char big[20000];
    struct kv_record records[RANKS];
    struct kv_stack stack = {0};
    struct writer out = {0};
    size_t most = 0;

    memset(big, 'x', sizeof big - 1);
    add(&stack, 0, 0, "k", big);
    put_text(&out, "k", "v");
    for (uint64_t round = 1; round <= 10000; round++) {
        for (pmix_rank_t rank = 0; rank < RANKS; rank++)
            records[rank] = (struct kv_record){rank, round, out.buf.bytes, .size = out.buf.size};
        if (kv_stack_add(&stack, records, RANKS) != PMIX_SUCCESS || stack.depth != 1)
            cr_assert_fail("round %d", (int)round);
        most = bytes_of(&stack) > most ? bytes_of(&stack) : most;
    }
    cr_assert_lt(most, 100 * RANKS);
    buf_free(&out.buf);
    kv_stack_free(&stack);
}

Test(kv, a_stack_agrees_with_a_plain_table)
{
    enum {
        RANKS = 200
    };
    static char texts[RANKS][400];
    struct kv_stack stack = {0};
    unsigned seed = 1;

    for (uint64_t version = 1; version < 3000; version++) {
        pmix_rank_t rank = (pmix_rank_t)rand_r(&seed) % RANKS;

        snprintf(texts[rank], sizeof texts[rank], "%*d", rand_r(&seed) % 390, (int)version);
        add(&stack, rank, version, "k", texts[rank]);
        for (rank = 0; rank < RANKS; rank++) {
            if (strcmp(find(&stack, rank, "k"), *texts[rank] ? texts[rank] : "(missing)") != 0)
                cr_assert_fail("rank %u differs at version %d", rank, (int)version);
        }
    }
    cr_assert_lt(bytes_of(&stack), 2 * sizeof texts);
    kv_stack_free(&stack);
}

Test(kv, an_error_leaves_the_stack_as_it_was)
{
    struct kv_stack stack = {0};
    struct writer out = {0};
    struct buf big = pattern(100000);

    add(&stack, 0, 1, "k", "kept");
    put_entry(&out, &(struct kv_entry){PMIX_GLOBAL, "k", big.bytes, big.size});

    struct kv_record records[] = {{0, 2, out.buf.bytes, .size = out.buf.size},
                                  {1, 1, out.buf.bytes, .size = 9}};
    cr_assert_eq(kv_stack_add(&stack, records, 2), PMIX_ERR_UNPACK_FAILURE);
    for (long n = 1;; n++) {
        cr_assert_str_eq(find(&stack, 0, "k"), "kept");
        fail_allocation(n);
        pmix_status_t status = kv_stack_add(&stack, records, 1);
        allocation_failed();
        if (status == PMIX_SUCCESS)
            break;
        cr_assert_eq(status, PMIX_ERR_NOMEM);
    }
    cr_assert_arr_eq(find(&stack, 0, "k"), big.bytes, big.size);
    kv_stack_free(&stack);
    buf_free(&out.buf);
    buf_free(&big);
}

/* Flipping these three bits of two words leaves the hash as it was, whatever its seed. */
static const char *colliding_key(unsigned number)
{
    static union {
        uint64_t words[17];
        char text[17 * sizeof(uint64_t)];
    } key;

    memset(key.words, 'a', sizeof key - sizeof(uint64_t));
    for (size_t pair = 0; pair < 8; pair++) {
        uint64_t flip = number >> pair & 1;

        key.words[2 * pair] ^= flip << 63;
        key.words[2 * pair + 1] ^= flip << 63 | flip << 31;
    }
    return key.text;
}

Test(kv, keys_that_are_made_to_collide_are_refused_before_they_cost_much)
{
    struct kv_table table = {0};
    struct kv_stack stack = {0};
    struct writer out = {0};

    for (unsigned i = 0; i <= LIMIT_COLLIDING_KEYS; i++) {
        struct kv_entry entry = entry_of(PMIX_GLOBAL, colliding_key(i), "value");

        cr_assert_eq(kv_table_set(&table, &entry),
                     i < LIMIT_COLLIDING_KEYS ? PMIX_SUCCESS : PMIX_ERR_NOMEM);
        put_entry(&out, &entry);
    }
    cr_assert_str_eq(kv_table_find(&table, colliding_key(7))->value, "value");
    cr_assert_eq(
        kv_stack_add(&stack, &(struct kv_record){0, 1, out.buf.bytes, .size = out.buf.size}, 1),
        PMIX_ERR_NOMEM);
    cr_assert_eq(stack.depth, 0);
    kv_table_free(&table);
    buf_free(&out.buf);
}

Test(store_kv, a_large_stack_can_stay_on_the_heap)
{
    struct kv_stack stack = {.on_heap = true};
    struct buf value = pattern(LARGE);
    struct writer out = {0};

    put_entry(&out, &(struct kv_entry){PMIX_GLOBAL, "large", value.bytes, value.size});
    put_text(&out, "small", "text");
    add_written(&stack, 0, 1, &out);
    cr_assert_eq(stack.segments[0]->fd, -1);
    cr_assert_str_eq(find(&stack, 0, "small"), "text");
    kv_stack_free(&stack);

    struct segment *kept = segment_keep(&value);
    cr_assert_eq(kept->fd, -1);
    cr_assert_eq(kept->size, LARGE);
    segment_unref(kept);
}

enum {
    AMENDING_RANKS = 3,
    AMENDED_KEYS = 40
};

/* A key's value is the round in which it was last put, and it is missing while that is 0. */
static void check_rounds(const struct kv_stack *stack, pmix_rank_t rank, const int rounds[])
{
    for (int i = 0; i < AMENDED_KEYS; i++) {
        char key[16], text[16] = "(missing)";

        snprintf(key, sizeof key, "key%d", i);
        if (rounds[i] > 0)
            snprintf(text, sizeof text, "%d", rounds[i]);
        if (strcmp(find(stack, rank, key), text) != 0)
            cr_assert_fail("%s of rank %u is %s, not %s", key, rank, find(stack, rank, key), text);
    }
}

Test(store_kv, amendments_keep_older_keys_and_whole_records_drop_them)
{
    int rounds[AMENDING_RANKS][AMENDED_KEYS] = {{0}};
    struct kv_record records[KV_STACK_DEPTH];
    struct kv_stack stack = {0};
    unsigned random = 1;
    int amended_rounds = 0;

    for (int round = 1; round <= 1000; round++) {
        pmix_rank_t rank = (pmix_rank_t)(rand_r(&random) % AMENDING_RANKS);
        int index = rand_r(&random) % AMENDED_KEYS;
        bool is_whole = kv_stack_records(&stack, rank, records) == 0 || rand_r(&random) % 50 == 0;
        struct writer out = {0};
        char key[16], text[16];

        snprintf(key, sizeof key, "key%d", index);
        snprintf(text, sizeof text, "%d", round);
        put_text(&out, key, text);

        struct kv_record record = {rank, (uint64_t)round, out.buf.bytes, .size = out.buf.size};
        if (is_whole) {
            memset(rounds[rank], 0, sizeof rounds[rank]);
            cr_assert_eq(kv_stack_add(&stack, &record, 1), PMIX_SUCCESS);
        } else {
            cr_assert_eq(kv_stack_amend(&stack, &record, 1), PMIX_SUCCESS);
        }
        buf_free(&out.buf);
        rounds[rank][index] = round;
        cr_assert_str_neq(find(&stack, PMIX_RANK_UNDEF, key), "(missing)");
        if (kv_stack_is_amended(&stack))
            amended_rounds++;
        if (round % 97 == 0) {
            cr_assert_eq(kv_stack_flatten(&stack), PMIX_SUCCESS);
            cr_assert(stack.depth == 1 && !kv_stack_is_amended(&stack));
        }
        for (rank = 0; rank < AMENDING_RANKS; rank++)
            check_rounds(&stack, rank, rounds[rank]);
    }
    cr_assert_gt(amended_rounds, 500);
    cr_assert_lt(bytes_of(&stack), 16 << 10);
    kv_stack_free(&stack);
}
