/* The MPIs' shared-memory files go even when pmixrun is killed. */
#include "support/peers.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_shared_memory_goes(enum mpi mpi)
{
    struct command *run = command_start("exec pmixrun -n 2 %s", mpi_program(mpi, "linger"));

    EVENTUALLY(command_printed(run, "\n"));

    char *files =
        RUN_OK("grep -o '/dev/shm/[^ ]*$' /proc/%ld/maps", strtol(run->out, NULL, 10))->out;

    kill(run->pid, SIGKILL);
    EVENTUALLY(command_all_ended(run));
    for (char *file; (file = strsep(&files, "\n")) && *file;)
        CHECK(access(file, F_OK) != 0);
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

Test(leftovers, none_of_open_mpi_4)
{
    check_shared_memory_goes(OPEN_MPI_4);
}

Test(leftovers, none_of_open_mpi_5)
{
    check_shared_memory_goes(OPEN_MPI_5);
}

Test(leftovers, none_of_mpich_5)
{
    check_shared_memory_goes(MPICH_5);
}
