/* The job data of the bench host: see describe.h. */
#include "describe.h"

#include <pmix_server.h>
#include <stdlib.h>

enum {
    JOB_KEYS = 9,
    RANK_KEYS = 9,
};

static void add(struct description *list, const char *key, const void *value, pmix_data_type_t type)
{
    check(PMIx_Info_load(&list->infos[list->count++], key, value, type), key);
}

static void print_name(FILE *out, struct job job, uint32_t node)
{
    (void)job;
    fputs(node_name(node).text, out);
}

static void print_ranks(FILE *out, struct job job, uint32_t node)
{
    for (uint32_t i = 0; i < job_ranks_on(job, node); i++)
        fprintf(out, "%s%u", i ? "," : "", job_first_rank(job, node) + i);
}

/* Prints each of the nodes from `first` to before `end`, and joins them. The caller frees. */
static char *join(void (*print)(FILE *, struct job, uint32_t), char separator, struct job job,
                  uint32_t first, uint32_t end)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    require(out, "open_memstream");
    for (uint32_t node = first; node < end; node++) {
        if (node != first)
            fputc(separator, out);
        print(out, job, node);
    }
    require(fclose(out) == 0, "open_memstream");
    return text;
}

static void add_map(struct description *list, const char *key,
                    pmix_status_t (*generate)(const char *, char **), char *text)
{
    char *map;

    check(generate(text, &map), key);
    add(list, key, map, PMIX_REGEX);
    free(map);
    free(text);
}

static void add_rank(struct description *list, pmix_rank_t rank, uint32_t node, uint16_t place,
                     bool local)
{
    struct description facts = {allocate(RANK_KEYS, sizeof(pmix_info_t)), 0};
    pmix_data_array_t *array = allocate(1, sizeof *array);
    pmix_info_t *info = &list->infos[list->count++];
    int zero = 0;

    add(&facts, PMIX_RANK, &rank, PMIX_PROC_RANK);
    add(&facts, PMIX_APPNUM, &zero, PMIX_INT);
    add(&facts, PMIX_APPLDR, &zero, PMIX_INT);
    add(&facts, PMIX_GLOBAL_RANK, &rank, PMIX_UINT32);
    add(&facts, PMIX_APP_RANK, &rank, PMIX_UINT32);
    if (local) {
        add(&facts, PMIX_LOCAL_RANK, &place, PMIX_UINT16);
        add(&facts, PMIX_NODE_RANK, &place, PMIX_UINT16);
    }
    add(&facts, PMIX_HOSTNAME, node_name(node).text, PMIX_STRING);
    add(&facts, PMIX_NODEID, &node, PMIX_UINT32);

    *array = (pmix_data_array_t){PMIX_INFO, facts.count, facts.infos};
    *info = (pmix_info_t){.key = PMIX_PROC_DATA, .value = {PMIX_DATA_ARRAY, .data.darray = array}};
}

struct description describe_job(struct job job, uint32_t node, bool rank_by_rank)
{
    uint32_t size = job_size(job);
    uint32_t local_size = job_ranks_on(job, node);
    pmix_rank_t leader = job_first_rank(job, node);
    char *peers = join(print_ranks, ';', job, node, node + 1);
    struct description list = {allocate(JOB_KEYS + (rank_by_rank ? size : 0), sizeof(pmix_info_t)),
                               0};

    add(&list, PMIX_JOBID, JOB_NAME, PMIX_STRING);
    for (uint32_t n = 0; rank_by_rank && n < job.nodes; n++) {
        for (uint32_t i = 0; i < job_ranks_on(job, n); i++)
            add_rank(&list, job_first_rank(job, n) + i, n, (uint16_t)i, n == node);
    }
    add(&list, PMIX_UNIV_SIZE, &size, PMIX_UINT32);
    add(&list, PMIX_JOB_SIZE, &size, PMIX_UINT32);
    add(&list, PMIX_LOCAL_SIZE, &local_size, PMIX_UINT32);
    add(&list, PMIX_MAX_PROCS, &size, PMIX_UINT32);
    add_map(&list, PMIX_NODE_MAP, PMIx_generate_regex, join(print_name, ',', job, 0, job.nodes));
    add_map(&list, PMIX_PROC_MAP, PMIx_generate_ppn, join(print_ranks, ';', job, 0, job.nodes));
    add(&list, PMIX_LOCAL_PEERS, peers, PMIX_STRING);
    add(&list, PMIX_LOCALLDR, &leader, PMIX_PROC_RANK);
    free(peers);
    return list;
}

void description_free(struct description *description)
{
    for (size_t i = 0; i < description->count; i++)
        PMIx_Value_destruct(&description->infos[i].value);
    free(description->infos);
}
