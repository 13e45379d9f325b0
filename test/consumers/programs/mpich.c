/* An MPI program for the tests of MPICH. Its first argument names what it does. It checks its own
 * results, and rank 0 prints one line when they are right. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "rank %d, line %d: %s does not hold\n", rank, line, condition);
        exit(1);
    }
}

static void exchange(MPI_Comm comm)
{
    int me, count;

    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &count);
    int *sent = calloc(2 * (size_t)count, sizeof *sent), *received = sent + count;
    CHECK(sent != NULL);
    for (int i = 0; i < count; i++)
        sent[i] = me * 1000 + i;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, comm);
    for (int i = 0; i < count; i++)
        CHECK(received[i] == i * 1000 + me);
    free(sent);
}

static void names(char **argv)
{
    const char *service = "deep sea", *published = "tag#0$port#1=a;b$";
    char port[MPI_MAX_PORT_NAME] = "";

    (void)argv;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0)
        CHECK(MPI_Publish_name(service, MPI_INFO_NULL, published) == MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(MPI_Lookup_name(service, MPI_INFO_NULL, port) == MPI_SUCCESS);
    CHECK(strcmp(port, published) == 0);
    CHECK(MPI_Lookup_name("deep", MPI_INFO_NULL, port) != MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        CHECK(MPI_Unpublish_name(service, MPI_INFO_NULL, published) == MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(MPI_Lookup_name(service, MPI_INFO_NULL, port) != MPI_SUCCESS);
    if (rank == 0)
        printf("names: %s\n", published);
}

static void abort_job(char **argv)
{
    (void)argv;
    if (rank == size - 1)
        MPI_Abort(MPI_COMM_WORLD, 7);
    /* MPICH 5 returns from MPI_Abort. */
    for (;;)
        pause();
}

/* Both sides of a spawn exchange data, and the parents count the children's application numbers. */
static void meet(MPI_Comm other, int is_child)
{
    MPI_Comm all;
    int *appnum, found, mine = 0, sum, count;

    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    CHECK(found);
    if (is_child)
        mine = *appnum;
    MPI_Intercomm_merge(other, is_child, &all);
    exchange(all);
    MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_remote_size(other, &count);
    if (!is_child && rank == 0)
        printf("spawn: children=%d appnums=%d\n", count, sum);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
}

static void spawn(char **argv)
{
    char *first[] = {"child", "two words", NULL}, *second[] = {"child", "two words", "/", NULL};
    char *programs[] = {argv[0], argv[0]}, **arguments[] = {first, second};
    MPI_Info hints[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    MPI_Comm children;

    MPI_Comm_spawn(argv[0], first, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    meet(children, 0);
    MPI_Info_create(&hints[1]);
    MPI_Info_set(hints[1], "wdir", "/");
    MPI_Comm_spawn_multiple(2, programs, arguments, (int[]){1, 2}, hints, 0, MPI_COMM_WORLD,
                            &children, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&hints[1]);
    meet(children, 0);
}

static void child(char **argv)
{
    char folder[4096];
    MPI_Comm parents;

    CHECK(argv[2] && strcmp(argv[2], "two words") == 0);
    CHECK(!argv[3] || (getcwd(folder, sizeof folder) && strcmp(folder, argv[3]) == 0));
    MPI_Comm_get_parent(&parents);
    CHECK(parents != MPI_COMM_NULL);
    meet(parents, 1);
}

/* Each session after the first sends `init` again. */
static int sessions(void)
{
    for (int round = 0; round < 3; round++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;

        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        exchange(comm);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    if (rank == 0)
        printf("sessions: ranks=%d\n", size);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(char **argv);
    } modes[] = {
        {"names", names},
        {"abort", abort_job},
        {"spawn", spawn},
        {"child", child},
    };

    if (argc > 1 && strcmp(argv[1], "sessions") == 0)
        return sessions();
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof modes[0]; i++) {
        if (strcmp(argv[1], modes[i].name) != 0)
            continue;
        MPI_Init(NULL, NULL);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        modes[i].run(argv);
        return MPI_Finalize();
    }
    fprintf(stderr, "usage: %s names|abort|spawn|sessions\n", argv[0]);
    return 2;
}
