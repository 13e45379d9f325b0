/* Sums up a list of hosts or an allocation: how many nodes and slots it has, and how many of the
 * slots are this machine's. Ranks fill a list in its order, so only the slots before the first
 * other host count. In an allocation every task that was granted on this node does. */
#include "placement/nodes.h"

#include "placement/here.h"

#include <search.h>
#include <strings.h>

static int compare_names(const void *one, const void *other)
{
    return strcasecmp(one, other);
}

static void leave_name(void *name)
{
    (void)name;
}

static uint32_t count_names(const struct hosts *hosts)
{
    void *names = NULL;
    uint32_t count = 0;

    for (size_t i = 0; i < hosts->count; i++) {
        char **found = must(tsearch(hosts->items[i].name, &names, compare_names));

        if (*found == hosts->items[i].name)
            count++;
    }
    tdestroy(names, leave_name);
    return count;
}

/* 0 stands for one slot on each CPU. */
static uint32_t stated_slots(const struct host *host, bool bare_means_all_cpus)
{
    if (host->all_cpus)
        return 0;
    if (host->slots)
        return host->slots;
    if (host->max_slots)
        return host->max_slots;
    return bare_means_all_cpus ? 0 : 1;
}

/* The resolver is asked only about names that can decide the matter. */
static bool counts_as_here(const struct spec *spec, const struct nodes *nodes, const char *name)
{
    if (nodes->manager != MANAGER_NONE && nodes->count > 1)
        return host_is_named_here(name);
    if (spec->keep_here)
        return true;
    return !nodes->other && host_is_here(name);
}

struct nodes nodes_of(const struct spec *spec, const struct app *app,
                      uint32_t (*cpu_slots)(const struct spec *spec))
{
    const struct hosts *hosts = &app->hosts;
    struct nodes nodes = {0};
    uint32_t all_cpus = 0;

    if (hosts->count == 0)
        hosts = &spec->hosts;
    if (hosts->count == 0) {
        hosts = &spec->allocation.hosts;
        nodes.manager = spec->allocation.manager;
    }
    nodes.count = count_names(hosts);

    bool bare_means_all_cpus = hosts->bare_means_all_cpus && nodes.count == hosts->count;

    for (size_t i = 0; i < hosts->count; i++) {
        const struct host *host = &hosts->items[i];
        uint32_t slots = stated_slots(host, bare_means_all_cpus);

        if (slots == 0 && all_cpus == 0)
            all_cpus = cpu_slots(spec);
        if (slots == 0)
            slots = all_cpus;
        nodes.slots += slots;
        if (counts_as_here(spec, &nodes, host->name)) {
            nodes.slots_here += slots;
            nodes.limit_here += host->max_slots;
        } else if (!nodes.other && !spec->keep_here) {
            nodes.other = host->name;
        }
    }
    /* Several names may mean this machine. */
    if (!nodes.other && nodes.count > 1)
        nodes.count = 1;
    return nodes;
}
