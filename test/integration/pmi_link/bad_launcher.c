/* A PMI-1 launcher that dies, refuses or talks nonsense gives an error and one line. The rank plays
 * the launcher itself, by writing every reply to the socket beforehand. */
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define GREETING                                                                                   \
    "cmd=response_to_init rc=0\ncmd=my_kvsname kvsname=job\ncmd=universe_size size=2\n"            \
    "cmd=appnum appnum=-1\ncmd=get_result rc=0 value=(vector,(0,1,2))\n"

static int launcher;

static void say(const char *replies)
{
    CHECK_EQ(write(launcher, replies, strlen(replies)), strlen(replies));
}

static pmix_status_t init_with(const char *replies)
{
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    launcher = ends[0];
    setenv("PMI_FD", textf("%d", ends[1]), 1);
    setenv("PMI_RANK", "0", 1);
    setenv("PMI_SIZE", "2", 1);
    say(replies);
    return PMIx_Init(&me, NULL, 0);
}

static void check_one_line(scenario_fn *body, const char *cause)
{
    struct command *run = RUN_OK("%s", scenario_command(body));

    CHECK_CONTAINS(run->err, cause);
    CHECK_EQ(occurrences(run->err, "\n"), 1);
}

SCENARIO(greeted_with_nonsense)
{
    CHECK_STATUS(init_with("HTTP/1.1 400 Bad Request\r\n"), PMIX_ERR_UNPACK_FAILURE);
}

Test(bad_launcher, fails_init_by_nonsense)
{
    check_one_line(greeted_with_nonsense, "cannot join the job over PMI-1");
}

SCENARIO(given_no_socket)
{
    setenv("PMI_FD", "900", 1);
    setenv("PMI_RANK", "0", 1);
    setenv("PMI_SIZE", "2", 1);
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_INIT);
}

Test(bad_launcher, fails_init_by_a_closed_descriptor)
{
    check_one_line(given_no_socket, "no open socket");
}

SCENARIO(answered_out_of_turn)
{
    CHECK_OK(init_with(GREETING));
    say("cmd=put_result rc=0\n");
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_LOST_CONNECTION);
    PMIx_Finalize(NULL, 0);
}

Test(bad_launcher, fails_a_call_by_the_wrong_reply)
{
    check_one_line(answered_out_of_turn, "no PMI-1 reply");
}

SCENARIO(given_a_damaged_value)
{
    pmix_value_t *value;

    CHECK_OK(init_with(GREETING));
    say("cmd=get_result rc=0 value=nonsense\ncmd=finalize_ack\n");
    CHECK_STATUS(PMIx_Get(peer(1), "word", NULL, 0, &value), PMIX_ERR_UNPACK_FAILURE);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(bad_launcher, fails_a_get_by_a_damaged_value)
{
    check_one_line(given_a_damaged_value, "damaged value");
}

SCENARIO(left_alone)
{
    CHECK_OK(init_with(GREETING));
    shutdown(launcher, SHUT_WR);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_LOST_CONNECTION);
    PMIx_Finalize(NULL, 0);
}

Test(bad_launcher, fails_a_fence_by_dying)
{
    RUN_OK("%s", scenario_command(left_alone));
}

SCENARIO(refused_names_as_by_flux)
{
    pmix_pdata_t wanted = {.key = "door"};

    CHECK_OK(init_with(GREETING));
    say("cmd=publish_result rc=-1 msg=command not implemented\n");
    CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("door", "red"))), PMIX_ERR_NOT_SUPPORTED);
    say("cmd=lookup_result rc=-1 msg=command not implemented\n");
    CHECK_STATUS(PMIx_Lookup(&wanted, 1, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    say("cmd=finalize_ack\n");
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(bad_launcher, without_a_name_service_supports_no_names)
{
    RUN_OK("%s", scenario_command(refused_names_as_by_flux));
}
