#include "ranks.h"

#include "support/outcome.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CODE = -9000
};

static pmix_status_t try_get(const pmix_proc_t *proc, const char *key, const pmix_info_t *infos,
                             size_t count)
{
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(proc, key, infos, count, &value);

    PMIx_Value_free(value, 1);
    return status;
}

static void check_placement(void)
{
    pmix_proc_t *procs;
    size_t count;

    CHECK_OK(PMIx_Resolve_peers(NULL, me.nspace, &procs, &count));
    CHECK_EQ(get_number(peer(PMIX_RANK_WILDCARD), PMIX_LOCAL_SIZE), count);
    CHECK(get_number(&me, PMIX_LOCAL_RANK) < (long long)count);
    PMIx_Proc_free(procs, count);
    if (me.rank != 0)
        return;
    printf("nodes:");
    for (pmix_rank_t rank = 0; rank < job_size(); rank++)
        printf(" %s", get_string(peer(rank), PMIX_HOSTNAME));
    printf("\n");
    fflush(stdout);
}

RANK_SCENARIO(exchange_words)
{
    CHECK_CONTAINS(PMIx_Get_version(), "uvpmix");
    check_placement();
    put_string("word", textf("from %u", me.rank));
    exchange();
    for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
        CHECK_OK(try_get(peer(rank), "word", INFOS(FLAG(PMIX_OPTIONAL))));
        CHECK_STR(get_string(peer(rank), "word"), textf("from %u", rank));
        CHECK_STATUS(try_get(peer(rank), "none", INFOS(FLAG(PMIX_IMMEDIATE))), PMIX_ERR_NOT_FOUND);
        CHECK_STATUS(try_get(peer(rank), "btl.none", NULL, 0), PMIX_ERR_NOT_FOUND);
        CHECK_STATUS(try_get(peer(rank), "pmix.none", NULL, 0), PMIX_ERR_NOT_FOUND);
    }
    barrier();
}

RANK_SCENARIO(abort_job)
{
    barrier();
    if (me.rank == job_size() - 1)
        CHECK_OK(PMIx_Abort(7, "enough", NULL, 0));
    /* The small host lets the job go on. Any other ends it here. */
    if (strcmp(me.nspace, "job") != 0)
        pause();
}

/* The pause gives a fence that does not wait the time to show it. */
RANK_SCENARIO(be_late_in_turn)
{
    for (pmix_rank_t late = 0; late < job_size(); late++) {
        const char *key = textf("came%u", late);

        if (me.rank == late) {
            usleep(50000);
            put_string(key, textf("%a", seconds_now()));
        }
        barrier();

        double left = seconds_now();
        exchange();
        CHECK(left >= strtod(get_string(peer(late), key), NULL));
    }
    exchange();
}

RANK_SCENARIO(put_again)
{
    for (int round = 0; round < 3; round++) {
        put_string("word", textf("%u in %d", me.rank, round));
        put_string(textf("new %d", round), "yes");
        exchange();
        for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
            CHECK_STR(get_string(peer(rank), "word"), textf("%u in %d", rank, round));
            CHECK_STR(get_string(peer(rank), textf("new %d", round)), "yes");
            CHECK_STR(get_string(peer(rank), "new 0"), "yes");
        }
        barrier();
    }
}

RANK_SCENARIO(trade_names)
{
    pmix_pdata_t door = {.key = "door"};

    if (me.rank == 0)
        CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("door", "open"))));
    barrier();
    CHECK_OK(PMIx_Lookup(&door, 1, NULL, 0));
    CHECK_STR(door.value.data.string, "open");
    CHECK_EQ(door.proc.rank, 0);
    PMIx_Value_destruct(&door.value);
    barrier();
    if (me.rank == 0)
        CHECK_OK(PMIx_Unpublish((char *[]){"door", NULL}, NULL, 0));
    barrier();
    CHECK_STATUS(PMIx_Lookup(&door, 1, NULL, 0), PMIX_ERR_NOT_FOUND);
}

static atomic_int events_heard;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)results, (void)result_count;
    CHECK_EQ(code, CODE);
    CHECK_EQ(source->rank, 0);
    CHECK_STR(find_info(info, count, "news")->data.string, "good");
    events_heard++;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static pmix_status_t notify(pmix_data_range_t range)
{
    return PMIx_Notify_event(CODE, NULL, range, INFOS(TEXT_INFO("news", "good")), NULL, NULL);
}

static pmix_data_range_t range_of_argument(void)
{
    if (strcmp(scenario_args[0], "local") == 0)
        return PMIX_RANGE_LOCAL;
    return PMIX_RANGE_NAMESPACE;
}

RANK_SCENARIO(raise_event)
{
    pmix_status_t id =
        PMIx_Register_event_handler(&(pmix_status_t){CODE}, 1, NULL, 0, on_event, NULL, NULL);

    CHECK(id >= 0);
    barrier();
    if (me.rank == 0)
        CHECK_OK(notify(range_of_argument()));
    EVENTUALLY(events_heard > 0);
    barrier();
    CHECK_OK(PMIx_Deregister_event_handler((size_t)id, NULL, NULL));
    barrier();
    CHECK_EQ(events_heard, 1);
}

RANK_SCENARIO(have_event_refused)
{
    CHECK(PMIx_Register_event_handler(&(pmix_status_t){CODE}, 1, NULL, 0, on_event, NULL, NULL) >=
          0);
    if (me.rank == 0) {
        CHECK_STATUS(notify(range_of_argument()), PMIX_ERR_NOT_SUPPORTED);
        CHECK_OK(notify(PMIX_RANGE_PROC_LOCAL));
        EVENTUALLY(events_heard == 1);
    }
    barrier();
}

static void form_and_use_group(const char *word)
{
    pmix_info_t *results;
    pmix_value_t *names;
    size_t count;

    put_string("word", textf("%s %u", word, me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Group_construct("team", peer(PMIX_RANK_WILDCARD), 1, NULL, 0, &results, &count));
    CHECK_EQ(find_info(results, count, PMIX_GROUP_MEMBERSHIP)->data.darray->size, job_size());
    CHECK(!find_info(results, count, PMIX_GROUP_CONTEXT_ID));
    PMIx_Info_free(results, count);

    CHECK_EQ(get_number(proc_of("team", PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), job_size());
    CHECK_STATUS(try_get(proc_of("team", PMIX_RANK_WILDCARD), "none", NULL, 0), PMIX_ERR_NOT_FOUND);
    for (pmix_rank_t rank = 0; rank < job_size(); rank++)
        CHECK_STR(get_string(proc_of("team", rank), "word"), textf("%s %u", word, rank));
    CHECK_OK(PMIx_Get(&me, PMIX_GROUP_NAMES, NULL, 0, &names));
    CHECK_STR(*(char **)names->data.darray->array, "team");
    PMIx_Value_free(names, 1);

    CHECK_OK(PMIx_Fence(proc_of("team", PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_OK(PMIx_Group_destruct("team", NULL, 0));
    CHECK_STATUS(PMIx_Group_destruct("team", NULL, 0), PMIX_ERR_NOT_FOUND);
}

RANK_SCENARIO(form_groups)
{
    form_and_use_group("first");
    form_and_use_group("second");
}

static void meet(const char *parent, const char *child, const char *word, const char *other_word)
{
    pmix_proc_t both[] = {*proc_of(parent, PMIX_RANK_WILDCARD),
                          *proc_of(child, PMIX_RANK_WILDCARD)};
    const pmix_proc_t *other = &both[strcmp(me.nspace, parent) == 0];

    put_string("word", word);
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Connect(both, 2, NULL, 0));
    for (pmix_rank_t rank = 0; rank < get_number(other, PMIX_JOB_SIZE); rank++)
        CHECK_STR(get_string(proc_of(other->nspace, rank), "word"), other_word);
    CHECK_OK(PMIx_Disconnect(both, 2, NULL, 0));
}

RANK_SCENARIO(be_child)
{
    pmix_value_t *parent;

    CHECK_OK(PMIx_Get(&me, PMIX_PARENT_ID, NULL, 0, &parent));
    meet(parent->data.proc->nspace, me.nspace, "child", "parent");
    PMIx_Value_free(parent, 1);
}

RANK_SCENARIO(spawn_children)
{
    pmix_app_t app = scenario_app(be_child, 2);
    pmix_nspace_t child;

    if (me.rank == 0) {
        CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, child));
        CHECK_EQ(get_number(proc_of(child, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 2);
        put_string("child", child);
    }
    exchange();
    meet(me.nspace, get_string(peer(0), "child"), "parent", "child");
}

const struct rank_scenarios ranks = {
    .exchange = exchange_words,
    .abort = abort_job,
    .put_again = put_again,
    .barriers = be_late_in_turn,
    .names = trade_names,
    .events = raise_event,
    .refused_events = have_event_refused,
    .groups = form_groups,
    .spawn = spawn_children,
};
