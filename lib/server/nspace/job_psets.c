/* A host gives PMIX_PSET_NAMES for a rank, an application or a job, as an array or a comma list. */
#include "server/nspace/job_psets.h"

#include <string.h>

/* A host may keep a job registered after it has ended. */
bool job_is_running(const struct job *job)
{
    size_t cursor = 0;

    if (job->clients.count < job_rank_count(job))
        return true;
    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        if (!local_client_gone(client))
            return true;
    }
    return false;
}

static void add_array(struct name_set *names, const pmix_data_array_t *array)
{
    if (!array || array->type != PMIX_STRING)
        return;
    for (size_t i = 0; i < array->size; i++)
        name_set_add(names, ((char **)array->array)[i]);
}

/* Cuts the list up. */
static void add_list(struct name_set *names, char *list)
{
    while (list && *list)
        name_set_add(names, strsep(&list, ","));
}

void job_psets_of_rank(struct name_set *names, const struct job *job, pmix_rank_t rank)
{
    pmix_value_t value;

    if (job_datum(job, rank, PMIX_PSET_NAMES, &value) != PMIX_SUCCESS)
        return;
    if (value.type == PMIX_DATA_ARRAY)
        add_array(names, value.data.darray);
    else if (value.type == PMIX_STRING)
        add_list(names, value.data.string);
    PMIx_Value_destruct(&value);
}

/* How many ranks from this one on are of its application. */
static uint32_t app_extent(const struct job *job, pmix_rank_t rank)
{
    pmix_value_t value;
    int64_t size = 0;

    if (job_datum(job, rank, PMIX_APP_SIZE, &value) == PMIX_SUCCESS) {
        value_integer(&value, &size);
        PMIx_Value_destruct(&value);
    }
    if (size <= 0 || size >= job_rank_count(job))
        return job_rank_count(job);
    return (uint32_t)size;
}

/* 0 once the job has ended. */
static uint32_t running_size(const struct job *job)
{
    if (!job_is_running(job))
        return 0;
    return job_rank_count(job);
}

void job_psets(struct name_set *names, const struct job *job)
{
    uint32_t size = running_size(job);

    for (pmix_rank_t rank = 0; rank < size; rank += app_extent(job, rank))
        job_psets_of_rank(names, job, rank);
}

static pmix_status_t check_membership(const struct job *job, pmix_rank_t rank, const char *name,
                                      bool *is_member)
{
    struct name_set names = {0};

    job_psets_of_rank(&names, job, rank);
    *is_member = name_set_has(&names, name);

    pmix_status_t status = names.error;
    name_set_free(&names);
    return status;
}

static bool append_member(struct buf *members, const struct job *job, pmix_rank_t rank)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, job->name, rank);
    return buf_append(members, &proc, sizeof proc);
}

pmix_status_t job_pset_members(struct buf *members, const struct job *job, const char *name)
{
    uint32_t size = running_size(job);

    for (pmix_rank_t rank = 0; rank < size; rank++) {
        bool is_member;
        pmix_status_t status = check_membership(job, rank, name, &is_member);

        if (status != PMIX_SUCCESS)
            return status;
        if (is_member && !append_member(members, job, rank))
            return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}

static bool append_app(struct buf *members, const struct job *job, pmix_rank_t first,
                       uint32_t count)
{
    uint32_t size = job_rank_count(job);

    if (first == 0 && count == size)
        return append_member(members, job, PMIX_RANK_WILDCARD);
    for (pmix_rank_t rank = first; rank < first + count && rank < size; rank++) {
        if (!append_member(members, job, rank))
            return false;
    }
    return true;
}

pmix_status_t job_pset_members_briefly(struct buf *members, const struct job *job, const char *name)
{
    uint32_t size = running_size(job);

    for (pmix_rank_t first = 0; first < size;) {
        uint32_t count = app_extent(job, first);
        bool is_member;
        pmix_status_t status = check_membership(job, first, name, &is_member);

        if (status != PMIX_SUCCESS)
            return status;
        if (is_member && !append_app(members, job, first, count))
            return PMIX_ERR_NOMEM;
        first += count;
    }
    return PMIX_SUCCESS;
}
