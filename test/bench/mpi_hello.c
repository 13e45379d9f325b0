/* An MPI hello that also says which PMIx it has loaded. */
#include "measure.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    report("rank", rank);
    report("size", size);
    report_library();
    MPI_Finalize();
    return 0;
}
