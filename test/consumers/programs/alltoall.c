/* Every rank sends every other a number, and checks what it gets. Rank 0 then prints the node of
 * each rank, and how many ranks share its memory.
 *
 * `alltoall abort` and `alltoall kill` go on to end the last rank while the others wait for it. */
#include "libraries.h"

#include <mpi.h>
#include <signal.h>
#include <stdlib.h>

enum {
    MOST_RANKS = 256,
    NAME_BYTES = 64
};

static int exchange(int rank, int size)
{
    int sent[MOST_RANKS], received[MOST_RANKS], wrong = 0, all_wrong = 0;

    for (int peer = 0; peer < size; peer++)
        sent[peer] = rank * size + peer;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; peer++)
        wrong += received[peer] != peer * size + rank;
    MPI_Allreduce(&wrong, &all_wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return all_wrong;
}

static void print_placement(int rank, int size)
{
    static char names[MOST_RANKS][NAME_BYTES];
    char name[NAME_BYTES] = "";
    MPI_Comm node;
    int neighbours;

    gethostname(name, sizeof name - 1);
    MPI_Gather(name, NAME_BYTES, MPI_CHAR, names, NAME_BYTES, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    if (rank != 0)
        return;
    printf("nodes:");
    for (int peer = 0; peer < size; peer++)
        printf(" %s", names[peer]);
    printf("\nsharing memory: %d\n", neighbours);
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    print_libraries();
    if (size > MOST_RANKS || exchange(rank, size) != 0)
        return EXIT_FAILURE;
    print_placement(rank, size);
    if (rank == 0)
        printf("all-to-all of %d is right\n", size);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD); /* or the job could end before rank 0 has printed */

    if (rank == size - 1 && strcmp(ending, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == size - 1 && strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
