/* A program on Slurm's libpmi2. Each argument names a group of commands to send; together they are
 * all of PMI-2. It checks its own results, and rank 0 prints a line for each group. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int spawned, size, rank, appnum;
static char job[256];
static const char *program;

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "rank %d, line %d: %s does not hold\n", rank, line, condition);
        exit(1);
    }
}

static int holds_key(const char *jobid, const char *key, const char *expected)
{
    char value[PMI2_MAX_VALLEN];
    int length;

    return PMI2_KVS_Get(jobid, PMI2_ID_NULL, key, value, sizeof value, &length) == PMI2_SUCCESS &&
           (!expected || strcmp(value, expected) == 0);
}

/* The second round puts the same keys again. */
static void keys(void)
{
    char key[PMI2_MAX_KEYLEN], value[PMI2_MAX_VALLEN];

    for (int round = 0; round < 2; round++) {
        snprintf(key, sizeof key, "key-%d", rank);
        snprintf(value, sizeof value, "%d of %d;rc=1; \n", round, rank);
        CHECK(PMI2_KVS_Put(key, value) == PMI2_SUCCESS);
        CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
        for (int other = 0; other < size; other++) {
            snprintf(key, sizeof key, "key-%d", other);
            snprintf(value, sizeof value, "%d of %d;rc=1; \n", round, other);
            CHECK(holds_key(other % 2 ? job : NULL, key, value));
        }
        CHECK(!holds_key(NULL, "never-put", NULL));
        CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    }
}

static void ring(void)
{
    char mine[32], left[32], right[32], expected[32];
    int position, count;

    for (int round = 0; round < 5; round++) {
        snprintf(mine, sizeof mine, "%d;%d", round, rank);
        CHECK(PMIX_Ring(mine, &position, &count, left, right, sizeof left) == PMI2_SUCCESS);
        CHECK(position == rank && count == size);
        snprintf(expected, sizeof expected, "%d;%d", round, (rank + size - 1) % size);
        CHECK(strcmp(left, expected) == 0);
        snprintf(expected, sizeof expected, "%d;%d", round, (rank + 1) % size);
        CHECK(strcmp(right, expected) == 0);
    }
}

/* For one node. */
static void attributes(void)
{
    char value[PMI2_MAX_VALLEN], expected[64];
    int found;

    if (rank == size - 1)
        CHECK(PMI2_Info_PutNodeAttr("segment", "a;b") == PMI2_SUCCESS);
    CHECK(PMI2_Info_GetNodeAttr("segment", value, sizeof value, &found, 1) == PMI2_SUCCESS);
    CHECK(found && strcmp(value, "a;b") == 0);
    CHECK(PMI2_Info_GetNodeAttr("other", value, sizeof value, &found, 0) == PMI2_SUCCESS && !found);

    snprintf(expected, sizeof expected, "(vector,(0,1,%d))", size);
    CHECK(PMI2_Info_GetJobAttr("PMI_process_mapping", value, sizeof value, &found) == PMI2_SUCCESS);
    CHECK(found && strcmp(value, expected) == 0);
    CHECK(PMI2_Info_GetJobAttr("universeSize", value, sizeof value, &found) == PMI2_SUCCESS);
    CHECK(found && atoi(value) >= size);
    CHECK(PMI2_Info_GetJobAttr("other", value, sizeof value, &found) == PMI2_SUCCESS && !found);
}

static void names(void)
{
    char port[64];

    if (rank == 0)
        CHECK(PMI2_Nameserv_publish("deep sea", NULL, "a port;") == PMI2_SUCCESS);
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    CHECK(PMI2_Nameserv_lookup("deep sea", NULL, port, sizeof port) == PMI2_SUCCESS);
    CHECK(strcmp(port, "a port;") == 0);
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    if (rank == 0)
        CHECK(PMI2_Nameserv_unpublish("deep sea", NULL) == PMI2_SUCCESS);
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    CHECK(PMI2_Nameserv_lookup("deep sea", NULL, port, sizeof port) != PMI2_SUCCESS);
}

/* Reads a key of the other job, once that has put it. */
static void visit(const char *other)
{
    CHECK(PMI2_Job_Connect(other, &(PMI2_Connect_comm_t){0}) == PMI2_SUCCESS);
    while (!holds_key(other, "own-name", NULL))
        usleep(1000);
    CHECK(holds_key(other, "own-name", other));
    CHECK(PMI2_Job_Disconnect(other) == PMI2_SUCCESS);
}

static int start(const char *path, char *new_job, int room)
{
    MPID_Info preput = {.key = "parent", .value = job}, hint = {.key = "wdir", .value = "/"};
    const char *arguments[] = {"child"};
    int errors[3];

    return PMI2_Job_Spawn(2, (const char *[]){program, path}, (int[]){1, 1},
                          (const char **[]){arguments, arguments}, (int[]){1, 2}, (int[]){0, 1},
                          (const MPID_Info *[]){NULL, &hint}, 1, (const MPID_Info *[]){&preput},
                          new_job, room, errors);
}

static void spawn(void)
{
    char children[256];
    int length;

    CHECK(!spawned);
    CHECK(PMI2_KVS_Put("own-name", job) == PMI2_SUCCESS);
    if (rank == 0) {
        CHECK(start("/no/such/program", children, sizeof children) != PMI2_SUCCESS);
        CHECK(start(program, children, sizeof children) == PMI2_SUCCESS);
        CHECK(PMI2_KVS_Put("children", children) == PMI2_SUCCESS);
    }
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    CHECK(PMI2_KVS_Get(job, 0, "children", children, sizeof children, &length) == PMI2_SUCCESS);
    visit(children);
    CHECK(PMI2_Job_Connect("no such job", &(PMI2_Connect_comm_t){0}) != PMI2_SUCCESS);
}

static void child(void)
{
    char parent[256], folder[4096];
    int length;

    CHECK(spawned && size == 3 && appnum == (rank > 0));
    CHECK(appnum == 0 || (getcwd(folder, sizeof folder) && strcmp(folder, "/") == 0));
    CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, "parent", parent, sizeof parent, &length) ==
          PMI2_SUCCESS);
    CHECK(PMI2_KVS_Put("own-name", job) == PMI2_SUCCESS);
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    visit(parent);
}

static void abort_job(void)
{
    if (rank == size - 1)
        PMI2_Abort(1, "out of; patience");
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } groups[] = {
        {"keys", keys},   {"ring", ring},   {"attributes", attributes}, {"names", names},
        {"spawn", spawn}, {"child", child}, {"abort", abort_job},
    };

    program = argv[0];
    CHECK(PMI2_Init(&spawned, &size, &rank, &appnum) == PMI2_SUCCESS);
    CHECK(PMI2_Job_GetId(job, sizeof job) == PMI2_SUCCESS);
    for (int arg = 1; arg < argc; arg++) {
        size_t i = 0;

        while (strcmp(argv[arg], groups[i].name) != 0)
            CHECK(++i < sizeof groups / sizeof groups[0]);
        groups[i].run();
        if (rank == 0)
            printf("%s: ranks=%d\n", argv[arg], size);
    }
    return PMI2_Finalize();
}
