/* What people expect of a launcher, with real programs: two jobs that join, a debugger that gets
 * Ctrl-C, and a spawn on a busy machine. */
#include "support/peers.h"

#include <signal.h>
#include <stdlib.h>

static void joins_by_a_name(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "join");
    struct command *server = command_start("pmixrun --share-names -n 2 %s accept", program);
    struct command *client = RUN_OK("pmixrun --share-names -n 1 %s connect", program);

    CHECK_CONTAINS(client->out, "connect gave 3\n");
    CHECK_CONTAINS(command_wait(server)->out, "accept gave 3\n");
    CHECK_EQ(server->status, 0);
    CHECK_NO_COMPLAINT(client);
    CHECK_NO_COMPLAINT(server);
}

Test(habits, two_jobs_of_open_mpi_4_join)
{
    joins_by_a_name(OPEN_MPI_4);
}

Test(habits, two_jobs_of_open_mpi_5_join)
{
    joins_by_a_name(OPEN_MPI_5);
}

Test(habits, two_jobs_of_mpich_5_join)
{
    setenv("UCX_TLS", "tcp", 1); /* an address with every transport does not fit MPICH's port */
    joins_by_a_name(MPICH_5);
}

Test(habits, mpich_5_spawns_though_a_child_is_late)
{
    const char *program = mpi_program(MPICH_5, "brief_parent");
    const char *preload = plain_program("late_endpoint", "-shared -fPIC -ldl");

    CHECK_STR(RUN_OK("pmixrun -n 2 -x LD_PRELOAD=$PWD/%s $PWD/%s", preload, program)->out,
              "late\n");
}

Test(habits, gdb_in_a_rank_survives_ctrl_c)
{
    need_package("gdb", "command -v gdb");

    struct command *run = command_start(
        "mkfifo keys; exec pmixrun --grace 0 -n 1 gdb -nx -q -ex run --args sh -c "
        "'exec sleep 600' : -n 1 sh -c 'until [ -e done ]; do sleep 0.1; done' <>keys");

    EVENTUALLY(command_printed(run, "is executing new program"));
    kill(run->pid, SIGINT);
    EVENTUALLY(command_printed(run, "received signal SIGINT"));
    RUN_OK("printf 'print 6 * 7\\nkill\\nquit\\n' >keys; touch done");
    CHECK_EQ(command_wait(run)->status, 0);
    CHECK_CONTAINS(run->out, "$1 = 42");
}
