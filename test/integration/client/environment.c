/* How a rank finds its server by its environment: in a container, and under nested launchers. */
#include "support/cluster.h"
#include "support/mock_host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As a container runtime does, which passes on only PMIX_*. */
#define IN_CONTAINER                                                                               \
    "env -u UVPMIX_JOB -u UVPMIX_SERVER -u UVPMIX_SERVER_ABSTRACT -u UVPMIX_SERVER_SECRET "

RANK_SCENARIO(meet)
{
    CHECK_EQ(job_size(), atoi(scenario_args[0]));
    put_string("word", "hello");
    exchange();
    CHECK_STR(get_string(peer(0), "word"), "hello");
}

Test(a_rank, needs_only_the_pmix_variables)
{
    RUN_OK("pmixrun -n 2 " IN_CONTAINER "%s 2", scenario_command(meet));
    RUN_OK("pmixrun -n 2 " IN_CONTAINER "PMIX_UVPMIX_SERVER=/not/mounted %s 2",
           scenario_command(meet));
    RUN_OK("pmixrun -n 2 " IN_CONTAINER "PMIX_UVPMIX_SERVER_ABSTRACT= %s 2",
           scenario_command(meet));
}

Test(a_rank, joins_the_innermost_launcher)
{
    RUN_OK("pmixrun -n 1 pmixrun -n 3 " IN_CONTAINER "%s 3", scenario_command(meet));
    /* What an outer launcher has left: an OpenPMIx, and a uvpmix whose other names are gone. */
    RUN_OK("pmixrun -n 2 " IN_CONTAINER "PMIX_SERVER_URI41=x %s 2", scenario_command(meet));
    RUN_OK("pmixrun -n 2 env UVPMIX_JOB=outer UVPMIX_SERVER=/outer UVPMIX_SERVER_ABSTRACT= %s 2",
           scenario_command(meet));
}

SCENARIO(be_refused)
{
    CHECK_STATUS(PMIx_Init(NULL, NULL, 0), PMIx_Error_code(scenario_args[0]));
    CHECK(!PMIx_Initialized());
}

Test(a_rank, of_an_inner_openpmix_does_not_join_our_outer_server)
{
    struct command *run =
        RUN_OK("pmixrun -n 1 env PMIX_NAMESPACE=inner PMIX_SERVER_URI41=x %s PMIX_ERR_BAD_PARAM",
               scenario_command(be_refused));

    CHECK_CONTAINS(run->err, "PMIX_SERVER_URI41 is no address");
}

Test(a_rank, with_a_name_and_no_server_fails_with_a_line)
{
    struct command *run =
        RUN_OK("PMIX_NAMESPACE=job7 PMIX_RANK=1 %s PMIX_ERR_INIT", scenario_command(be_refused));

    CHECK_CONTAINS(run->err, "job7");
    CHECK_CONTAINS(run->err, "PMIX_UVPMIX_SERVER");
    CHECK_EQ(occurrences(run->err, "\n"), 1);
}

/* The socket that a task is given while slurmstepd's PMIX_SERVER_TMPDIR is that folder. */
static void check_socket_of_task(const char *folder)
{
    char **env = NULL;
    int found = 0;

    setenv("PMIX_SERVER_TMPDIR", textf("%s/%s", test_folder(), folder), 1);
    CHECK_OK(PMIx_server_setup_fork(proc_of("slurm.pmix.7.0", 0), &env));
    for (char **entry = env; *entry; entry++) {
        const char *path = strstr(*entry, "UVPMIX_SERVER=");

        if (path) {
            path = strchr(path, '=') + 1;
            CHECK_CONTAINS(path, folder);
            CHECK_EQ(access(path, F_OK), 0);
            found++;
        }
    }
    CHECK_EQ(found, 2);
    PMIx_Argv_free(env);
}

SCENARIO(play_slurmstepd)
{
    CHECK(chdir(test_folder()) == 0 && mkdir("spool", 0755) == 0);
    CHECK(mkdir("spool/pmix.7.0", 0700) == 0 && symlink("spool", "mounted") == 0);
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_TMPDIR, "spool/pmix.7.0/"))));
    CHECK_OK(mock_register("slurm.pmix.7.0"));
    check_socket_of_task("mounted"); /* an OCI step */
    check_socket_of_task("mounted/");
    check_socket_of_task("mounted/pmix.7.0/");
    check_socket_of_task("spool/pmix.7.0");
    CHECK_OK(PMIx_server_finalize());
}

Test(a_rank, in_slurms_container_is_told_the_socket_below_the_mount_point)
{
    RUN_OK("%s", scenario_command(play_slurmstepd));
}
