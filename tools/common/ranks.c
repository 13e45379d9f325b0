/* Joins the server's list of ranks with what /proc says of their processes. */
#include "ranks.h"

#include "query.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

/* What follows `prefix` in the first record that starts with it, from malloc; or NULL. */
static char *read_field(long long pid, const char *name, int separator, const char *prefix)
{
    char path[64];
    char *record = NULL;
    char *field = NULL;
    size_t room = 0;

    snprintf(path, sizeof path, "/proc/%lld/%s", pid, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    while (!field && getdelim(&record, &room, separator, file) > 0) {
        *strchrnul(record, separator) = '\0';
        if (strncmp(record, prefix, strlen(prefix)) == 0)
            field = must(strdup(record + strlen(prefix)));
    }
    fclose(file);
    free(record);
    return field;
}

char *process_status(long long pid, const char *label)
{
    char prefix[64];

    snprintf(prefix, sizeof prefix, "%s:\t", label);
    return read_field(pid, "status", '\n', prefix);
}

/* Consumes the text. -1 for NULL, and for what is no number. */
static long long take_number(char *text)
{
    long long number = -1;

    if (text && isdigit((unsigned char)*text))
        number = strtoll(text, NULL, 10);
    free(text);
    return number;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct local_rank *a = left;
    const struct local_rank *b = right;

    return (a->number > b->number) - (a->number < b->number);
}

static void match_child(long long pid, const char *job, struct local_ranks *ranks)
{
    char *nspace = read_field(pid, "environ", '\0', "PMIX_NAMESPACE=");
    long long number = take_number(read_field(pid, "environ", '\0', "PMIX_RANK="));
    struct local_rank *rank = bsearch(&(struct local_rank){.number = number}, ranks->items,
                                      ranks->count, sizeof *rank, compare_ranks);

    if (rank && rank->pid < 0 && nspace && strcmp(nspace, job) == 0)
        rank->pid = pid;
    free(nspace);
}

/* The server learns a rank's pid only at Init. Until then it is a child of the host that has the
 * rank's name in its environment. */
static void find_silent_ranks(const char *job, pid_t host, struct local_ranks *ranks)
{
    DIR *processes = opendir("/proc");

    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        long long pid = strtoll(entry->d_name, NULL, 10);

        if (pid > 0 && take_number(process_status(pid, "PPid")) == host)
            match_child(pid, job, ranks);
    }
    closedir(processes);
}

pmix_status_t local_ranks_find(const char *job, pid_t host, struct local_ranks *ranks)
{
    pmix_value_t answer;
    pmix_status_t status = ask_about(UVPMIX_QUERY_RANKS, job, &answer);
    struct attributes list = attributes_of(&answer);
    bool some_silent = false;

    ranks->items = must(calloc(list.count + 1, sizeof *ranks->items));
    ranks->count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        struct attributes attributes = attributes_at(list, i);
        struct local_rank *rank = &ranks->items[i];

        rank->number = attribute_number(attributes, PMIX_RANK);
        rank->pid = attribute_number(attributes, PMIX_PROC_PID);
        snprintf(rank->state, sizeof rank->state, "%s",
                 attribute_text(attributes, UVPMIX_RANK_STATE));
        if (rank->pid <= 0) {
            rank->pid = -1;
            some_silent = true;
        }
    }
    PMIx_Value_destruct(&answer);
    qsort(ranks->items, ranks->count, sizeof *ranks->items, compare_ranks);
    if (some_silent)
        find_silent_ranks(job, host, ranks);
    return status;
}

long long local_rank_live_pid(const struct local_rank *rank)
{
    if (strcmp(rank->state, "ended") == 0 || strcmp(rank->state, "lost") == 0)
        return -1;
    return rank->pid;
}
