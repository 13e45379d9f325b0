/* Joins two jobs that were started apart. `join accept` publishes a port, and `join connect` looks
 * it up once the file "published" exists. Both add up a 1 from every rank. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static MPI_Comm accept_other_job(int rank)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;

    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("join", MPI_INFO_NULL, port);
        fclose(fopen("published", "w"));
    }
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    return inter;
}

static MPI_Comm connect_to_other_job(int rank)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;

    while (access("published", F_OK) != 0)
        usleep(10000);
    if (rank == 0)
        MPI_Lookup_name("join", MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    return inter;
}

int main(int argc, char **argv)
{
    MPI_Comm inter, all;
    int rank, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "accept") == 0)
        inter = accept_other_job(rank);
    else
        inter = connect_to_other_job(rank);
    MPI_Intercomm_merge(inter, 0, &all);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, all);
    MPI_Barrier(all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
    if (rank == 0)
        printf("%s gave %d\n", argv[1], sum);
    return MPI_Finalize();
}
