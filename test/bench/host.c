/* The bench host: one server that plays one node of a job, and starts its clients.
 *
 *   bench-host [OPTION]... [CLIENT ARGUMENT...]
 *     -l RANKS    ranks on node 0 (1)              -N NODES  nodes in the job (1)
 *     -n CLIENTS  ranks to start (all local ones)  -k NODE   the node to play (0)
 *     -r          describe the job rank by rank    -1        start one client at a time
 *     -b FILE     other nodes' fence blobs         -o FILE   append this node's blob
 *     -s          report its blobs' sizes          -2        have a second host play node 1
 *     -t          share the topology even without a client
 *     -L PATH     the clients' LD_LIBRARY_PATH, if they are to load another library than this host
 *
 * Without a client it only starts and stops the server. The server's files go in $TMPDIR. */
#include "describe.h"
#include "upcalls.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct options {
    struct job job;
    uint32_t node;
    uint32_t clients;
    bool rank_by_rank;
    bool one_at_a_time;
    bool shares_topology;
    bool has_second_host;
    const char *folder;
    char **command;
};

static sem_t registered;

static struct options parse_options(int argc, char **argv)
{
    struct options options = {.job = {1, 1}, .folder = getenv("TMPDIR")};
    int option;

    while ((option = getopt(argc, argv, "+l:N:n:k:r12stb:o:L:")) != -1) {
        switch (option) {
        case 'l':
            options.job.first_node_ranks = parse_count(optarg);
            break;
        case 'N':
            options.job.nodes = parse_count(optarg);
            break;
        case 'n':
            options.clients = parse_count(optarg);
            break;
        case 'k':
            options.node = parse_count(optarg);
            break;
        case 'r':
            options.rank_by_rank = true;
            break;
        case '1':
            options.one_at_a_time = true;
            break;
        case '2':
            options.has_second_host = true;
            break;
        case 's':
            upcalls_report_blobs();
            break;
        case 't':
            options.shares_topology = true;
            break;
        case 'b':
            upcalls_load_blobs(optarg);
            break;
        case 'o':
            upcalls_save_blobs(optarg);
            break;
        case 'L':
            require(setenv("LD_LIBRARY_PATH", optarg, true) == 0, "setenv");
            break;
        default:
            fail("the options are listed in host.c");
        }
    }
    if (!options.folder)
        fail("TMPDIR must name an empty folder");
    if (!options.clients)
        options.clients = job_ranks_on(options.job, options.node);
    options.command = argv + optind;
    return options;
}

/* The child goes on as node 1, whose readings are dropped. */
static void fork_second_host(struct options *options)
{
    int ends[2];

    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "socketpair");

    pid_t child = fork();
    require(child >= 0, "fork");
    if (child > 0) {
        close(ends[1]);
        upcalls_trade_blobs(ends[0], true);
        return;
    }
    close(ends[0]);
    upcalls_trade_blobs(ends[1], false);
    require(freopen("/dev/null", "w", stdout), "/dev/null");
    options->has_second_host = false;
    options->node = 1;
    options->clients = job_ranks_on(options->job, options->node);
}

static void start_server(const struct options *options)
{
    struct node_name name = node_name(options->node);
    pmix_info_t infos[] = {
        {.key = PMIX_SERVER_TMPDIR, .value = {PMIX_STRING, .data.string = (char *)options->folder}},
        {.key = PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = name.text}},
        {.key = PMIX_SERVER_SHARE_TOPOLOGY, .value = {PMIX_BOOL, .data.flag = true}},
    };
    /* Unless it is shared, each client of OpenPMIx 5 and 6 discovers the topology in PMIx_Init. */
    size_t count = options->command[0] || options->shares_topology ? 3 : 2;

    check(PMIx_server_init(&upcalls, infos, count), "PMIx_server_init");
}

static void share_gate(const struct options *options)
{
    int fd = memfd_create("gate", 0);
    struct gate *gate;
    pthread_barrierattr_t shared;
    char number[16];

    require(fd >= 0 && ftruncate(fd, sizeof *gate) == 0, "memfd_create");
    gate = mmap(NULL, sizeof *gate, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(gate != MAP_FAILED, "mmap");
    gate->job = options->job;
    gate->clients = options->clients;
    sem_init(&gate->parked, true, 0);
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&gate->open, &shared, options->clients);
    snprintf(number, sizeof number, "%d", fd);
    require(setenv(GATE_VARIABLE, number, true) == 0, "setenv");
}

static void on_registered(pmix_status_t status, void *call)
{
    check(status, call);
    sem_post(&registered);
}

/* Counts a registration that was accepted: 1 if its callback is to come. */
static uint32_t pending(pmix_status_t status, const char *call)
{
    check(status, call);
    return status == PMIX_SUCCESS;
}

/* As Slurm does, asks for all registrations and then waits for them. */
static void register_job(const struct options *options, const struct description *description)
{
    uint32_t local = job_ranks_on(options->job, options->node);
    pmix_proc_t proc = {JOB_NAME, job_first_rank(options->job, options->node)};
    char nspace_call[] = "PMIx_server_register_nspace";
    char client_call[] = "PMIx_server_register_client";
    uid_t uid = getuid();
    gid_t gid = getgid();
    uint32_t awaited =
        pending(PMIx_server_register_nspace(proc.nspace, (int)local, description->infos,
                                            description->count, on_registered, nspace_call),
                nspace_call);

    for (uint32_t i = 0; i < local; i++, proc.rank++) {
        awaited +=
            pending(PMIx_server_register_client(&proc, uid, gid, NULL, on_registered, client_call),
                    client_call);
    }
    while (awaited--)
        await(&registered);
}

static char **copy_environment(void)
{
    size_t count = 0;
    char **copy;

    while (environ[count])
        count++;
    copy = allocate(count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++) {
        copy[i] = strdup(environ[i]);
        require(copy[i], "strdup");
    }
    return copy;
}

static void start_client(char **command, pmix_rank_t rank)
{
    pmix_proc_t proc = {JOB_NAME, rank};
    char **environment = copy_environment();

    check(PMIx_server_setup_fork(&proc, &environment), "PMIx_server_setup_fork");
    errno = posix_spawn(NULL, command[0], NULL, NULL, command, environment);
    require(errno == 0, command[0]);
    for (char **variable = environment; *variable; variable++)
        free(*variable);
    free(environment);
}

static void reap_client(void)
{
    int status;

    while (wait(&status) < 0)
        require(errno == EINTR, "wait");
    if (WIFSIGNALED(status))
        fail("a client died: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        fail("a client failed");
}

static void run_job(const struct options *options)
{
    struct description description =
        describe_job(options->job, options->node, options->rank_by_rank);
    double start;

    sem_init(&registered, false, 0);
    report("host_empty", private_memory(getpid()) + file_memory(getpid(), options->folder));
    start = now();
    register_job(options, &description);
    for (uint32_t i = 0; i < options->clients; i++) {
        start_client(options->command, job_first_rank(options->job, options->node) + i);
        if (options->one_at_a_time)
            reap_client();
    }
    for (uint32_t i = 0; !options->one_at_a_time && i < options->clients; i++)
        reap_client();
    if (options->has_second_host)
        reap_client();
    report("job", now() - start);
    report("job_start", start);
    description_free(&description);
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    double start;

    if (options.has_second_host)
        fork_second_host(&options);
    share_gate(&options);
    start = now();
    start_server(&options);
    if (options.command[0])
        run_job(&options);
    check(PMIx_server_finalize(), "PMIx_server_finalize");
    report("server", now() - start);
    report_library();
    return 0;
}
