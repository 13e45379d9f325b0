/* A fork may catch the map half grown, so the entries are also in a list, which can be walked
 * forwards whatever instant the fork has caught. */
#include "server/nspace/job_summary.h"

#include "base/list.h"
#include "base/map.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct summary_entry {
    struct list node;
    struct job_summary summary;
    char name[];
};

static struct map by_name;
static struct list entries;

static struct job_summary job_summary_of(const struct buf *data)
{
    struct segment job = {.bytes = data->bytes, .size = data->size, .fd = -1};
    struct job_query query = job_query_of(PMIX_SPAWNED, 0, 0);
    struct job_summary summary = {.size = job_size(&job)};
    pmix_value_t value;

    if (job_get(&job, &query, &value) == PMIX_SUCCESS) {
        summary.spawned = value.type == PMIX_BOOL && value.data.flag;
        PMIx_Value_destruct(&value);
    }
    return summary;
}

pmix_status_t job_summary_set(const char *nspace, const struct buf *data)
{
    size_t length = strlen(nspace);
    struct summary_entry *entry = map_get(&by_name, nspace, length);

    if (entry) {
        entry->summary = job_summary_of(data);
        return PMIX_SUCCESS;
    }
    entry = malloc(sizeof *entry + length + 1);
    if (!entry)
        return PMIX_ERR_NOMEM;
    *entry = (struct summary_entry){{&entries, NULL}, job_summary_of(data)};
    memcpy(entry->name, nspace, length + 1);
    if (!map_put(&by_name, entry->name, length, entry)) {
        free(entry);
        return PMIX_ERR_NOMEM;
    }
    list_append(&entries, &entry->node);
    return PMIX_SUCCESS;
}

bool job_summary_find(const char *nspace, struct job_summary *summary)
{
    const struct summary_entry *entry =
        map_get(&by_name, nspace, strnlen(nspace, PMIX_MAX_NSLEN + 1));

    if (entry)
        *summary = entry->summary;
    return entry != NULL;
}

bool job_summary_find_unlocked(const char *nspace, struct job_summary *summary)
{
    struct list_walk walk = LIST_WALK(&entries, struct summary_entry, node);

    for (const struct summary_entry *entry; (entry = list_walk_next(&walk));) {
        if (strcmp(entry->name, nspace) == 0) {
            *summary = entry->summary;
            return true;
        }
    }
    return false;
}

static void entry_free(void *value)
{
    struct summary_entry *entry = value;

    if (entry)
        list_remove(&entry->node);
    free(entry);
}

void job_summary_remove(const char *nspace)
{
    entry_free(map_remove(&by_name, nspace, strlen(nspace)));
}

void job_summaries_free(void)
{
    map_free(&by_name, entry_free);
}
