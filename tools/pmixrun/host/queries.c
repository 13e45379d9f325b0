/* The queries that only the host can answer: which jobs there are, and how their processes fare.
 * The library answers those on process sets, groups and itself. */
#include "host/queries.h"

#include "host/spawn.h"
#include "host/upcall.h"
#include "job/job.h"
#include "job/loop.h"
#include "job/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct question {
    const char *key;
    const char *nspace; /* the one that a qualifier names, or NULL */
    pmix_rank_t rank;
    const struct job *job; /* that one, or else the caller's; NULL if there is none */
    struct infos *results;
};

/* Consumes the list. */
static pmix_status_t answer_list(const struct question *q, char **list)
{
    char *text = list ? must(PMIx_Argv_join(list, ',')) : text_copy("");

    infos_add(q->results, q->key, text, PMIX_STRING);
    free(text);
    PMIx_Argv_free(list);
    return PMIX_SUCCESS;
}

static pmix_status_t namespaces(const struct question *q)
{
    char **names = NULL;

    for (const struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link))
        if (job->alive)
            must_succeed(PMIx_Argv_append_nosize(&names, job->nspace));
    return answer_list(q, names);
}

static char *command_line(const struct spec *spec)
{
    struct buffer line = {0};

    for (size_t i = 0; i < spec->app_count; i++) {
        char *words = must(PMIx_Argv_join(spec->apps[i].argv, ' '));

        if (i > 0)
            buffer_append(&line, " : ", strlen(" : "));
        buffer_append(&line, words, strlen(words));
        free(words);
    }
    buffer_append(&line, "", 1);
    return line.bytes;
}

static pmix_status_t namespace_info(const struct question *q)
{
    struct infos all = {0};

    if (q->nspace && !q->job)
        return PMIX_ERR_NOT_FOUND;
    for (const struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link)) {
        if (q->nspace && job != q->job)
            continue;
        if (!q->nspace && job->alive == 0)
            continue;

        struct infos one = {0};
        char *command = command_line(&job->spec);

        infos_add(&one, PMIX_NSPACE, job->nspace, PMIX_STRING);
        infos_add(&one, PMIX_CMD_LINE, command, PMIX_STRING);
        infos_add(&one, PMIX_JOB_SIZE, &job->size, PMIX_UINT32);
        infos_nest(&all, PMIX_JOB_INFO_ARRAY, &one);
        free(command);
    }
    infos_nest(q->results, q->key, &all);
    return PMIX_SUCCESS;
}

static pmix_status_t process_table(const struct question *q)
{
    pmix_proc_info_t *rows = allocate(q->job->size, sizeof(*rows));
    pmix_data_array_t table = {.type = PMIX_PROC_INFO, .size = q->job->size, .array = rows};

    for (uint32_t i = 0; i < q->job->size; i++) {
        const struct rank *rank = &q->job->ranks[i];

        rows[i] = (pmix_proc_info_t){
            .proc = job_proc(q->job, i),
            .hostname = session.hostname,
            .executable_name = rank->app->path,
            .pid = rank->pid,
            .exit_code = rank->exit_code,
            .state = rank->state,
        };
    }
    infos_add(q->results, q->key, &table, PMIX_DATA_ARRAY);
    free(rows);
    return PMIX_SUCCESS;
}

static pmix_status_t job_status(const struct question *q)
{
    infos_add(q->results, q->key, &q->job->status, PMIX_STATUS);
    return PMIX_SUCCESS;
}

static pmix_status_t time_remaining(const struct question *q)
{
    int64_t left = loop_time_left(q->job);
    uint32_t seconds = UINT32_MAX;

    if (left >= 0)
        seconds = (uint32_t)left;
    infos_add(q->results, q->key, &seconds, PMIX_UINT32);
    return PMIX_SUCCESS;
}

static float resident_megabytes(pid_t pid)
{
    char text[128];

    snprintf(text, sizeof(text), "/proc/%d/statm", (int)pid);

    FILE *file = fopen(text, "re");

    if (!file)
        return 0;

    /* The second number is that of resident pages. */
    const char *second = NULL;

    if (fgets(text, sizeof(text), file))
        second = strchr(text, ' ');
    fclose(file);
    if (!second)
        return 0;
    return strtof(second, NULL) * (float)getpagesize() / (1 << 20);
}

static pmix_status_t memory_usage(const struct question *q)
{
    struct infos usage = {0};
    float own = resident_megabytes(getpid());
    float average = 0;
    unsigned count = 0;

    for (uint32_t i = 0; i < q->job->size; i++) {
        if (q->job->ranks[i].process == PROCESS_RUNNING &&
            (q->rank == i || q->rank == PMIX_RANK_WILDCARD)) {
            average += resident_megabytes(q->job->ranks[i].pid);
            count++;
        }
    }
    if (count == 0)
        return PMIX_ERR_NOT_FOUND;
    average /= (float)count;
    infos_add(&usage, PMIX_DAEMON_MEMORY, &own, PMIX_FLOAT);
    infos_add(&usage, PMIX_CLIENT_AVG_MEMORY, &average, PMIX_FLOAT);
    infos_nest(q->results, q->key, &usage);
    return PMIX_SUCCESS;
}

static pmix_status_t spawn_support(const struct question *q)
{
    return answer_list(q, spawn_directives());
}

static pmix_status_t debug_support(const struct question *q)
{
    infos_add(q->results, q->key,
              PMIX_DEBUG_STOP_ON_EXEC "," PMIX_DEBUG_STOP_IN_INIT "," PMIX_DEBUG_STOP_IN_APP,
              PMIX_STRING);
    return PMIX_SUCCESS;
}

static pmix_status_t supported_keys(const struct question *q);

static const struct {
    const char *key;
    pmix_status_t (*answer)(const struct question *q);
    bool needs_job;
} answers[] = {
    {PMIX_QUERY_NAMESPACES, namespaces, false},
    {PMIX_QUERY_NAMESPACE_INFO, namespace_info, false},
    {PMIX_QUERY_PROC_TABLE, process_table, true},
    {PMIX_QUERY_LOCAL_PROC_TABLE, process_table, true},
    {PMIX_QUERY_JOB_STATUS, job_status, true},
    {PMIX_QUERY_MEMORY_USAGE, memory_usage, true},
    {PMIX_TIME_REMAINING, time_remaining, false},
    {PMIX_QUERY_SPAWN_SUPPORT, spawn_support, false},
    {PMIX_QUERY_DEBUG_SUPPORT, debug_support, false},
    {PMIX_QUERY_SUPPORTED_KEYS, supported_keys, false},
};

static pmix_status_t supported_keys(const struct question *q)
{
    char **keys = NULL;

    for (size_t i = 0; i < COUNT_OF(answers); i++)
        must_succeed(PMIx_Argv_append_nosize(&keys, answers[i].key));
    return answer_list(q, keys);
}

static pmix_status_t answer(const struct question *q)
{
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        if (strcmp(answers[i].key, q->key) != 0)
            continue;
        if (q->job || !answers[i].needs_job)
            return answers[i].answer(q);
        if (!q->nspace)
            return PMIX_ERR_BAD_PARAM;
    }
    return PMIX_ERR_NOT_FOUND;
}

static struct question read_qualifiers(const pmix_query_t *query, const pmix_proc_t *caller)
{
    const struct infos qualifiers = {.items = query->qualifiers, .count = query->nqual};
    const pmix_proc_t *proc = info_proc(infos_find(&qualifiers, PMIX_PROCID));
    struct question q = {
        .nspace = info_text(infos_find(&qualifiers, PMIX_NSPACE)),
        .rank = PMIX_RANK_WILDCARD,
    };
    int64_t rank;

    if (proc) {
        q.nspace = proc->nspace;
        q.rank = proc->rank;
    }
    if (info_number(infos_find(&qualifiers, PMIX_RANK), &rank))
        q.rank = (pmix_rank_t)rank;
    q.job = job_find(q.nspace ? q.nspace : caller->nspace);
    return q;
}

static bool demands_more(const pmix_query_t *query)
{
    static const char *const known[] = {
        PMIX_PROCID, PMIX_NSPACE, PMIX_RANK, PMIX_TIMEOUT, PMIX_QUERY_REFRESH_CACHE, NULL};

    return upcall_demands_more(
        &(struct upcall){.info = query->qualifiers, .info_count = query->nqual}, known);
}

void serve_query(const struct upcall *call)
{
    struct infos results = {0};
    pmix_status_t status = PMIX_SUCCESS;

    for (const pmix_query_t *query = call->queries; query < call->queries + call->count; query++) {
        struct question q = read_qualifiers(query, &call->caller);

        q.results = &results;
        for (char **key = query->keys; key && *key; key++) {
            pmix_status_t outcome = PMIX_ERR_NOT_SUPPORTED;

            q.key = *key;
            if (!demands_more(query))
                outcome = answer(&q);
            if (outcome != PMIX_SUCCESS)
                status = outcome;
        }
    }
    if (status != PMIX_SUCCESS && results.count > 0)
        status = PMIX_ERR_PARTIAL_SUCCESS;
    upcall_answer_infos(call, status, &results);
}
