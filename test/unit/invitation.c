/* The state machine of invitations. Ranks 0 and 1 are here, and the test plays the node of ranks 2
 * and 3. Each step runs on the progress thread, and is followed by the tasks that it has posted. */
#include "server/group/invitation.h"

#include "server/core/dispatch.h"
#include "server/core/envelope.h"
#include "server/group/registry.h"
#include "support/mock_host.h"

#include <criterion/criterion.h>
#include <unistd.h>

enum {
    RANKS = 4,
    LOCAL_RANKS = 2,
    NO_REPLY = 1,   /* no status is positive */
    ENDED = -1,     /* in place of a state */
    MOST_TASKS = 16 /* that follow from each other after one step */
};

static const pmix_proc_t ranks[RANKS] = {{"job", 0}, {"job", 1}, {"job", 2}, {"job", 3}};
static struct peer peers[LOCAL_RANKS];
static pmix_status_t replies[LOCAL_RANKS];
static unsigned sent[MESSAGE_RELEASED + 1]; /* how many of each kind */
static const pmix_proc_t *leader;

static void note_reply(struct peer *peer, const struct reply *reply)
{
    replies[peer->proc.rank] = reply->status;
}

static pmix_status_t note_message(pmix_status_t code, const pmix_proc_t *source,
                                  pmix_data_range_t range, pmix_info_t info[], size_t ninfo,
                                  pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    const pmix_value_t *value = infos_find((struct infos){info, ninfo}, GROUP_MESSAGE_KEY);
    struct envelope envelope;

    (void)source, (void)range, (void)cbfunc, (void)cbdata;
    if (code == GROUP_MESSAGE_CODE) {
        struct reader in = reader_of(value->data.bo.bytes, value->data.bo.size);

        if (envelope_open(&envelope, &in, &(struct envelope_format){.version = 1}))
            sent[get_bounded(&in, MESSAGE_RELEASED)]++;
    }
    return PMIX_OPERATION_SUCCEEDED;
}

/* It returns no contributions, so the other node's members count as present. */
static pmix_status_t grant_group(pmix_group_operation_t operation, char name[],
                                 const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                 size_t ninfo, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    (void)operation, (void)name, (void)procs, (void)nprocs;
    (void)info, (void)ninfo, (void)cbfunc, (void)cbdata;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t do_nothing(void *unused)
{
    (void)unused;
    return PMIX_SUCCESS;
}

static void step(pmix_status_t (*function)(void *), void *argument)
{
    cr_assert_eq(progress_call(function, argument), PMIX_SUCCESS);
    for (int i = 0; i < MOST_TASKS; i++)
        progress_call(do_nothing, NULL);
}

static pmix_status_t make_peers(void *unused)
{
    static const struct transport transport = {.reply = note_reply};

    (void)unused;
    for (pmix_rank_t rank = 0; rank < LOCAL_RANKS; rank++) {
        peers[rank] = (struct peer){
            .transport = &transport,
            .role = ROLE_CLIENT,
            .greeted = true,
            .proc = ranks[rank],
            .uid = getuid(),
            .client = local_client_find(&ranks[rank]),
            .budget.limit = SIZE_MAX,
            .references = 1,
        };
    }
    return PMIX_SUCCESS;
}

static void start(void)
{
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = RANKS}};
    pmix_server_module_t module = mock_module;

    module.notify_event = note_message;
    module.group = grant_group;
    cr_assert_eq(PMIx_server_init(&module, NULL, 0), PMIX_SUCCESS);
    PMIx_server_register_nspace(ranks[0].nspace, LOCAL_RANKS, &size, 1, NULL, NULL);
    for (pmix_rank_t rank = 0; rank < LOCAL_RANKS; rank++)
        PMIx_server_register_client(&ranks[rank], getuid(), getgid(), NULL, NULL, NULL);
    step(make_peers, NULL);
}

/* Only a step changes it, so it may be read between steps. */
static int state(void)
{
    const struct invitation *invitation = invitation_find("team", leader);

    return invitation ? (int)invitation->state : ENDED;
}

static void stop(void)
{
    cr_assert_eq(state(), ENDED);
    cr_assert_eq(PMIx_server_finalize(), PMIX_SUCCESS);
}

TestSuite(invitation, .init = start, .fini = stop);

struct call {
    pmix_rank_t rank;
    enum command command;
    union args args;
};

static pmix_status_t make_call(void *argument)
{
    const struct call *call = argument;

    replies[call->rank] = NO_REPLY;
    dispatch_copy(&peers[call->rank], call->command, 1, &call->args);
    return PMIX_SUCCESS;
}

/* Rank 0 invites all the others. */
static void invite(const char *flag)
{
    struct call call = {0, CMD_GROUP_INVITE, .args.group = {.group = "team"}};
    pmix_info_t info = {.value = {PMIX_BOOL, .data.flag = true}};

    call.args.group.procs = (struct procs){&ranks[1], RANKS - 1};
    if (flag) {
        PMIx_Load_key(info.key, flag);
        call.args.group.infos = (struct infos){&info, 1};
    }
    leader = &ranks[0];
    step(make_call, &call);
    cr_assert_eq(state(), INVITATION_LEADING);
    cr_assert_eq(sent[MESSAGE_INVITED], 1);
}

static void join(pmix_rank_t rank, bool accepts)
{
    struct call call = {rank, CMD_GROUP_JOIN, .args.group = {.group = "team"}};

    call.args.group.procs = (struct procs){leader, 1};
    call.args.group.accepts = accepts;
    step(make_call, &call);
}

static pmix_status_t deliver(void *message)
{
    invitation_hear(message);
    return PMIX_SUCCESS;
}

static void hear(struct group_message message)
{
    message.name = "team";
    message.leader = *leader;
    step(deliver, &message);
}

static void hear_answer(pmix_rank_t rank, unsigned bits)
{
    hear((struct group_message){MESSAGE_ANSWER, .about = ranks[rank], .bits = bits});
}

/* Rank 2 invites all the others. */
static void be_invited(void)
{
    leader = &ranks[2];
    hear((struct group_message){MESSAGE_INVITED, .bits = GROUP_INVITED, .list = {ranks, RANKS}});
    cr_assert_eq(state(), INVITATION_FOLLOWING);
}

static struct request *request_of(const struct peer *peer)
{
    return LIST_FIRST_ITEM(&peer->requests, struct request, node);
}

static pmix_status_t time_out(void *peer)
{
    request_reply(request_of(peer), PMIX_ERR_TIMEOUT);
    return PMIX_SUCCESS;
}

static pmix_status_t die(void *argument)
{
    struct peer *peer = argument;

    peer->closed = true;
    request_reply(request_of(peer), PMIX_ERR_LOST_CONNECTION);
    return PMIX_SUCCESS;
}

static pmix_status_t hurry(void *unused)
{
    (void)unused;
    invitation_hurry(invitation_find("team", leader));
    return PMIX_SUCCESS;
}

static pmix_status_t retract(void *peer)
{
    invitation_retract(group_call_of(request_of(peer)));
    return PMIX_SUCCESS;
}

static size_t group_size(void)
{
    const struct group *group = group_named("team");

    return group ? proc_list_size(&group->members) : 0;
}

Test(invitation, is_gathered_once_all_have_answered)
{
    invite(NULL);
    join(1, true);
    hear_answer(2, INVITEE_ACCEPTED);
    cr_assert_eq(state(), INVITATION_LEADING);
    cr_assert_eq(replies[1], NO_REPLY);
    hear_answer(3, INVITEE_ACCEPTED);
    cr_assert_eq(sent[MESSAGE_GATHERED], 1);
    cr_assert_eq(replies[0], PMIX_SUCCESS);
    cr_assert_eq(replies[1], PMIX_SUCCESS);
    cr_assert_eq(group_size(), RANKS);
}

Test(invitation, leaves_out_those_who_decline_or_retract)
{
    invite(NULL);
    join(1, false);
    cr_assert_eq(replies[1], PMIX_SUCCESS);
    hear_answer(2, INVITEE_ACCEPTED);
    hear_answer(2, INVITEE_DECLINED);
    cr_assert_eq(sent[MESSAGE_RELEASED], 1);
    hear_answer(3, INVITEE_ACCEPTED);
    cr_assert_eq(replies[0], PMIX_ERR_PARTIAL_SUCCESS);
    cr_assert_eq(group_size(), 2);
}

Test(invitation, is_gathered_at_once_when_hurried)
{
    invite(PMIX_GROUP_OPTIONAL);
    join(1, true);
    step(hurry, NULL);
    cr_assert_eq(replies[1], PMIX_ERR_PARTIAL_SUCCESS);
    cr_assert_eq(group_size(), 2);
}

Test(invitation, is_aborted_everywhere_when_the_leaders_call_ends)
{
    invite(NULL);
    join(1, true);
    step(time_out, &peers[0]);
    cr_assert_eq(sent[MESSAGE_ABORTED], 1);
    cr_assert_eq(replies[1], PMIX_GROUP_CONSTRUCT_ABORT);
}

Test(invitation, fails_with_an_invitee_unless_it_is_tolerant)
{
    invite(NULL);
    hear_answer(2, INVITEE_FAILED);
    cr_assert_eq(replies[0], PMIX_ERR_PROC_TERM_WO_SYNC);
    cr_assert_eq(sent[MESSAGE_ABORTED], 1);
}

Test(invitation, awaits_other_nodes_answers_again_when_the_leader_dies)
{
    invite(NULL);
    hear_answer(2, INVITEE_ACCEPTED);
    hear_answer(3, INVITEE_ACCEPTED | INVITEE_FAILED); /* which is no answer */
    step(die, &peers[0]);
    cr_assert_eq(state(), INVITATION_LEADERLESS);
    cr_assert_eq(sent[MESSAGE_LEADER_LOST], 1);

    join(1, false);
    cr_assert_eq(sent[MESSAGE_ANSWER], 1);
    hear_answer(3, INVITEE_DECLINED | ANSWER_TO_ALL);
    hear_answer(2, INVITEE_DECLINED); /* which was meant for the leader */
    cr_assert_eq(state(), INVITATION_LEADERLESS);
    hear_answer(2, INVITEE_DECLINED | ANSWER_TO_ALL);
    cr_assert_eq(sent[MESSAGE_GATHERED], 0);
}

Test(invitation, ignores_word_that_its_living_leader_is_lost)
{
    invite(NULL);
    hear((struct group_message){.kind = MESSAGE_LEADER_LOST});
    cr_assert_eq(state(), INVITATION_LEADING);
    step(time_out, &peers[0]);
}

Test(invitation, follows_the_leaders_choice_of_members)
{
    be_invited();
    join(0, true);
    join(1, true);
    cr_assert_eq(sent[MESSAGE_ANSWER], 2);
    hear((struct group_message){MESSAGE_GATHERED, .bits = GROUP_INVITED, .list = {&ranks[1], 3}});
    cr_assert_eq(replies[0], PMIX_ERR_TIMEOUT);
    cr_assert_eq(replies[1], PMIX_SUCCESS);
    cr_assert_eq(group_size(), 3);
}

Test(invitation, keeps_a_retracting_join_until_the_leader_releases_it)
{
    be_invited();
    join(0, true);
    join(1, true);
    step(retract, &peers[0]);
    cr_assert_eq(sent[MESSAGE_ANSWER], 3);
    cr_assert_eq(replies[0], NO_REPLY);
    hear((struct group_message){MESSAGE_RELEASED, .about = ranks[0]});
    cr_assert_eq(replies[0], PMIX_ERR_TIMEOUT);
    hear((struct group_message){.kind = MESSAGE_ABORTED});
    cr_assert_eq(replies[1], PMIX_GROUP_CONSTRUCT_ABORT);
}

Test(invitation, repeats_its_answers_to_all_and_keeps_them_without_a_leader)
{
    be_invited();
    join(0, true);
    hear((struct group_message){.kind = MESSAGE_LEADER_LOST});
    cr_assert_eq(state(), INVITATION_LEADERLESS);
    cr_assert_eq(sent[MESSAGE_ANSWER], 2);
    step(time_out, &peers[0]);
    cr_assert_eq(sent[MESSAGE_ANSWER], 2);
    hear((struct group_message){.kind = MESSAGE_ABORTED});
}

Test(invitation, takes_one_answer_from_each_invitee)
{
    be_invited();
    join(0, false);
    join(0, true);
    cr_assert_eq(replies[0], PMIX_ERR_INVALID_OPERATION);
    hear((struct group_message){.kind = MESSAGE_ABORTED});
    join(1, true);
    cr_assert_eq(replies[1], PMIX_ERR_NOT_FOUND);
}
