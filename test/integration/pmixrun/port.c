/* pmixrun --pmi-port, with a shell as the PMI client. test/consumers/pmi.c has MPICH and libpmi2.
 */
#include "support/peers.h"

/* `start FD` connects and says init; `finish FD` finalizes. Each prints the reply's first word. */
static void write_client(void)
{
    isolate_network();
    test_folder();
    write_text(
        "client",
        "ask() { reply=; echo \"cmd=$2\" >&$1; read -r reply <&$1; echo \"${reply%% *}.\"; }\n"
        "start() {\n"
        "    eval \"exec $1<>/dev/tcp/${PMI_PORT/://}\"\n"
        "    ask $1 'init pmi_version=1 pmi_subversion=1'\n"
        "}\n"
        "finish() { ask $1 finalize; }\n"
        "eval \"$1\"\n");
}

Test(port, takes_the_place_of_the_descriptor)
{
    write_client();
    CHECK_STR(RUN_OK("PMI_FD=9 pmixrun --pmi-port -n 2 bash client 'echo ${PMI_PORT%%:*} "
                     "$PMI_FD$(start 8; ask 8 barrier_in; finish 8)' | uniq")
                  ->out,
              "127.0.0.1 cmd=response_to_init. cmd=barrier_out. cmd=finalize_ack.\n");
}

Test(port, tells_a_rank_its_own_number_whatever_it_claims)
{
    write_client();
    CHECK_STR(RUN_OK("pmixrun --pmi-port -n 1 true : -n 1 bash client 'echo $PMI_ID; "
                     "exec 8<>/dev/tcp/${PMI_PORT/://}; echo cmd=initack pmiid=0 >&8; head -4 <&8'")
                  ->out,
              "1\ncmd=initack\ncmd=set size=2\ncmd=set rank=1\ncmd=set debug=0\n");
}

Test(port, serves_one_program_after_another)
{
    write_client();
    CHECK_STR(
        RUN_OK("pmixrun --pmi-port -n 1 bash client '(start 8; finish 8); start 8; finish 8'")->out,
        "cmd=response_to_init.\ncmd=finalize_ack.\n"
        "cmd=response_to_init.\ncmd=finalize_ack.\n");
}

Test(port, lets_a_program_connect_anew)
{
    write_client();

    struct command *run =
        RUN_OK("pmixrun --pmi-port -n 1 bash client 'start 7; start 8; finish 8'");

    CHECK_STR(run->out, "cmd=response_to_init.\ncmd=response_to_init.\ncmd=finalize_ack.\n");
    CHECK_STR(run->err, "");
}

Test(port, keeps_a_connection_that_is_in_a_call)
{
    write_client();

    struct command *run =
        RUN_OK("pmixrun --pmi-port -n 1 bash client 'start 7; echo cmd=barrier_in >&7; "
               "until pmixctl why | grep -q fence; do sleep 0.01; done; "
               "start 8; touch refused; head -1 <&7; finish 7' : -n 1 bash client "
               "'until [ -f refused ]; do sleep 0.01; done; "
               "(start 7; ask 7 barrier_in; finish 7) >/dev/null'");

    CHECK_STR(run->out, "cmd=response_to_init.\n.\ncmd=barrier_out rc=0\ncmd=finalize_ack.\n");
    CHECK_CONTAINS(run->err, "refused a second connection");
}

Test(port, is_closed_to_other_users)
{
    need_root();
    write_client();
    CHECK_STR(RUN_OK("pmixrun --pmi-port --no-redirect -n 1 bash client '" AS_NOBODY
                     " bash -s \"start 8\" <client; start 8; finish 8'")
                  ->out,
              ".\ncmd=response_to_init.\ncmd=finalize_ack.\n");
}

Test(port, closes_with_its_rank)
{
    write_client();
    RUN_OK("pmixrun --pmi-port -n 1 sh -c 'echo $PMI_PORT >new; mv new port' : -n 1 bash -c '"
           "until [ -f port ]; do sleep 0.01; done; "
           "while (exec 8<>/dev/tcp/$(tr : / <port)); do sleep 0.01; done'");
}

Test(port, shows_its_ranks_to_pmixctl)
{
    write_client();

    struct command *run = RUN_OK("pmixrun --pmi-port -n 1 bash client "
                                 "'start 8; pmixctl ps --json; finish 8'");

    CHECK_CONTAINS(run->out, "\"command\": \"bash\"");
}
