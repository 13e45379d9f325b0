/* MPI sessions: a communicator for each process set that this process is in, twice over. */
#include "libraries.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void add_up(MPI_Session session, const char *name)
{
    MPI_Group group;
    MPI_Comm comm;
    int rank, size, sum;

    MPI_Group_from_session_pset(session, name, &group);
    MPI_Group_rank(group, &rank);
    if (rank != MPI_UNDEFINED) {
        MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_size(comm, &size);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
        if (rank == 0)
            printf("%s: %d ranks add up to %d\n", name, size, sum);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&group);
}

int main(int argc, char **argv)
{
    MPI_Session session;
    int count;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    if (strcmp(argv[argc - 1], "libraries") == 0)
        print_libraries();
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int i = 0; i < 2 * count; i++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        int length = sizeof name;

        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i % count, &length, name);
        add_up(session, name);
    }
    MPI_Session_finalize(&session);
    return 0;
}
