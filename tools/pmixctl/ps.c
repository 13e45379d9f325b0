/* ps: what the server knows of each rank, and what the kernel knows of its process. */
#include "pmixctl.h"

#include <dirent.h>

struct rank {
    long long number, pid;
    const char *state;
};

static FILE *open_proc(long long pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%lld/%s", pid, name);
    return fopen(path, "re");
}

/* What follows `prefix` in the first record that starts with it, for the caller to free; or NULL.
 */
static char *proc_field(long long pid, const char *name, int separator, const char *prefix)
{
    FILE *file = open_proc(pid, name);
    char *record = NULL, *field = NULL;
    size_t room = 0;

    while (file && !field && getdelim(&record, &room, separator, file) > 0) {
        *strchrnul(record, separator) = '\0';
        if (strncmp(record, prefix, strlen(prefix)) == 0)
            field = must(strdup(record + strlen(prefix)));
    }
    if (file)
        fclose(file);
    free(record);
    return field;
}

static long long proc_number(long long pid, const char *name, int separator, const char *prefix)
{
    char *field = proc_field(pid, name, separator, prefix);
    long long number = field ? parse_number(field, UINT32_MAX) : -1;

    free(field);
    return number;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;

    return (a->number > b->number) - (a->number < b->number);
}

/* The server learns a rank's pid only at Init. Until then it is a child of the host that has the
 * rank's name in its environment. */
static void find_silent_ranks(const struct job *job, struct rank *ranks, size_t count)
{
    DIR *processes = opendir("/proc");

    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        long long pid = parse_number(entry->d_name, INT32_MAX);

        if (pid < 0 || proc_number(pid, "status", '\n', "PPid:\t") != job->pid)
            continue;

        char *nspace = proc_field(pid, "environ", '\0', "PMIX_NAMESPACE=");
        struct rank wanted = {.number = proc_number(pid, "environ", '\0', "PMIX_RANK=")};
        struct rank *rank = bsearch(&wanted, ranks, count, sizeof *ranks, compare_ranks);
        if (rank && rank->pid < 0 && nspace && strcmp(nspace, job->name) == 0)
            rank->pid = pid;
        free(nspace);
    }
    if (processes)
        closedir(processes);
}

static void add_rank(struct table *table, const struct job *job, const struct rank *rank)
{
    /* The pid of one that has gone may be another process's by now. */
    long long pid =
        strcmp(rank->state, "ended") == 0 || strcmp(rank->state, "lost") == 0 ? -1 : rank->pid;
    char *state = proc_field(pid, "status", '\n', "State:\t");
    char *cpus = proc_field(pid, "status", '\n', "Cpus_allowed_list:\t");
    char *command = proc_field(pid, "status", '\n', "Name:\t");

    cell_text(table, job->name);
    cell_number(table, rank->number);
    cell_number(table, rank->pid);
    cell_text(table, state && (*state == 'T' || *state == 't') ? "stopped" : rank->state);
    cell_text(table, cpus);
    cell_text(table, command);
    free(state);
    free(cpus);
    free(command);
}

static void add_job(struct table *table, const struct job *job, struct facts list)
{
    struct rank *ranks = must(calloc(list.count + 1, sizeof *ranks));
    bool some_silent = false;

    for (size_t i = 0; i < list.count; i++) {
        struct facts facts = facts_of(&list.items[i].value);

        ranks[i] = (struct rank){fact_number(facts, PMIX_RANK), fact_number(facts, PMIX_PROC_PID),
                                 fact_text(facts, UVPMIX_RANK_STATE)};
        some_silent |= ranks[i].pid < 0;
    }
    qsort(ranks, list.count, sizeof *ranks, compare_ranks);
    if (some_silent)
        find_silent_ranks(job, ranks, list.count);
    for (size_t i = 0; i < list.count; i++) {
        if (options.rank == PMIX_RANK_WILDCARD || options.rank == ranks[i].number)
            add_rank(table, job, &ranks[i]);
    }
    free(ranks);
}

void ps(void)
{
    static const char *const columns[] = {"job", "rank", "pid", "state", "cpus", "command", NULL};
    struct table table = {columns, .json = options.json};

    choose_jobs();
    for (const struct job *job = jobs; job < jobs + job_count; job++) {
        pmix_value_t ranks;

        if (!visit(job, true))
            continue;

        pmix_status_t status = ask_about(UVPMIX_QUERY_RANKS, job->name, &ranks);
        if (status != PMIX_SUCCESS)
            complain("cannot list the ranks of %s: %s", job->name, PMIx_Error_string(status));
        add_job(&table, job, facts_of(&ranks));
        PMIx_Value_destruct(&ranks);
        leave(job);
    }
    if (table.count == 0 && options.rank != PMIX_RANK_WILDCARD)
        complain("rank %u is not on this machine", options.rank);
    show(&table);
}
