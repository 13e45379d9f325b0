/* Rank 5 waits for a message that nobody sends, and the others for rank 5. */
#include <mpi.h>
#include <stdio.h>

static void wait_for_a_message(void)
{
    int number;

    MPI_Recv(&number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d is up\n", rank);
    fflush(stdout);
    if (rank == 5)
        wait_for_a_message();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
