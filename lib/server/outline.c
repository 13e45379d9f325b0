/* A fork may catch the map half grown, so the entries are also in a list, which can be walked
 * forwards whatever instant the fork has caught. */
#include "server/outline.h"

#include "base/list.h"
#include "base/map.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct list node;
    struct outline outline;
    char name[];
};

static struct map by_name;
static struct list entries;

static struct outline outline_of(const struct buf *data)
{
    struct segment job = {.bytes = data->bytes, .size = data->size, .fd = -1};
    struct job_query query = job_query_of(PMIX_SPAWNED, 0, 0);
    struct outline outline = {.size = job_size(&job)};
    pmix_value_t value;

    if (job_get(&job, &query, &value) == PMIX_SUCCESS) {
        outline.spawned = value.type == PMIX_BOOL && value.data.flag;
        PMIx_Value_destruct(&value);
    }
    return outline;
}

pmix_status_t outline_set(const char *nspace, const struct buf *data)
{
    size_t length = strlen(nspace);
    struct entry *entry = map_get(&by_name, nspace, length);

    if (entry) {
        entry->outline = outline_of(data);
        return PMIX_SUCCESS;
    }
    entry = malloc(sizeof *entry + length + 1);
    if (!entry)
        return PMIX_ERR_NOMEM;
    *entry = (struct entry){{&entries, NULL}, outline_of(data)};
    memcpy(entry->name, nspace, length + 1);
    if (!map_put(&by_name, entry->name, length, entry)) {
        free(entry);
        return PMIX_ERR_NOMEM;
    }
    list_append(&entries, &entry->node);
    return PMIX_SUCCESS;
}

bool outline_find(const char *nspace, struct outline *outline)
{
    const struct entry *entry = map_get(&by_name, nspace, strnlen(nspace, PMIX_MAX_NSLEN + 1));

    if (entry)
        *outline = entry->outline;
    return entry != NULL;
}

bool outline_find_unlocked(const char *nspace, struct outline *outline)
{
    for (struct list *node = list_first(&entries); node; node = list_next(&entries, node)) {
        const struct entry *entry = CONTAINER_OF(node, struct entry, node);

        if (strcmp(entry->name, nspace) == 0) {
            *outline = entry->outline;
            return true;
        }
    }
    return false;
}

static void entry_free(void *value)
{
    struct entry *entry = value;

    if (entry)
        list_remove(&entry->node);
    free(entry);
}

void outline_remove(const char *nspace)
{
    entry_free(map_remove(&by_name, nspace, strlen(nspace)));
}

void outlines_free(void)
{
    map_free(&by_name, entry_free);
}
