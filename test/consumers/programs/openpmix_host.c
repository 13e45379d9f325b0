/* A small host for every release of OpenPMIx: `host RANKS COMMAND...` runs the job "job" on the one
 * node "here". It prints each upcall and grants it, keeps published names, and exits with the
 * highest status of its ranks. It calls no helper, since 3.2 has few of them.
 *
 * With FAR_NODES=N the job has 64 more ranks on each of "far0000" and so on, which never start. */
#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    MOST_NAMES = 16,
    MOST_RANKS = 1024,
    FAR_NODE_RANKS = 64,
};

static pmix_pdata_t names[MOST_NAMES];
static size_t name_count;

static void check(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        fprintf(stderr, "host: %s: %s\n", what, PMIx_Error_string(status));
        exit(1);
    }
}

static pmix_status_t grant(const char *upcall, pmix_op_cbfunc_t done, void *data)
{
    printf("host: %s\n", upcall);
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

/* The one result names the upcall. */
static pmix_status_t answer(const char *upcall, pmix_info_cbfunc_t done, void *data)
{
    static pmix_info_t result = {"upcall", 0, {PMIX_STRING, .data.string = NULL}};

    printf("host: %s\n", upcall);
    result.value.data.string = (char *)upcall;
    done(PMIX_SUCCESS, &result, 1, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status, const char text[],
                              pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t done, void *data)
{
    printf("host: rank %u aborts with %d: %s\n", proc->rank, status, text ? text : "");
    return grant("abort", done, data);
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t ninfo, char *blob, size_t size, pmix_modex_cbfunc_t done,
                              void *data)
{
    done(PMIX_SUCCESS, blob, size, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t done, void *data)
{
    for (size_t i = 0; i < ninfo && name_count < MOST_NAMES; i++) {
        if (info[i].value.type != PMIX_STRING)
            continue;
        pmix_pdata_t *name = &names[name_count++];
        name->proc = *proc;
        strcpy(name->key, info[i].key);
        name->value = (pmix_value_t){PMIX_STRING, .data.string = strdup(info[i].value.data.string)};
    }
    return grant("publish", done, data);
}

static pmix_status_t on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t ninfo, pmix_lookup_cbfunc_t done, void *data)
{
    for (size_t i = 0; i < name_count; i++) {
        if (strcmp(names[i].key, keys[0]) == 0) {
            done(PMIX_SUCCESS, &names[i], 1, data);
            return PMIX_SUCCESS;
        }
    }
    return PMIX_ERR_NOT_FOUND;
}

static pmix_status_t on_unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                                  size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    name_count = 0;
    return grant("unpublish", done, data);
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                size_t ninfo, pmix_op_cbfunc_t done, void *data)
{
    return grant("connect or disconnect", done, data);
}

static pmix_status_t on_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                              pmix_info_cbfunc_t done, void *data)
{
    return answer("query", done, data);
}

static pmix_status_t on_allocate(const pmix_proc_t *proc, pmix_alloc_directive_t directive,
                                 const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done,
                                 void *data)
{
    return answer("allocate", done, data);
}

static pmix_status_t on_control(const pmix_proc_t *proc, const pmix_proc_t targets[], size_t count,
                                const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done,
                                void *data)
{
    return answer("job control", done, data);
}

static pmix_status_t on_group(pmix_group_operation_t operation, char name[],
                              const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t ninfo, pmix_info_cbfunc_t done, void *data)
{
    return answer("group", done, data);
}

/* A range would leave all but its first rank without data. */
static void write_ranks(FILE *list, pmix_rank_t first, uint32_t count)
{
    fprintf(list, "%u", first);
    for (pmix_rank_t rank = first + 1; rank < first + count; rank++)
        fprintf(list, ",%u", rank);
}

static void register_job(uint32_t local_size)
{
    const char *far_nodes = getenv("FAR_NODES");
    uint32_t size = local_size;
    char *nodes, *ranks, *node_map, *proc_map;
    size_t nodes_length, ranks_length;
    FILE *node_list = open_memstream(&nodes, &nodes_length);
    FILE *rank_list = open_memstream(&ranks, &ranks_length);

    fprintf(node_list, "here");
    write_ranks(rank_list, 0, local_size);
    for (int node = 0; far_nodes && node < atoi(far_nodes); node++) {
        fprintf(node_list, ",far%04d", node);
        fprintf(rank_list, ";");
        write_ranks(rank_list, size, FAR_NODE_RANKS);
        size += FAR_NODE_RANKS;
    }
    fclose(node_list);
    fclose(rank_list);
    check(PMIx_generate_regex(nodes, &node_map), "PMIx_generate_regex");
    check(PMIx_generate_ppn(ranks, &proc_map), "PMIx_generate_ppn");

    pmix_info_t infos[] = {
        {PMIX_SESSION_ID, 0, {PMIX_UINT32, .data.uint32 = 7}},
        {PMIX_JOB_SIZE, 0, {PMIX_UINT32, .data.uint32 = size}},
        {PMIX_UNIV_SIZE, 0, {PMIX_UINT32, .data.uint32 = size}},
        {PMIX_NODE_MAP, 0, {PMIX_STRING, .data.string = node_map}},
        {PMIX_PROC_MAP, 0, {PMIX_STRING, .data.string = proc_map}},
    };
    check(
        PMIx_server_register_nspace((pmix_nspace_t){"job"}, (int)local_size, infos, 5, NULL, NULL),
        "PMIx_server_register_nspace");
}

static void start_rank(pmix_rank_t rank, char **command)
{
    pmix_proc_t proc = {"job", rank};
    char **added = NULL;

    check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
          "PMIx_server_register_client");
    check(PMIx_server_setup_fork(&proc, &added), "PMIx_server_setup_fork");
    if (fork() != 0)
        return;
    for (; *added; added++)
        putenv(*added);
    execvp(command[0], command);
    _exit(127);
}

int main(int argc, char **argv)
{
    static pmix_server_module_t module = {
        .abort = on_abort,
        .fence_nb = on_fence,
        .publish = on_publish,
        .lookup = on_lookup,
        .unpublish = on_unpublish,
        .connect = on_connect,
        .disconnect = on_connect,
        .query = on_query,
        .allocate = on_allocate,
        .job_control = on_control,
        .group = on_group,
    };
    /* 6.1 reads a longer module than our headers declare. */
    static union {
        pmix_server_module_t module;
        void *slots[32];
    } padded;
    pmix_info_t name = {PMIX_HOSTNAME, 0, {PMIX_STRING, .data.string = "here"}};
    uint32_t size = argc > 2 ? (uint32_t)atoi(argv[1]) : 0;
    int highest = 0;
    int status;

    if (size == 0 || size > MOST_RANKS)
        check(PMIX_ERR_BAD_PARAM, "usage: host RANKS COMMAND...");
    setvbuf(stdout, NULL, _IOLBF, 0);
    padded.module = module;
    check(PMIx_server_init(&padded.module, &name, 1), "PMIx_server_init");
    register_job(size);
    for (pmix_rank_t rank = 0; rank < size; rank++)
        start_rank(rank, argv + 2);
    while (wait(&status) > 0) {
        int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);

        if (code > highest)
            highest = code;
    }
    check(PMIx_server_finalize(), "PMIx_server_finalize");
    return highest;
}
