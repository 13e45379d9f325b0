/* Shows where ranks run. Packages and cores have lstopo's logical numbers, as in a rank file, and
 * CPUs the kernel's, as in taskset. */
#include "placement/display.h"

#include "common/table.h"
#include "io/sink.h"

#include <stdlib.h>
#include <sys/utsname.h>

static char *list_of(hwloc_const_bitmap_t set)
{
    char *list = NULL;

    hwloc_bitmap_list_asprintf(&list, set);
    return must(list);
}

static char *list_touched(const struct parts *objects, hwloc_const_bitmap_t cpus)
{
    hwloc_bitmap_t touched = must(hwloc_bitmap_alloc());

    for (uint32_t i = 0; i < objects->count; i++)
        if (hwloc_bitmap_intersects(objects->cpus[i], cpus))
            hwloc_bitmap_set(touched, i);

    char *list = list_of(touched);

    hwloc_bitmap_free(touched);
    return list;
}

void display_allocation(const struct spec *spec)
{
    static const char *const columns[] = {"node", "slots", NULL};
    struct table table = {.columns = columns};
    uint32_t slots = spec->slots;
    struct utsname system;

    if (slots == 0)
        slots = topology_count(policy_cpu_level(&spec->policy), topology_usable());
    uname(&system);
    cell_text(&table, system.nodename);
    cell_number(&table, slots);
    table_print(&table, stdout);
}

void display_map(const struct spec *spec)
{
    static const char *const columns[] = {"rank", "packages", "cores", "cpus", "program", NULL};
    struct table table = {.columns = columns};
    struct parts packages = topology_all_parts(LEVEL_PACKAGE);
    struct parts cores = topology_all_parts(LEVEL_CORE);
    uint32_t rank = 0;

    for (const struct app *app = spec->apps; app < spec->apps + spec->app_count; app++) {
        for (uint32_t i = 0; i < app->size; i++, rank++) {
            hwloc_const_bitmap_t cpus = spec->plan.cpus ? spec->plan.cpus[rank] : NULL;

            cell_number(&table, rank);
            if (cpus) {
                cell_ready(&table, list_touched(&packages, cpus));
                cell_ready(&table, list_touched(&cores, cpus));
                cell_ready(&table, list_of(cpus));
            } else {
                cell_text(&table, "any");
                cell_text(&table, "any");
                cell_text(&table, "any");
            }
            cell_text(&table, app->program);
        }
    }
    table_print(&table, stdout);
    parts_free(&packages);
    parts_free(&cores);
}

void display_binding(const struct rank *rank)
{
    char *name = rank_name(rank);

    if (rank->cpus) {
        char *list = list_of(rank->cpus);

        say("%s is bound to CPUs %s", name, list);
        free(list);
    } else {
        say("%s is not bound", name);
    }
    free(name);
}
