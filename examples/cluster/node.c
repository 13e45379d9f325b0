/* One node, with three threads. The library's makes the upcalls, which go to the head. The reader
 * gives the head's messages to the library, and never waits for anything else. The main one starts
 * the ranks and waits for them. */
#include "cluster.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uvpmix.h>

/* An upcall that awaits its ANSWER. Its address is the ticket. */
struct call {
    pmix_modex_cbfunc_t done;
    void *context;
};

static int this_node, head;
static _Atomic pid_t pids[MOST_RANKS_PER_NODE];

/* The head sees the node die, and the ranks die with it. */
static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        fprintf(stderr, "cluster: node%d: %s: %s\n", this_node, call, PMIx_Error_string(status));
        _Exit(EXIT_FAILURE);
    }
}

static pmix_proc_t local_proc(int index)
{
    pmix_proc_t proc;

    PMIX_LOAD_PROCID(&proc, job.name, (pmix_rank_t)(this_node * job.ranks_per_node + index));
    return proc;
}

static bool is_rank(const pmix_proc_t *proc)
{
    return strcmp(proc->nspace, job.name) == 0 &&
           proc->rank < (pmix_rank_t)(job.nodes * job.ranks_per_node);
}

static bool is_whole_job(const pmix_proc_t *proc)
{
    return strcmp(proc->nspace, job.name) == 0 && proc->rank == PMIX_RANK_WILDCARD;
}

static void ask_head(struct message *message, pmix_modex_cbfunc_t done, void *context)
{
    struct call *call = must(malloc(sizeof *call));

    *call = (struct call){done, context};
    message->node = this_node;
    message->ticket = call;
    message_send(head, message);
}

/* The members come sorted, so every node names a set by the same bytes. The blob is ours to free.
 */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t ninfo, char *blob, size_t size, pmix_modex_cbfunc_t done,
                              void *context)
{
    size_t start = count * sizeof(pmix_rank_t);
    struct message fence = {FENCE, .members = count, .size = start + size};
    pmix_status_t status = PMIX_SUCCESS;

    (void)info, (void)ninfo;
    fence.body = must(malloc(fence.size));
    for (size_t i = 0; i < count; i++) {
        if (!is_rank(&procs[i]) && !is_whole_job(&procs[i]))
            status = PMIX_ERR_NOT_FOUND;
        memcpy(fence.body + i * sizeof(pmix_rank_t), &procs[i].rank, sizeof(pmix_rank_t));
    }
    memcpy(fence.body + start, blob, size);
    if (status == PMIX_SUCCESS)
        ask_head(&fence, done, context);
    free(fence.body);
    free(blob);
    return status;
}

/* Every node has the one job's data, so only ranks are asked for. */
static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t ninfo, pmix_modex_cbfunc_t done, void *context)
{
    (void)info, (void)ninfo;
    if (!is_rank(proc))
        return PMIX_ERR_NOT_FOUND;
    ask_head(&(struct message){GET, .proc = *proc}, done, context);
    return PMIX_SUCCESS;
}

/* Each server picks those of its processes that are in range. */
static pmix_status_t on_event(pmix_status_t code, const pmix_proc_t *source,
                              pmix_data_range_t range, pmix_info_t info[], size_t count,
                              pmix_op_cbfunc_t done, void *context)
{
    pmix_data_array_t infos = {PMIX_INFO, count, info};
    pmix_value_t value = {PMIX_DATA_ARRAY, .data.darray = &infos};
    pmix_data_buffer_t packed = {0};

    (void)done, (void)context;
    if (range == PMIX_RANGE_RM)
        return PMIX_OPERATION_SUCCEEDED;

    pmix_status_t status = PMIx_Data_pack(NULL, &packed, &value, 1, PMIX_VALUE);
    if (status == PMIX_SUCCESS)
        message_send(head, &(struct message){EVENT, .node = this_node, .status = code,
                                             .proc = *source, .range = range,
                                             .size = packed.bytes_used, .body = packed.base_ptr});
    PMIX_DATA_BUFFER_DESTRUCT(&packed);
    return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status, const char text[],
                              pmix_proc_t procs[], size_t nprocs, pmix_op_cbfunc_t done,
                              void *context)
{
    (void)object, (void)procs, (void)nprocs, (void)done, (void)context;
    fprintf(stderr, "cluster: rank %u aborted: %s\n", proc->rank, text ? text : "no message");
    /* An exit status keeps only 8 bits. */
    message_send(head, &(struct message){ABORT, .status = status % 256 ? status : EXIT_FAILURE});
    return PMIX_OPERATION_SUCCEEDED;
}

static void on_blob(pmix_status_t status, char *blob, size_t size, void *context)
{
    struct message *get = context;

    message_send(head, &(struct message){ANSWER, .node = get->node, .ticket = get->ticket,
                                         .status = status, .size = size, .body = blob});
    free(get);
}

/* The library calls back once the rank has committed, or has died. */
static void serve_get(const struct message *request)
{
    struct message *get = must(malloc(sizeof *get));

    *get = *request;
    check(PMIx_server_dmodex_request(&get->proc, on_blob, get), "dmodex_request");
}

static void take_answer(struct message *answer)
{
    struct call *call = answer->ticket;

    call->done(answer->status, answer->body, answer->size, call->context, free, answer->body);
    answer->body = NULL;
    free(call);
}

/* With a callback, PMIx_Notify_event copies the infos and returns at once. */
static void on_raised(pmix_status_t status, void *context)
{
    (void)status, (void)context;
}

static void raise_event(struct message *event)
{
    pmix_data_buffer_t packed = {0};
    pmix_value_t value;
    int32_t one = 1;

    PMIx_Data_buffer_load(&packed, event->body, event->size);
    event->body = NULL;
    check(PMIx_Data_unpack(NULL, &packed, &value, &one, PMIX_VALUE), "PMIx_Data_unpack");
    check(PMIx_Notify_event(event->status, &event->proc, event->range, value.data.darray->array,
                            value.data.darray->size, on_raised, NULL),
          "PMIx_Notify_event");
    PMIX_VALUE_DESTRUCT(&value);
    PMIX_DATA_BUFFER_DESTRUCT(&packed);
}

/* Open MPI's default handler aborts on any event, so this one is only for those that ask for it. */
static void raise_node_down(int node)
{
    pmix_info_t infos[] = {
        {PMIX_NODEID, .value = {PMIX_UINT32, .data.uint32 = (uint32_t)node}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
    };

    check(
        PMIx_Notify_event(PMIX_EVENT_NODE_DOWN, NULL, PMIX_RANGE_LOCAL, infos, 2, on_raised, NULL),
        "PMIx_Notify_event");
}

static void *read_head(void *unused)
{
    for (struct message message; message_receive(head, &message); free(message.body)) {
        if (message.kind == ANSWER)
            take_answer(&message);
        else if (message.kind == GET)
            serve_get(&message);
        else if (message.kind == EVENT)
            raise_event(&message);
        else if (message.kind == NODE_DOWN)
            raise_node_down(message.node);
    }
    for (int i = 0; i < job.ranks_per_node; i++) {
        pid_t pid = pids[i];

        if (pid > 0)
            kill(pid, SIGKILL);
    }
    return unused;
}

/* The library finds this node in the job's maps by its name. */
static void start_server(void)
{
    pmix_server_module_t upcalls = {.abort = on_abort,
                                    .fence_nb = on_fence,
                                    .direct_modex = on_direct_modex,
                                    .notify_event = on_event};
    char name[16];
    pmix_info_t hostname = {PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = name}};

    snprintf(name, sizeof name, "node%d", this_node);
    check(PMIx_server_init(&upcalls, &hostname, 1), "PMIx_server_init");
}

/* Every node registers the same maps, such as "node0,node1" and "0-1;2-3", and its own ranks. */
static void register_job(void)
{
    char nodes[MOST_NODES * 16] = "", ranks[MOST_NODES * 32] = "", *node_map, *proc_map;

    for (int node = 0; node < job.nodes; node++) {
        int first = node * job.ranks_per_node;

        sprintf(strchr(nodes, '\0'), "%snode%d", node ? "," : "", node);
        sprintf(strchr(ranks, '\0'), "%s%d-%d", node ? ";" : "", first,
                first + job.ranks_per_node - 1);
    }
    check(PMIx_generate_regex(nodes, &node_map), "PMIx_generate_regex");
    check(PMIx_generate_ppn(ranks, &proc_map), "PMIx_generate_ppn");

    uint32_t size = (uint32_t)(job.nodes * job.ranks_per_node);
    pmix_info_t infos[] = {
        {PMIX_NODE_MAP, .value = {PMIX_STRING, .data.string = node_map}},
        {PMIX_PROC_MAP, .value = {PMIX_STRING, .data.string = proc_map}},
        {PMIX_UNIV_SIZE, .value = {PMIX_UINT32, .data.uint32 = size}},
    };
    check(PMIx_server_register_nspace(job.name, job.ranks_per_node, infos, 3, NULL, NULL),
          "register_nspace");
    free(node_map);
    free(proc_map);
    for (int i = 0; i < job.ranks_per_node; i++) {
        pmix_proc_t proc = local_proc(i);

        check(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL),
              "register_client");
    }
}

/* The descriptor is for MPICH, which speaks PMI. */
static void start_rank(int index)
{
    char **env = must(PMIx_Argv_copy(environ));
    pmix_proc_t proc = local_proc(index);
    int pmi;

    check(PMIx_server_setup_fork(&proc, &env), "setup_fork");
    check(uvpmix_server_setup_pmi(&proc, &env, &pmi), "setup_pmi");

    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* as if the machine had gone down */
        fcntl(pmi, F_SETFD, 0);
        execvpe(job.argv[0], job.argv, env);
        perror(job.argv[0]);
        _exit(127);
    }
    check(pid > 0 ? PMIX_SUCCESS : PMIX_ERR_OUT_OF_RESOURCE, "fork");
    pids[index] = pid;
    close(pmi);
    PMIx_Argv_free(env);
}

/* The head hears first, so that the job's status is this rank's, and not that of one which fails
 * for the want of it. */
static void report_end(int index, int status)
{
    struct message ended = {RANK_ENDED, .proc = local_proc(index)};

    pids[index] = 0;
    ended.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    message_send(head, &ended);
    PMIx_server_deregister_client(&ended.proc, NULL, NULL);
}

int run_node(int number, int socket, const char *folder)
{
    pthread_t reader;
    int status;

    this_node = number;
    head = socket;
    /* Real nodes share no files. Open MPI names those of its shared memory by the local rank. */
    setenv("TMPDIR", folder, 1);
    setenv("OMPI_MCA_btl_vader_backing_directory", folder, 1);
    setenv("OMPI_MCA_btl_sm_backing_directory", folder, 1);
    /* These nodes meet on the loopback interface, which Open MPI shuns unless it is told. */
    if (!getenv("OMPI_MCA_btl_tcp_if_exclude"))
        setenv("OMPI_MCA_btl_tcp_if_include", "lo", 0);

    start_server();
    register_job();
    for (int i = 0; i < job.ranks_per_node; i++)
        start_rank(i);
    if (pthread_create(&reader, NULL, read_head, NULL) != 0)
        check(PMIX_ERR_OUT_OF_RESOURCE, "pthread_create");
    for (pid_t pid; (pid = wait(&status)) > 0;) {
        for (int i = 0; i < job.ranks_per_node; i++) {
            if (pids[i] == pid)
                report_end(i, status);
        }
    }
    pthread_join(reader, NULL);
    PMIx_server_deregister_nspace(job.name, NULL, NULL);
    check(PMIx_server_finalize(), "PMIx_server_finalize");
    return 0;
}
