/* Says its pid once its shared memory is in use, and stays until it is killed. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (;;)
        pause();
}
