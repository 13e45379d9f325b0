/* The table of commands, and the native codec that walks it. */
#include "wire/describe.h"
#include "wire/native.h"

#include <criterion/criterion.h>
#include <pmix.h>
#include <string.h>

#define EXPECT_BYTES(msg, literal)                                                                 \
    cr_expect((msg).out.buf.size == sizeof(literal) - 1 &&                                         \
              memcmp((msg).out.buf.bytes, literal, sizeof(literal) - 1) == 0)

static const pmix_info_t flag = {"f", .value = {PMIX_BOOL, .data.flag = true}};

static void expect_text(const struct field_spec *fields, const void *message, const char *expected)
{
    struct buf line = {0};

    describe_fields(&line, fields, message);
    cr_expect_str_eq(line.bytes, expected);
    buf_free(&line);
}

Test(messages, a_get_has_the_bytes_of_protocol_1)
{
    struct msg msg = {.command = CMD_GET};
    union args args = {
        .get = {{(uint64_t[]){9, 7}, 2}, {"j", 3}, "k", GET_REFRESH, .timeout_ms = 5}};
    struct arena arena = {0};

    msg_put_args(&msg, &args);
    EXPECT_BYTES(msg, "\x02\x09\x07\xa2j\0\x03\xa2k\0\x02\x05");
    msg_get_args(&msg, &args, &arena, false);
    cr_assert_eq(arena.error, PMIX_SUCCESS);
    cr_expect_eq(args_cached(CMD_GET, &args).items[0], 7);
    expect_text(command_spec(CMD_GET)->request, &args, " proc=j:3 key=\"k\" flags=2 timeout_ms=5");
    arena_free(&arena);
    msg_free(&msg);
}

Test(messages, an_optional_field_is_left_out_when_it_is_false)
{
    struct msg msg = {.command = CMD_FENCE};
    union args args = {.collective = {.wants_futex = false}};

    msg_put_args(&msg, &args);
    EXPECT_BYTES(msg, "\0\0\0");
    msg.out.buf.size = 0;
    args.collective.wants_futex = true;
    msg_put_args(&msg, &args);
    EXPECT_BYTES(msg, "\0\0\0\xc3");
    msg_free(&msg);
}

Test(messages, a_reply_brings_only_the_segments_that_are_lacking)
{
    struct segment *held = segment_copy(1, "a", 1);
    struct segment *fresh = segment_copy(2, "b", 1);
    const struct job_ref jobs[] = {{"whole", .data = {1, held}}, {"j", {1, held}, 1, {{2, fresh}}}};
    pmix_value_t value = {PMIX_UINT8, .data.uint8 = 4};
    union results results = {.get = {{"m", 1}, {jobs, 2}, &value}};
    struct msg msg = {.command = CMD_GET};
    struct arena arena = {0};

    msg_put_results(&msg, &results, (struct segment_ids){(uint64_t[]){1}, 1});
    EXPECT_BYTES(msg, "\xa1\0\xa2m\0\x01\xa2j\0\x01\x01\x02\xc0\x0c\x04");
    msg_get_results(&msg, &results, &arena, false);
    cr_assert_eq(results.get.jobs.count, 1);
    cr_expect_null(results.get.jobs.items->data.segment);
    cr_expect_eq(results.get.jobs.items->stack[0].segment, fresh);
    expect_text(command_spec(CMD_GET)->reply, &results, " member=m:1 job=j value=PMIX_UINT8 4");
    arena_free(&arena);
    msg_free(&msg);
    segment_unref(held);
    segment_unref(fresh);
}

Test(messages, answers_run_to_the_end)
{
    const struct query_answer answers[] = {{1, PMIX_ERR_NOT_FOUND, .infos = {0}},
                                           {0, PMIX_SUCCESS, {&flag, 1}}};
    union results results = {.answers = {answers, 2}};
    struct msg msg = {.command = CMD_QUERY};
    struct arena arena = {0};

    msg_put_results(&msg, &results, (struct segment_ids){0});
    msg_get_results(&msg, &results, &arena, false);
    expect_text(command_spec(CMD_QUERY)->reply, &results,
                " query=1 status=PMIX_ERR_NOT_FOUND answers=[]"
                " query=0 status=PMIX_SUCCESS answers=[f=PMIX_BOOL true]");
    arena_free(&arena);
    msg_free(&msg);
}

Test(messages, a_number_that_its_member_cannot_hold_is_malformed)
{
    struct msg msg = {.command = CMD_ALLOCATE};
    struct arena arena = {0};
    union args args;

    put_uint(&msg.out, 256);
    put_uint(&msg.out, 0);
    msg_get_args(&msg, &args, &arena, false);
    cr_expect_eq(arena.error, PMIX_ERR_UNPACK_FAILURE);
    arena_free(&arena);
    msg_free(&msg);
}

Test(messages, kept_arguments_borrow_nothing)
{
    char key[] = "key";
    pmix_info_t info = flag;
    union args args = {.names = {(char *[]){key, NULL}, {&info, 1}}};
    struct arena arena = {0};

    args_keep(CMD_LOOKUP, &args, &arena);
    key[0] = info.key[0] = 'x';
    expect_text(command_spec(CMD_LOOKUP)->request, &args, " keys=key infos=[f=PMIX_BOOL true]");
    cr_expect_eq(args_directives(CMD_LOOKUP, &args), &args.names.infos);
    arena_free(&arena);
}

Test(messages, an_arena_keeps_to_its_budget)
{
    struct budget budget = {.limit = sizeof flag};
    struct arena arena = {.budget = &budget};
    union args args = {.plain = {{(pmix_info_t[]){flag, flag}, 2}}};

    args_keep(CMD_PUBLISH, &args, &arena);
    cr_expect_eq(arena.error, PMIX_ERR_OUT_OF_RESOURCE);
    cr_expect_eq(args.plain.infos.count, 0);
    arena_free(&arena);
}
