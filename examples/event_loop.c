/* A PMIx host that has a libuv loop of its own, and only one thread. With PMIX_EXTERNAL_PROGRESS
 * the library starts none: the loop polls one descriptor and calls PMIx_Progress, and upcalls come
 * from inside that call. So the host's state needs no lock. Otherwise this does what host.c does.
 *
 *     cc -D_GNU_SOURCE event_loop.c -o event_loop $(pkg-config --cflags --libs pmix libuv)
 *     ./event_loop 4 ./client
 */
#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>
#include <uvpmix.h>

enum {
    MOST_RANKS = 1024
};

static pmix_nspace_t job;
static int size, job_status;
static uv_process_t ranks[MOST_RANKS];
static uv_poll_t library;

/* The first failure decides the exit status. */
static void end_job(int status)
{
    if (job_status == 0)
        job_status = status;
    for (int rank = 0; rank < size; rank++) {
        if (uv_is_active((uv_handle_t *)&ranks[rank]))
            uv_process_kill(&ranks[rank], SIGKILL);
    }
}

/* A PMIx_server_* call without a callback runs the library until it is done. */
static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        fprintf(stderr, "event_loop: %s: %s\n", call, PMIx_Error_string(status));
        end_job(EXIT_FAILURE);
        PMIx_server_finalize();
        exit(EXIT_FAILURE);
    }
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status,
                              const char message[], pmix_proc_t procs[], size_t nprocs,
                              pmix_op_cbfunc_t done, void *context)
{
    (void)object, (void)procs, (void)nprocs, (void)done, (void)context;
    fprintf(stderr, "event_loop: rank %u aborted: %s\n", proc->rank,
            message ? message : "no message");
    end_job(status % 256 ? status : EXIT_FAILURE); /* an exit status keeps only 8 bits */
    return PMIX_OPERATION_SUCCEEDED;
}

static void on_library_ready(uv_poll_t *poll, int status, int events)
{
    (void)poll, (void)status, (void)events;
    PMIx_Progress();
}

static void start_server(void)
{
    pmix_server_module_t upcalls = {.abort = on_abort};
    pmix_info_t external;
    int fd;

    check(PMIx_Info_load(&external, PMIX_EXTERNAL_PROGRESS, NULL, PMIX_BOOL), "PMIx_Info_load");
    check(PMIx_server_init(&upcalls, &external, 1), "PMIx_server_init");
    check(uvpmix_progress_fd(&fd), "uvpmix_progress_fd");
    if (uv_poll_init(uv_default_loop(), &library, fd) != 0)
        check(PMIX_ERROR, "uv_poll_init");
    uv_poll_start(&library, UV_READABLE, on_library_ready);
    uv_unref((uv_handle_t *)&library); /* the loop ends with the last rank */
}

static void stop_server(void)
{
    /* Finalize closes the descriptor, so stop polling first. */
    uv_close((uv_handle_t *)&library, NULL);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    check(PMIx_server_finalize(), "PMIx_server_finalize");
}

static void register_job(void)
{
    char node[256] = "", all_ranks[32], *node_map, *proc_map;
    uint32_t universe = (uint32_t)size;
    pmix_info_t *info;

    gethostname(node, sizeof node - 1);
    snprintf(all_ranks, sizeof all_ranks, "0-%d", size - 1);
    check(PMIx_generate_regex(node, &node_map), "PMIx_generate_regex");
    check(PMIx_generate_ppn(all_ranks, &proc_map), "PMIx_generate_ppn");

    PMIX_INFO_CREATE(info, 3);
    check(PMIx_Info_load(&info[0], PMIX_NODE_MAP, node_map, PMIX_STRING), "PMIx_Info_load");
    check(PMIx_Info_load(&info[1], PMIX_PROC_MAP, proc_map, PMIX_STRING), "PMIx_Info_load");
    check(PMIx_Info_load(&info[2], PMIX_UNIV_SIZE, &universe, PMIX_UINT32), "PMIx_Info_load");
    check(PMIx_server_register_nspace(job, size, info, 3, NULL, NULL), "register_nspace");
    PMIX_INFO_FREE(info, 3);
    free(node_map);
    free(proc_map);
}

static void on_rank_exit(uv_process_t *process, int64_t status, int signal)
{
    pmix_proc_t proc;

    PMIX_LOAD_PROCID(&proc, job, (pmix_rank_t)(process - ranks));
    uv_close((uv_handle_t *)process, NULL);
    PMIx_server_deregister_client(&proc, NULL, NULL);
    if (signal != 0)
        end_job(128 + signal);
    else if (status != 0)
        end_job((int)status);
}

static void start_rank(int rank, char **argv)
{
    uv_stdio_container_t streams[] = {
        {.flags = UV_IGNORE},
        {.flags = UV_INHERIT_FD, .data.fd = STDOUT_FILENO},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    uv_process_options_t options = {
        .file = argv[0],
        .args = argv,
        .env = PMIx_Argv_copy(environ),
        .stdio = streams,
        .stdio_count = 3,
        .exit_cb = on_rank_exit,
    };
    pmix_proc_t proc;

    PMIX_LOAD_PROCID(&proc, job, (pmix_rank_t)rank);
    check(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL),
          "register_client");
    check(PMIx_server_setup_fork(&proc, &options.env), "setup_fork");

    int error = uv_spawn(uv_default_loop(), &ranks[rank], &options);
    if (error) {
        fprintf(stderr, "event_loop: %s: %s\n", argv[0], uv_strerror(error));
        uv_close((uv_handle_t *)&ranks[rank], NULL);
        end_job(127);
    }
    PMIx_Argv_free(options.env);
}

int main(int argc, char **argv)
{
    size = argc > 2 ? atoi(argv[1]) : 0;
    if (size < 1 || size > MOST_RANKS) {
        fprintf(stderr, "usage: event_loop RANKS PROGRAM [ARGUMENT...], with 1 to %d ranks\n",
                MOST_RANKS);
        return 2;
    }
    snprintf(job, sizeof job, "example.%d@1", (int)getpid());

    start_server();
    register_job();
    for (int rank = 0; rank < size && job_status == 0; rank++)
        start_rank(rank, argv + 2);
    if (job_status != 0)
        end_job(job_status); /* an abort may have come while the last rank was registered */
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    stop_server();
    return job_status;
}
