/* The two data types whose contents belong to hwloc: cpusets and topologies. Contents from another
 * source are opaque: they are left alone on release, and cannot be copied or sent. */
#include "types/hardware.h"

#include "types/table.h"

#include <hwloc.h>

char topology_lent_source[] = TOPOLOGY_SOURCE;

bool topology_source_is_ours(const char *source)
{
    /* A version may follow the name. */
    return !source || strncasecmp(source, TOPOLOGY_SOURCE, strlen(TOPOLOGY_SOURCE)) == 0;
}

static bool is_foreign(const char *source, const void *contents)
{
    return contents && !topology_source_is_ours(source);
}

static pmix_status_t copy_source(char **to, char *source, const void *contents)
{
    if (is_foreign(source, contents))
        return PMIX_ERR_NOT_SUPPORTED;
    return item_copy(&type_table[PMIX_STRING], to, &source);
}

void cpuset_release(pmix_cpuset_t *cpuset)
{
    if (cpuset->bitmap && topology_source_is_ours(cpuset->source))
        hwloc_bitmap_free(cpuset->bitmap);
    free(cpuset->source);
}

pmix_status_t cpuset_copy(pmix_cpuset_t *to, const pmix_cpuset_t *from)
{
    pmix_status_t status = copy_source(&to->source, from->source, from->bitmap);

    if (status != PMIX_SUCCESS || !from->bitmap)
        return status;
    to->bitmap = hwloc_bitmap_dup(from->bitmap);
    if (!to->bitmap)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

pmix_value_cmp_t cpuset_compare(const pmix_cpuset_t *a, const pmix_cpuset_t *b)
{
    if (is_foreign(a->source, a->bitmap) || is_foreign(b->source, b->bitmap))
        return PMIX_VALUE_COMPARISON_NOT_AVAIL;
    if (!a->bitmap || !b->bitmap)
        return ORDER(a->bitmap != NULL, b->bitmap != NULL);
    return order_of(hwloc_bitmap_compare(a->bitmap, b->bitmap));
}

bool cpuset_print(struct buf *text, const pmix_cpuset_t *cpuset)
{
    char *list = NULL;

    if (!cpuset->bitmap)
        return buf_printf(text, "NULL");
    if (is_foreign(cpuset->source, cpuset->bitmap))
        return buf_printf(text, "opaque");
    if (hwloc_bitmap_list_asprintf(&list, cpuset->bitmap) < 0)
        return false;

    bool done = buf_printf(text, "cpus %s", list);
    free(list);
    return done;
}

/* The last CPU that differs from the bitmap's tail, or -1. */
static int last_before_tail(hwloc_const_bitmap_t bitmap, bool endless)
{
    if (endless)
        return hwloc_bitmap_last_unset(bitmap);
    return hwloc_bitmap_last(bitmap);
}

/* Whether there is a bitmap; whether it is endless; and a bit for each CPU that differs from its
 * tail. As text, a few bytes could ask the reader for a bitmap of half a gigabyte. */
void put_bitmap_of(struct writer *out, const pmix_cpuset_t *cpuset)
{
    hwloc_const_bitmap_t bitmap = cpuset->bitmap;

    if (is_foreign(cpuset->source, bitmap))
        writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    put_bool(out, bitmap != NULL);
    if (!bitmap || out->error)
        return;

    bool endless = hwloc_bitmap_weight(bitmap) < 0;
    int last = last_before_tail(bitmap, endless);
    size_t size = 0;
    if (last >= 0)
        size = (size_t)last / CHAR_BIT + 1;
    if (size > LIMIT_BITMAP_BYTES) {
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
        return;
    }

    uint8_t *bits = calloc(size + 1, 1);
    if (!bits) {
        writer_fail(out, PMIX_ERR_NOMEM);
        return;
    }
    for (int cpu = 0; cpu <= last; cpu++) {
        bool is_set = hwloc_bitmap_isset(bitmap, (unsigned)cpu) != 0;

        if (is_set != endless)
            bits[cpu / CHAR_BIT] |= 1U << (cpu % CHAR_BIT);
    }
    put_bool(out, endless);
    put_bytes(out, bits, size);
    free(bits);
}

/* False if memory is short. */
static bool fill_bitmap(hwloc_bitmap_t bitmap, const uint8_t *bits, size_t size, bool endless)
{
    for (size_t cpu = 0; cpu < size * CHAR_BIT; cpu++) {
        bool differs = bits[cpu / CHAR_BIT] & (1U << (cpu % CHAR_BIT));

        if (differs && hwloc_bitmap_set(bitmap, (unsigned)cpu) != 0)
            return false;
    }
    return !endless || hwloc_bitmap_not(bitmap, bitmap) == 0;
}

void get_bitmap_of(struct reader *in, pmix_cpuset_t *cpuset)
{
    enum {
        BITMAP_OVERHEAD = 128
    };
    size_t size = 0;

    if (!get_bool(in))
        return;
    bool endless = get_bool(in);
    const uint8_t *bits = (const uint8_t *)get_bytes(in, &size);
    if (!topology_source_is_ours(cpuset->source))
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    /* hwloc rounds its storage up to a power of two. */
    else if (size > LIMIT_BITMAP_BYTES || !budget_charge(in->budget, 2 * size + BITMAP_OVERHEAD))
        reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    if (in->error)
        return;

    cpuset->bitmap = hwloc_bitmap_alloc();
    if (!cpuset->bitmap || !fill_bitmap(cpuset->bitmap, bits, size, endless))
        reader_fail(in, PMIX_ERR_NOMEM);
}

void topo_release(pmix_topology_t *topology)
{
    if (topology->source == topology_lent_source)
        return;
    if (topology->topology && topology_source_is_ours(topology->source))
        hwloc_topology_destroy(topology->topology);
    free(topology->source);
}

pmix_status_t topo_copy(pmix_topology_t *to, const pmix_topology_t *from)
{
    pmix_status_t status = copy_source(&to->source, from->source, from->topology);
    hwloc_topology_t copy;

    if (status != PMIX_SUCCESS || !from->topology)
        return status;
    if (hwloc_topology_dup(&copy, from->topology) != 0)
        return PMIX_ERR_NOMEM;
    to->topology = copy;
    return PMIX_SUCCESS;
}

pmix_value_cmp_t topo_compare(const pmix_topology_t *a, const pmix_topology_t *b)
{
    hwloc_topology_diff_t diff = NULL;

    if (is_foreign(a->source, a->topology) || is_foreign(b->source, b->topology))
        return PMIX_VALUE_COMPARISON_NOT_AVAIL;
    if (!a->topology || !b->topology)
        return ORDER(a->topology != NULL, b->topology != NULL);
    if (hwloc_topology_diff_build(a->topology, b->topology, 0, &diff) < 0)
        return PMIX_VALUE_COMPARISON_NOT_AVAIL;
    if (!diff)
        return PMIX_EQUAL;
    hwloc_topology_diff_destroy(diff);
    return PMIX_VALUE_INCOMPATIBLE_OBJECTS;
}

bool topo_print(struct buf *text, const pmix_topology_t *topology)
{
    hwloc_topology_t tree = topology->topology;

    if (!tree)
        return buf_printf(text, "NULL");
    if (is_foreign(topology->source, tree))
        return buf_printf(text, "opaque");
    return buf_printf(text, "%d packages, %d cores, %d threads",
                      hwloc_get_nbobjs_by_type(tree, HWLOC_OBJ_PACKAGE),
                      hwloc_get_nbobjs_by_type(tree, HWLOC_OBJ_CORE),
                      hwloc_get_nbobjs_by_type(tree, HWLOC_OBJ_PU));
}

/* hwloc's XML, or NULL. */
void put_tree_of(struct writer *out, const pmix_topology_t *topology)
{
    char *xml = NULL;
    int size;

    if (is_foreign(topology->source, topology->topology))
        writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    else if (topology->topology &&
             hwloc_topology_export_xmlbuffer(topology->topology, &xml, &size, 0))
        writer_fail(out, PMIX_ERR_PACK_FAILURE);
    put_str(out, xml);
    if (xml)
        hwloc_free_xmlbuffer(topology->topology, xml);
}

void get_tree_of(struct reader *in, pmix_topology_t *topology)
{
    const char *xml = get_str(in);
    hwloc_topology_t tree;

    if (!xml)
        return;
    size_t size = strlen(xml) + 1;
    /* A budget marks a server that reads a peer. It may be root, hwloc's parser is not made for
     * hostile text, and nothing says how much memory it will take. */
    if (in->budget)
        reader_fail(in, PMIX_ERR_NOT_SUPPORTED);
    else if (size > LIMIT_VALUE_BYTES || !topology_source_is_ours(topology->source))
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    if (in->error)
        return;
    if (hwloc_topology_init(&tree) != 0) {
        reader_fail(in, PMIX_ERR_NOMEM);
        return;
    }
    topology->topology = tree;
    if (hwloc_topology_set_xmlbuffer(tree, xml, (int)size) != 0 ||
        hwloc_topology_set_all_types_filter(tree, HWLOC_TYPE_FILTER_KEEP_ALL) != 0 ||
        hwloc_topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM) != 0 ||
        hwloc_topology_load(tree) != 0)
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
}
