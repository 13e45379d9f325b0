/* An ordinary MPI program, which knows nothing of PMIx: the ranks add up their numbers.
 *
 *     mpicc mpi.c -o mpi
 *     pmixrun -n 4 ./mpi
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("MPI rank %d of %d: the ranks add up to %d\n", rank, size, sum);
    MPI_Finalize();
    return 0;
}
