/* MPI's dynamic processes. The first argument names what to do. A spawned copy adds up the ranks of
 * all with its parents, and spawns again while its second argument is above 0. A last argument
 * "libraries" shows which libpmix is in use. */
#include "libraries.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *program;
static int rank;

/* Each process gives `share`. Disconnects, and returns the sum. */
static int add_up(MPI_Comm inter, int share)
{
    MPI_Comm all;
    int sum;

    MPI_Intercomm_merge(inter, 0, &all);
    MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
    return sum;
}

/* Returns the number of processes that come of it. */
static int spawn(int count, int depth)
{
    char levels[16];
    MPI_Comm inter;

    snprintf(levels, sizeof levels, "%d", depth - 1);
    MPI_Comm_spawn(program, (char *[]){"child", levels, NULL}, count, MPI_INFO_NULL, 0,
                   MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE);
    return add_up(inter, 0);
}

static int be_child(MPI_Comm parent, int depth)
{
    int *app, found, below = depth > 0 ? spawn(2, depth) : 0;

    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &found);
    return add_up(parent, 1 + (found ? 100 * *app : 0) + (rank == 0 ? below : 0));
}

static int spawn_multiple(void)
{
    char *words[] = {"child", "0", NULL};
    MPI_Comm inter;

    MPI_Comm_spawn_multiple(2, (char *[]){program, program}, (char **[]){words, words},
                            (int[]){1, 2}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0,
                            MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE);
    return add_up(inter, 0);
}

/* The client is a job that is spawned, disconnects, and then finds the server by name alone. */
static int serve(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter;

    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("sums", MPI_INFO_NULL, port);
    }
    MPI_Comm_spawn(program, (char *[]){"client", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&inter);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    if (rank == 0) {
        MPI_Unpublish_name("sums", MPI_INFO_NULL, port);
        MPI_Close_port(port);
    }
    return add_up(inter, 1);
}

static void be_client(MPI_Comm parent)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter;

    MPI_Comm_disconnect(&parent);
    if (rank == 0)
        MPI_Lookup_name("sums", MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    add_up(inter, 10);
}

/* Rank 2 is killed. A receive from it fails, and ranks 0 and 1 go on. */
static int survive(void)
{
    int got = 0, class;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2)
        raise(SIGKILL);
    MPI_Error_class(MPI_Recv(&got, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), &class);
#ifdef MPI_ERR_PROC_FAILED
    if (class == MPI_ERR_PROC_FAILED)
        printf("rank %d: the receive failed\n", rank);
#endif
    MPI_Sendrecv(&(int){41 + rank}, 1, MPI_INT, 1 - rank, 1, &got, 1, MPI_INT, 1 - rank, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return got;
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    int number = argc > 2 ? atoi(argv[2]) : 0, result = 0;

    program = argv[0];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    if (strcmp(argv[argc - 1], "libraries") == 0)
        print_libraries();
    if (strcmp(argv[1], "child") == 0)
        be_child(parent, number);
    if (strcmp(argv[1], "client") == 0)
        be_client(parent);
    if (strcmp(argv[1], "nest") == 0)
        result = spawn(2, number);
    for (int i = 0; i < number && strcmp(argv[1], "loop") == 0; i++)
        result += spawn(1, 1);
    if (strcmp(argv[1], "multiple") == 0)
        result = spawn_multiple();
    if (strcmp(argv[1], "serve") == 0)
        result = serve();
    if (strcmp(argv[1], "survive") == 0)
        result = survive();
    if (rank == 0 && result)
        printf("%s gave %d\n", argv[1], result);
    fflush(stdout);
    MPI_Finalize();
    return 0;
}
