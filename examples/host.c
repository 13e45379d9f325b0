/* A complete PMIx host for one machine: it starts a server, describes a job, runs its ranks and
 * waits for them. That is enough for Open MPI. The library serves Put, Get and Fence on one node
 * by itself; a host that spans nodes adds the upcalls fence_nb and direct_modex.
 *
 *     cc -D_GNU_SOURCE host.c -o host $(pkg-config --cflags --libs pmix)
 *     ./host 4 ./client
 */
#include <pmix_server.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_RANKS = 1024
};

static pmix_nspace_t job;
static int size;
static _Atomic pid_t pids[MOST_RANKS];
static atomic_int job_status;

/* The first failure decides the exit status. Upcalls come here from the library's thread. */
static void end_job(int status)
{
    atomic_compare_exchange_strong(&job_status, &(int){0}, status);
    for (int rank = 0; rank < size; rank++) {
        pid_t pid = pids[rank];

        if (pid > 0)
            kill(pid, SIGKILL);
    }
}

/* A PMIx_server_* call without a callback blocks, and may report success in either way. */
static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        fprintf(stderr, "host: %s: %s\n", call, PMIx_Error_string(status));
        end_job(EXIT_FAILURE);
        PMIx_server_finalize();
        exit(EXIT_FAILURE);
    }
}

/* An upcall that has its answer at once may return it, and need not call back. */
static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status,
                              const char message[], pmix_proc_t procs[], size_t nprocs,
                              pmix_op_cbfunc_t done, void *context)
{
    (void)object, (void)procs, (void)nprocs, (void)done, (void)context;
    fprintf(stderr, "host: rank %u aborted: %s\n", proc->rank, message ? message : "no message");
    end_job(status % 256 ? status : EXIT_FAILURE); /* an exit status keeps only 8 bits */
    return PMIX_OPERATION_SUCCEEDED;
}

/* The library derives the rest (sizes, local ranks, peers, host names) from the two maps. */
static void register_job(void)
{
    char node[256] = "", ranks[32], *node_map, *proc_map;
    uint32_t universe = (uint32_t)size;
    pmix_info_t *info;

    gethostname(node, sizeof node - 1);
    snprintf(ranks, sizeof ranks, "0-%d", size - 1);
    check(PMIx_generate_regex(node, &node_map), "PMIx_generate_regex");
    check(PMIx_generate_ppn(ranks, &proc_map), "PMIx_generate_ppn");

    PMIX_INFO_CREATE(info, 3);
    check(PMIx_Info_load(&info[0], PMIX_NODE_MAP, node_map, PMIX_STRING), "PMIx_Info_load");
    check(PMIx_Info_load(&info[1], PMIX_PROC_MAP, proc_map, PMIX_STRING), "PMIx_Info_load");
    check(PMIx_Info_load(&info[2], PMIX_UNIV_SIZE, &universe, PMIX_UINT32), "PMIx_Info_load");
    check(PMIx_server_register_nspace(job, size, info, 3, NULL, NULL), "register_nspace");
    PMIX_INFO_FREE(info, 3);
    free(node_map);
    free(proc_map);
}

static void start_rank(int rank, char **argv)
{
    char **env = PMIx_Argv_copy(environ);
    pmix_proc_t proc;
    pid_t pid;

    PMIX_LOAD_PROCID(&proc, job, (pmix_rank_t)rank);
    check(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL),
          "register_client");
    check(PMIx_server_setup_fork(&proc, &env), "setup_fork");

    int error = posix_spawnp(&pid, argv[0], NULL, NULL, argv, env);
    if (error) {
        fprintf(stderr, "host: %s: %s\n", argv[0], strerror(error));
        end_job(127);
    } else {
        pids[rank] = pid;
    }
    PMIx_Argv_free(env);
}

static void wait_for_ranks(void)
{
    int status;

    for (pid_t pid; (pid = wait(&status)) > 0;) {
        for (int rank = 0; rank < size; rank++) {
            pmix_proc_t proc;

            if (pids[rank] != pid)
                continue;
            pids[rank] = 0;
            /* This tells the library that the rank will join no more fences. */
            PMIX_LOAD_PROCID(&proc, job, (pmix_rank_t)rank);
            PMIx_server_deregister_client(&proc, NULL, NULL);
            if (status != 0)
                end_job(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
        }
    }
}

int main(int argc, char **argv)
{
    pmix_server_module_t upcalls = {.abort = on_abort};

    size = argc > 2 ? atoi(argv[1]) : 0;
    if (size < 1 || size > MOST_RANKS) {
        fprintf(stderr, "usage: host RANKS PROGRAM [ARGUMENT...], with 1 to %d ranks\n",
                MOST_RANKS);
        return 2;
    }
    /* Open MPI wants a name of the form base@number, and makes file names from it. */
    snprintf(job, sizeof job, "example.%d@1", (int)getpid());

    check(PMIx_server_init(&upcalls, NULL, 0), "PMIx_server_init");
    register_job();
    for (int rank = 0; rank < size && job_status == 0; rank++)
        start_rank(rank, argv + 2);
    if (job_status != 0)
        end_job(job_status);
    wait_for_ranks();
    PMIx_server_deregister_nspace(job, NULL, NULL);
    check(PMIx_server_finalize(), "PMIx_server_finalize");
    return job_status;
}
