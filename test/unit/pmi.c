/* The PMI-1 and PMI-2 engines, driven with the bytes that real clients send, and with worse. */
#include "pmi/pmi.h"
#include "base/limits.h"
#include "base/list.h"
#include "pmi/mapping.h"
#include "support/allocation.h"

#include <criterion/criterion.h>
#include <stdio.h>

static struct pmi_engine engine;
static struct pmi_request *request;
static struct buf out;

static void clean_up(void)
{
    pmi_request_free(request);
    request = NULL;
    pmi_engine_free(&engine);
    buf_free(&out);
}

TestSuite(pmi, .fini = clean_up);

static struct pmi_request *feed(const char *bytes)
{
    pmi_request_free(request);
    pmi_feed(&engine, bytes, strlen(bytes));
    return request = pmi_next(&engine);
}

/* Sends a PMI-1 message as it is, and a PMI-2 body after its length. */
static struct pmi_request *say(const char *text)
{
    char header[24];

    if (engine.version == 2) {
        snprintf(header, sizeof header, "%-6zu", strlen(text));
        pmi_feed(&engine, header, strlen(header));
    }
    return feed(text);
}

static void say_well(const char *text, enum pmi_op op)
{
    cr_assert(say(text), "%s: %s", text, engine.problem);
    cr_assert_str_empty(request->problem, "%s: %s", text, request->problem);
    cr_assert_eq(request->op, op, "%s", text);
}

static const char *answer(struct pmi_reply reply)
{
    out.size = 0;
    cr_assert(pmi_write_reply(request, &reply, &out));
    cr_assert(buf_append(&out, "", 1));
    return out.bytes;
}

static void open_version(int version)
{
    clean_up();
    if (version)
        say_well(version == 1 ? "cmd=init pmi_version=1 pmi_subversion=1\n"
                              : "cmd=init pmi_version=2 pmi_subversion=0\n",
                 PMI_INIT);
}

Test(pmi, initack_may_come_first)
{
    say_well("cmd=initack pmiid=2\n", PMI_INITACK);
    cr_assert_str_eq(answer((struct pmi_reply){.rank = 2, .size = 3}),
                     "cmd=initack\ncmd=set size=3\ncmd=set rank=2\ncmd=set debug=0\n");
    cr_assert_eq(engine.version, 0);
}

Test(pmi, init_picks_the_protocol)
{
    open_version(1);
    cr_assert_str_eq(answer((struct pmi_reply){0}),
                     "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1\n");
    say_well("cmd=init pmi_version=2 pmi_subversion=0\n", PMI_INIT);
    cr_assert_str_eq(answer((struct pmi_reply){0}),
                     "cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0\n");
    say_well("cmd=finalize;", PMI_FINALIZE);
    cr_assert_str_eq(answer((struct pmi_reply){0}), "27    cmd=finalize-response;rc=0;");
    cr_assert(say("cmd=init pmi_version=3 pmi_subversion=0\n"));
    cr_assert_str_eq(answer((struct pmi_reply){0}),
                     "cmd=response_to_init rc=1 msg=only_versions_1_and_2_are_served\n");
    cr_assert_eq(engine.version, 0);
}

Test(pmi, every_command_has_its_reply)
{
    static const struct {
        int version;
        enum pmi_op op;
        const char *request, *reply;
    } cases[] = {
        {1, PMI_MAXES, "cmd=get_maxes\n",
         "cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024\n"},
        {1, PMI_APPNUM, "cmd=get_appnum\n", "cmd=appnum rc=0 appnum=2\n"},
        {1, PMI_JOB_ID, "cmd=get_my_kvsname\n", "cmd=my_kvsname rc=0 kvsname=v\n"},
        {1, PMI_UNIVERSE, "cmd=get_universe_size\n", "cmd=universe_size rc=0 size=8\n"},
        {1, PMI_PUT, "cmd=put kvsname=j key=k value=v\n", "cmd=put_result rc=0\n"},
        {1, PMI_GET, "cmd=get kvsname=j key=k\n", "cmd=get_result rc=0 value=v\n"},
        {1, PMI_FENCE, "cmd=barrier_in\n", "cmd=barrier_out rc=0\n"},
        {1, PMI_PUBLISH, "cmd=publish_name service=s port=p\n", "cmd=publish_result rc=0\n"},
        {1, PMI_LOOKUP, "cmd=lookup_name service=s\n", "cmd=lookup_result rc=0 port=v\n"},
        {1, PMI_UNPUBLISH, "cmd=unpublish_name service=s\n", "cmd=unpublish_result rc=0\n"},
        {1, PMI_ABORT, "cmd=abort exitcode=7\n", ""},
        {1, PMI_FINALIZE, "cmd=finalize\n", "cmd=finalize_ack rc=0\n"},
        {2, PMI_FULLINIT, "cmd=fullinit;pmijobid=j;pmirank=0;threaded=FALSE;",
         "97    cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=5;size=8;appnum=2;"
         "spawner-jobid=v;"},
        {2, PMI_JOB_ID, "cmd=job-getid;", "36    cmd=job-getid-response;rc=0;jobid=v;"},
        {2, PMI_CONNECT, "cmd=job-connect;jobid=j;",
         "44    cmd=job-connect-response;rc=0;kvscopy=FALSE;"},
        {2, PMI_DISCONNECT, "cmd=job-disconnect;jobid=j;",
         "33    cmd=job-disconnect-response;rc=0;"},
        {2, PMI_RING, "cmd=ring;ring-count=1;ring-left=a;ring-right=b;",
         "61    cmd=ring-response;rc=0;ring-count=5;ring-left=v;ring-right=r;"},
        {2, PMI_PUT, "cmd=kvs-put;key=k;value=;", "26    cmd=kvs-put-response;rc=0;"},
        {2, PMI_FENCE, "cmd=kvs-fence;thrid=0x1;", "38    cmd=kvs-fence-response;thrid=0x1;rc=0;"},
        {2, PMI_GET, "cmd=kvs-get;jobid=;srcid=-1;key=k;",
         "45    cmd=kvs-get-response;rc=0;found=TRUE;value=v;"},
        {2, PMI_PUT_NODE, "cmd=info-putnodeattr;key=k;value=v;",
         "35    cmd=info-putnodeattr-response;rc=0;"},
        {2, PMI_GET_NODE, "cmd=info-getnodeattr;key=k;wait=TRUE;",
         "54    cmd=info-getnodeattr-response;rc=0;found=TRUE;value=v;"},
        {2, PMI_GET_JOB, "cmd=info-getjobattr;key=k;",
         "53    cmd=info-getjobattr-response;rc=0;found=TRUE;value=v;"},
        {2, PMI_PUBLISH, "cmd=name-publish;name=n;port=p;infokeycount=0;",
         "31    cmd=name-publish-response;rc=0;"},
        {2, PMI_LOOKUP, "cmd=name-lookup;name=n;infokeycount=0;",
         "45    cmd=name-lookup-response;rc=0;value=v;port=v;"},
        {2, PMI_UNPUBLISH, "cmd=name-unpublish;name=n;infokeycount=0;",
         "33    cmd=name-unpublish-response;rc=0;"},
        {2, PMI_SPAWN, "cmd=spawn;ncmds=1;preputcount=0;subcmd=a;maxprocs=1;argc=0;",
         "32    cmd=spawn-response;rc=0;jobid=v;"},
        {2, PMI_ABORT, "cmd=abort;isworld=TRUE;msg=;", ""},
    };
    struct pmi_reply reply = {.value = "v", .right = "r", .rank = 5, .size = 8, .appnum = 2};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_version(cases[i].version);
        say_well(cases[i].request, cases[i].op);
        cr_expect_str_eq(answer(reply), cases[i].reply);
    }
}

Test(pmi, a_missing_key_is_an_error_only_in_pmi1)
{
    open_version(1);
    say_well("cmd=get kvsname=j key=k\n", PMI_GET);
    cr_assert_str_eq(answer((struct pmi_reply){0}), "cmd=get_result rc=1 msg=key_not_found\n");
    open_version(2);
    say_well("cmd=kvs-get;jobid=;key=k;", PMI_GET);
    cr_assert_null(request->job);
    cr_assert_str_eq(answer((struct pmi_reply){0}), "38    cmd=kvs-get-response;rc=0;found=FALSE;");
}

Test(pmi, pmi1_texts_run_on_to_the_next_field)
{
    open_version(1);
    say_well("cmd=put  kvsname=j later=1  key=k value=a=b; #$[/ key=x value=y \r\n", PMI_PUT);
    cr_assert_str_eq(request->job, "j");
    cr_assert_str_eq(request->key, "k");
    cr_assert_str_eq(request->value, "a=b; #$[/ key=x value=y");
    say_well("cmd=publish_name service=my sea=level  port=tag#0$\n", PMI_PUBLISH);
    cr_assert_str_eq(request->key, "my sea=level ");
    cr_assert_str_eq(request->value, "tag#0$");
    say_well("cmd=abort exitcode=-3 message=it went wrong\n", PMI_ABORT);
    cr_assert(request->flag);
    cr_assert_eq(request->number, -3);
    cr_assert_str_eq(request->value, "it went wrong");
}

Test(pmi, no_value_breaks_out_of_a_pmi1_field)
{
    static const char *const values[] = {"", "a b", "a rc=1", "a\ncmd=barrier_out", "a\tb", "a\\"};

    open_version(1);
    say_well("cmd=get kvsname=j key=k\n", PMI_GET);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        cr_assert_str_eq(answer((struct pmi_reply){.value = values[i]}),
                         "cmd=get_result rc=1 msg=the_protocol_cannot_carry_this_value\n");
    cr_assert_str_eq(answer((struct pmi_reply){.error = "no rc=0\n"}),
                     "cmd=get_result rc=1 msg=no_rc_0_\n");
    cr_assert_str_eq(answer((struct pmi_reply){.value = "é=;"}), "cmd=get_result rc=0 value=é=;\n");
}

Test(pmi, pmi2_doubles_semicolons_both_ways)
{
    open_version(2);
    say_well("cmd=kvs-put;key=;;k;value=a;;rc=1 \n;;;", PMI_PUT);
    cr_assert_str_eq(request->key, ";k");
    cr_assert_str_eq(request->value, "a;rc=1 \n;");
    cr_assert(feed("    18cmd=kvs-get;key=k;"), "padded on the left");
    cr_assert_str_eq(answer((struct pmi_reply){.value = ";rc=1;"}),
                     "52    cmd=kvs-get-response;rc=0;found=TRUE;value=;;rc=1;;;");
    cr_assert(say("cmd=a;;rc=0;"));
    cr_assert_str_eq(answer((struct pmi_reply){0}),
                     "49    cmd=a;;rc=0-response;rc=1;errmsg=no such command;");
}

static void check_spawn(void)
{
    const struct pmi_spawn *spawn = &request->spawn;

    cr_assert_eq(spawn->count, 2);
    cr_assert_str_eq(spawn->programs[0].path, "./my app");
    cr_assert_eq(spawn->programs[0].ranks, 3);
    cr_assert_eq(spawn->programs[0].args.count, 2);
    cr_assert_str_eq(spawn->programs[0].args.items[0], "a b=c ");
    cr_assert_str_eq(spawn->programs[0].args.items[1], "");
    cr_assert_eq(spawn->programs[0].hints.keys.count, 0);
    cr_assert_str_eq(spawn->programs[1].path, "b");
    cr_assert_eq(spawn->programs[1].args.count, 0);
    cr_assert_str_eq(spawn->programs[1].hints.keys.items[0], "wdir");
    cr_assert_str_eq(spawn->programs[1].hints.values.items[0], "/w");
    cr_assert_eq(spawn->preput.keys.count, 1);
    cr_assert_str_eq(spawn->preput.keys.items[0], "PORT");
    cr_assert_str_eq(spawn->preput.values.items[0], "p");
}

static const char pmi1_spawn[] =
    "mcmd=spawn\nnprocs=3\nexecname=./my app\ntotspawns=2\nspawnssofar=1\narg1=a b=c \narg2=\n"
    "argcnt=2\npreput_num=1\npreput_key_0=PORT\npreput_val_0=p\ninfo_num=0\nendcmd\n"
    "mcmd=spawn\nnprocs=1\nexecname=b\ntotspawns=2\nspawnssofar=2\nargcnt=0\npreput_num=0\n"
    "info_num=1\ninfo_key_0=wdir\ninfo_val_0=/w\nendcmd\n";

Test(pmi, both_protocols_give_the_same_spawn)
{
    open_version(1);
    for (size_t i = 0; i < strlen(pmi1_spawn) - 1; i++)
        cr_assert_null(feed((char[]){pmi1_spawn[i], '\0'}), "at byte %zu", i);
    say_well("\n", PMI_SPAWN);
    check_spawn();
    cr_assert_str_eq(answer((struct pmi_reply){.value = "new"}), "cmd=spawn_result rc=0\n");

    open_version(2);
    say_well("cmd=spawn;ncmds=2;preputcount=1;ppkey0=PORT;ppval0=p;subcmd=./my app;maxprocs=3;"
             "argc=2;argv0=a b=c ;argv1=;subcmd=b;maxprocs=1;argc=0;infokeycount=1;infokey0=wdir;"
             "infoval0=/w;",
             PMI_SPAWN);
    check_spawn();
    cr_assert_null(strstr(answer((struct pmi_reply){.error = "no", .value = "j"}), "jobid"));
}

struct bad_message {
    int version;
    const char *text, *problem;
};

Test(pmi, a_faulty_request_gets_an_error_and_the_next_is_served)
{
    static const struct bad_message cases[] = {
        {1, "cmd=put kvsname=j key=k\n", "value is missing"},
        {1, "cmd=get kvsname=j key=\n", "key is empty"},
        {1, "cmd=get kvsname=j key=a b\n", "a field is not key=value"},
        {1, "cmd=init pmi_version=1x\n", "pmi_version is not a number"},
        {1, "cmd=barrier_in group=0,1:t\n", "PMI 1.1 has no barrier over a group"},
        {1, "mcmd=spawn\ntotspawns=1\nspawnssofar=1\nnprocs=1\nendcmd\n", "execname is missing"},
        {1, "mcmd=spawn\ntwo\nlines\nendcmd\n", "a line is not key=value"},
        {2, "cmd=kvs-put;key=k;value=v", "a field is not key=value with a semicolon after it"},
        {2, "cmd=info-getnodeattr;key=k;wait=true;", "wait is neither TRUE nor FALSE"},
        {2, "cmd=job-connect;jobid=;", "jobid is empty"},
        {2, "cmd=spawn;ncmds=2;subcmd=a;maxprocs=1;", "ncmds is not the number of programs"},
        {2, "cmd=spawn;ncmds=1;subcmd=a;maxprocs=0;",
         "maxprocs is not a number from 1 to 16777216"},
        {2, "cmd=spawn;ncmds=1;subcmd=a;maxprocs=1;argc=2000000000;",
         "argc is not the number of its fields"},
        {2, "cmd=spawn;ncmds=1;subcmd=a;maxprocs=1;argc=2;argv0=a;argv0=b;",
         "argc is not the number of its fields"},
        {2, "cmd=spawn;ncmds=1;subcmd=a;maxprocs=1;argc=1;argv0=a;argv1=b;",
         "argc is not the number of its fields"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_version(cases[i].version);
        cr_assert(say(cases[i].text), "%s", cases[i].text);
        cr_expect_str_eq(request->problem, cases[i].problem);
        cr_assert(strstr(answer((struct pmi_reply){0}), "rc=1"));
        say_well(cases[i].version == 1 ? "cmd=barrier_in\n" : "cmd=kvs-fence;", PMI_FENCE);
    }
}

Test(pmi, input_that_cannot_be_followed_ends_the_connection)
{
    static const struct bad_message cases[] = {
        {0, "cmd=barrier_in\n", "\"barrier_in\" came without an init for PMI-1"},
        {0, "14    cmd=kvs-fence;", "a message does not start with a command"},
        {1, "\n", "a message does not start with a command"},
        {1, "mcmd=other\n", "a message does not start with a command"},
        {1, "cmd=dance\n", "\"dance\": no such command"},
        {1, "cmd=abort exitcode=99999999999\n", "\"abort\": exitcode is not a number"},
        {2, "cmd=barrier_in\n", "\"barrier_in\" came without an init for PMI-1"},
        {2, "-1    ", "a message does not start with its length"},
        {2, "1 2   ", "a message does not start with its length"},
        {2, "      ", "a message does not start with its length"},
        {2, "65537 ", "a message is longer than 65536 bytes"},
        {2, "0     ", "a message does not start with a command"},
        {2, "6     key=k;", "a message does not start with a command"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_version(cases[i].version);
        cr_assert_null(feed(cases[i].text), "%s", cases[i].text);
        cr_expect_str_eq(engine.problem, cases[i].problem);
        cr_assert_null(feed("cmd=init pmi_version=1\n"));
    }
    open_version(1);
    pmi_feed(&engine, "cmd=get key=a\0b\n", 16);
    cr_assert_null(pmi_next(&engine));
    cr_assert_str_eq(engine.problem, "a message holds a NUL byte");
}

Test(pmi, limits_hold_to_the_byte)
{
    static char text[LIMIT_PMI_MESSAGE_BYTES + 1];

    open_version(1);
    snprintf(text, sizeof text, "cmd=put key=%064d value=%01024d\n", 0, 0);
    say_well(text, PMI_PUT);
    snprintf(text, sizeof text, "cmd=put key=%065d value=v\n", 0);
    cr_assert_str_eq(say(text)->problem, "key has 65 bytes and the limit is 64");
    snprintf(text, sizeof text, "cmd=put key=k value=%01025d\n", 0);
    cr_assert_str_eq(say(text)->problem, "value has 1025 bytes and the limit is 1024");
    snprintf(text, sizeof text, "cmd=abort message=%065517d\n", 0);
    say_well(text, PMI_ABORT);
    snprintf(text, sizeof text, "cmd=abort message=%065518d", 0);
    cr_assert_null(say(text));
    cr_assert_str_eq(engine.problem, "a message is longer than 65536 bytes");

    open_version(1);
    cr_assert_null(say("mcmd=spawn\n"));
    for (size_t sent = 0; sent < LIMIT_PMI_SPAWN_BYTES; sent += 4)
        cr_assert_null(say("a=b\n"));
    cr_assert_str_eq(engine.problem, "a message is longer than 1048576 bytes");

    open_version(1);
    while (!engine.problem[0])
        pmi_feed(&engine, "cmd=barrier_in\n", 15);
    cr_assert_leq(engine.input.size, LIMIT_PMI_INPUT_BYTES);
}

Test(pmi, input_is_charged_until_it_is_served)
{
    static struct budget budget = {.limit = 2 * LIMIT_PMI_MESSAGE_BYTES};
    static const char line[] = "cmd=get_maxes\n";
    size_t count = budget.limit / strlen(line);

    open_version(1);
    engine.budget = &budget;
    for (size_t i = 0; i < count; i++)
        pmi_feed(&engine, line, strlen(line));
    cr_assert_eq(budget.used, count * strlen(line));
    budget.limit *= 2;
    for (size_t i = 0; i < count; i++)
        say_well("", PMI_MAXES);
    cr_assert_gt(budget.used, sizeof *request);
    cr_assert_null(feed(""));
    cr_assert_eq(budget.used, 0);
    cr_assert_eq(engine.input.capacity, 0);

    budget.limit /= 2;
    for (size_t i = 0; i <= count; i++)
        pmi_feed(&engine, line, strlen(line));
    cr_assert_str_eq(engine.problem, "the server has no room for its requests");
    pmi_engine_free(&engine);
    cr_assert_eq(budget.used, 0);
}

Test(pmi, a_request_is_refused_if_there_is_room_only_for_its_text)
{
    static struct budget budget;

    open_version(1);
    budget.limit = 2 * strlen(pmi1_spawn);
    engine.budget = &budget;
    cr_assert_null(say(pmi1_spawn));
    cr_assert_str_eq(engine.problem, "the server has no room for its requests");
    pmi_engine_free(&engine);
    cr_assert_eq(budget.used, 0);
}

Test(pmi, a_failed_allocation_is_reported)
{
    for (long n = 1;; n++) {
        open_version(1);
        fail_allocation(n);
        bool served = say(pmi1_spawn) && !request->problem[0] &&
                      pmi_write_reply(request, &(struct pmi_reply){0}, &out);
        bool failed = allocation_failed();
        cr_assert_eq(served, !failed);
        if (!failed)
            break;
        cr_assert_eq(out.size, 0);
    }
}

static uint32_t digit_node(const void *digits, uint32_t rank)
{
    char digit = ((const char *)digits)[rank];

    return digit == '?' ? UINT32_MAX : (uint32_t)(digit - '0');
}

static uint32_t cyclic_node(const void *nodes, uint32_t rank)
{
    return rank % *(const uint32_t *)nodes;
}

static uint32_t falling_node(const void *nodes, uint32_t rank)
{
    return *(const uint32_t *)nodes - 1 - rank;
}

Test(pmi, mappings_are_short_or_missing)
{
    static const char *const cases[][2] = {
        {"0", "(vector,(0,1,1))"},
        {"0000", "(vector,(0,1,4))"},
        {"0011", "(vector,(0,2,2))"},
        {"0120120", "(vector,(0,3,1))"},
        {"0001122", "(vector,(0,1,3),(1,2,2))"},
        {"1100110", "(vector,(1,1,2),(0,1,2))"},
        {"01211", "(vector,(0,3,1),(1,1,2))"},
    };
    char text[PMI_MAPPING_BYTES];
    uint32_t nodes = 16384;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pmi_placement placement = {strlen(cases[i][0]), digit_node, cases[i][0]};

        cr_assert(pmi_mapping(&placement, text));
        cr_expect_str_eq(text, cases[i][1]);
    }
    cr_assert(pmi_mapping(&(struct pmi_placement){1 << 20, cyclic_node, &nodes}, text));
    cr_assert_str_eq(text, "(vector,(0,16384,1))");
    cr_assert_not(pmi_mapping(&(struct pmi_placement){nodes, falling_node, &nodes}, text));
    cr_assert_not(pmi_mapping(&(struct pmi_placement){3, digit_node, "00?"}, text));
    cr_assert_not(pmi_mapping(&(struct pmi_placement){0, digit_node, ""}, text));
}
