/* Files registered for clean-up: what goes, when, and with whose rights. */
#include "../../lib/base/limits.h"

#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static const char *at(const char *name)
{
    return textf("%s/files/%s", test_folder(), name);
}

static bool exists(const char *name)
{
    struct stat file;

    return lstat(at(name), &file) == 0;
}

static void make_files(const char *commands)
{
    RUN_OK("mkdir %s && cd $_ && %s", quoted(at("")), commands);
}

static void expect_files(const char *names)
{
    CHECK_STR(RUN_OK("cd %s && find * | LC_ALL=C sort | xargs", quoted(at("")))->out,
              textf("%s\n", names));
}

#define FILE_INFO(name) TEXT_INFO(PMIX_REGISTER_CLEANUP, at(name))
#define FOLDER_INFO(name) TEXT_INFO(PMIX_REGISTER_CLEANUP_DIR, at(name))
#define RECURSIVE FLAG(PMIX_CLEANUP_RECURSIVE)
#define FOR_ME(...) PMIx_Job_control(&me, 1, INFOS(__VA_ARGS__), NULL, NULL)
#define FOR_JOB(...) PMIx_Job_control(NULL, 0, INFOS(__VA_ARGS__), NULL, NULL)

RANK_SCENARIO(use_each_directive)
{
    struct outcome outcome = {0};

    CHECK_OK(FOR_ME(TEXT_INFO(PMIX_REGISTER_CLEANUP, textf("%s,,%s", at("a"), at("b")))));
    CHECK_OK(FOR_ME(FILE_INFO("a"), FILE_INFO("never made")));
    CHECK_OK(FOR_ME(FOLDER_INFO("flat/")));
    CHECK_OK(FOR_JOB(FOLDER_INFO("deep"), FOLDER_INFO("link"), RECURSIVE));
    CHECK_OK(FOR_ME(FOLDER_INFO("empty"), RECURSIVE, FLAG(PMIX_CLEANUP_EMPTY)));
    CHECK_OK(FOR_ME(FOLDER_INFO("top"), RECURSIVE, FLAG(PMIX_CLEANUP_LEAVE_TOPDIR)));
    CHECK_OK(FOR_ME(FOLDER_INFO("some"), RECURSIVE, TEXT_INFO(PMIX_CLEANUP_IGNORE, "log")));
    CHECK_OK(PMIx_Job_control_nb(NULL, 0, INFOS(TEXT_INFO(PMIX_CLEANUP_IGNORE, at("some/d/x"))),
                                 NULL, NULL));
    CHECK_OK(PMIx_Job_control_nb(&me, 1, INFOS(FILE_INFO("c")), outcome_infos, &outcome));
    CHECK_OK(outcome_await(&outcome));

    CHECK_STATUS(FOR_ME(FILE_INFO("some/d/x")), PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES);
    CHECK_STATUS(FOR_ME(TEXT_INFO(PMIX_CLEANUP_IGNORE, at("a"))),
                 PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES);
    CHECK_STATUS(FOR_ME(FILE_INFO("kept/f,relative")), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(FOR_ME(INT_INFO(PMIX_REGISTER_CLEANUP, 1)), PMIX_ERR_BAD_PARAM);
    CHECK(exists("a"));
}

Test(cleanup, follows_each_directive_and_no_link)
{
    make_files("mkdir -p flat/d deep/d/e empty/{d/e,full} top/d some/{d,e} kept && "
               "touch a b c {flat,flat/d,deep/d/e,empty/full,top/d,kept}/f some/{log,x,d/x,e/y} && "
               "ln -s ../kept deep/link && ln -s kept link");
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = use_each_directive}});
    expect_files("empty empty/full empty/full/f flat flat/d flat/d/f kept kept/f link "
                 "some some/d some/d/x some/log top");
}

SCENARIO(end_in_turn)
{
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(FOR_ME(FILE_INFO(textf("rank%u", me.rank))));
    CHECK_OK(FOR_JOB(FILE_INFO("job")));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    barrier();
    if (me.rank == 0)
        die();
    EVENTUALLY(!exists("rank0"));
    CHECK(exists("rank1") && exists("job"));
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(cleanup, comes_when_the_rank_or_the_job_ends)
{
    make_files("touch rank0 rank1 job other");
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = end_in_turn}}, .deaths = 1, .hides_deaths = true);
    expect_files("other");
}

RANK_SCENARIO(name_shared_folders)
{
    CHECK_OK(FOR_JOB(FOLDER_INFO("sticky"), FOLDER_INFO("session"), RECURSIVE));
}

static void give_tmpdir(const struct job *job, void *list)
{
    (void)job;
    CHECK_OK(PMIx_Info_list_add(list, PMIX_TMPDIR, at("session"), PMIX_STRING));
}

Test(cleanup, leaves_folders_that_others_share)
{
    make_files("mkdir sticky session && chmod 1777 sticky && touch sticky/f session/f");
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = name_shared_folders}},
                .edit_job_data = give_tmpdir);
    expect_files("session session/f sticky sticky/f");
}

RANK_SCENARIO(name_others_files)
{
    CHECK_OK(FOR_ME(FILE_INFO("roots/f"), FILE_INFO("group/f"), FILE_INFO("own/f")));
    CHECK_OK(FOR_JOB(FOLDER_INFO("roots"), FOLDER_INFO("tree"), RECURSIVE));
}

static atomic_int forks;

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, count_fork, NULL);
}

static void only_the_rank_was_forked(void)
{
    CHECK(forks <= 1);
    CHECK_EQ(geteuid(), 0);
}

Test(cleanup, has_only_the_clients_rights)
{
    need_root();
    make_files("mkdir -p roots group own tree/d && touch {roots,group,own,tree/d}/f && "
               "chmod 775 group && chown -R 65534:65534 own tree");
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = name_others_files, .uid = NOBODY}},
                .after_init = watch_forks, .after_finalize = only_the_rank_was_forked);
    expect_files("group group/f own roots roots/f tree");
}

static void cap(void)
{
    cap_memory_and_time(128);
}

RANK_SCENARIO(name_too_many)
{
    for (int i = 0; i <= LIMIT_CLEANUP_PATHS; i++) {
        pmix_status_t expected = i < LIMIT_CLEANUP_PATHS ? PMIX_SUCCESS : PMIX_ERR_OUT_OF_RESOURCE;

        CHECK_STATUS(FOR_ME(FILE_INFO(textf("rank%d", i))), expected);
        CHECK_STATUS(FOR_JOB(FILE_INFO(textf("job%d", i))), expected);
    }
}

Test(cleanup, refuses_paths_past_the_limit)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = name_too_many}}, .after_init = cap);
}

RANK_SCENARIO(name_deep_folders)
{
    CHECK_OK(FOR_ME(FOLDER_INFO("deepest"), FOLDER_INFO("deeper"), RECURSIVE));
}

Test(cleanup, leaves_what_lies_past_the_limit_of_depth)
{
    const char *path = "";

    for (int i = 1; i < LIMIT_CLEANUP_DEPTH; i++)
        path = textf("%s/d", path);
    make_files(
        textf("p=%s; mkdir -p deepest$p deeper$p/d && touch deepest$p/f deeper$p/{f,d/f}", path));
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = name_deep_folders}}, .after_init = cap);
    CHECK(!exists("deepest") && !exists(textf("deeper%s/f", path)));
    CHECK(exists(textf("deeper%s/d/f", path)));
}
