#include "support/random_value.h"

#include <hwloc.h>
#include <pmix.h>

enum {
    DEEPEST = 6
};

struct dice {
    uint64_t state;
    unsigned depth;
};

/* SplitMix64. */
static uint64_t bits(struct dice *dice)
{
    uint64_t mixed = dice->state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static size_t below(struct dice *dice, size_t limit)
{
    return bits(dice) % limit;
}

/* Of every width and either sign. */
static uint64_t number(struct dice *dice)
{
    uint64_t wide = bits(dice);
    uint64_t narrow = wide >> below(dice, 64);

    return below(dice, 4) ? narrow : ~narrow;
}

static void *allocate(size_t count, size_t size)
{
    void *memory = count ? calloc(count, size) : NULL;

    if (count && !memory)
        abort();
    return memory;
}

static void fill_name(struct dice *dice, char *name, size_t size)
{
    size_t length = below(dice, 8) ? below(dice, 12) : size - 1;

    for (size_t i = 0; i < length; i++)
        name[i] = (char)(1 + below(dice, 255));
}

static char *text(struct dice *dice)
{
    enum {
        SIZE = 300
    };
    char *string = allocate(SIZE, 1);

    fill_name(dice, string, SIZE);
    return string;
}

static char *maybe_text(struct dice *dice)
{
    return below(dice, 6) ? text(dice) : NULL;
}

static char **argv(struct dice *dice)
{
    size_t slots = below(dice, 5);
    char **vector = allocate(slots, sizeof *vector);

    for (size_t i = 0; i + 1 < slots; i++)
        vector[i] = text(dice);
    return vector;
}

static pmix_data_type_t any_type(struct dice *dice)
{
    static const pmix_data_type_t gaps[] = {PMIX_BUFFER, PMIX_KVAL, 29, 44};
    pmix_data_type_t type = (pmix_data_type_t)(1 + below(dice, PMIX_NODE_PID));

    if (dice->depth >= DEEPEST)
        return PMIX_STRING;
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
        if (type == gaps[i])
            return PMIX_DATA_ARRAY;
    }
    return type;
}

#define SIZE_OF(id, c_type) [PMIX_##id] = sizeof(c_type)

/* Types that a value holds by pointer. */
static const size_t boxed_sizes[PMIX_NODE_PID + 1] = {
    SIZE_OF(VALUE, pmix_value_t),
    SIZE_OF(PROC, pmix_proc_t),
    SIZE_OF(APP, pmix_app_t),
    SIZE_OF(INFO, pmix_info_t),
    SIZE_OF(PDATA, pmix_pdata_t),
    SIZE_OF(PROC_INFO, pmix_proc_info_t),
    SIZE_OF(DATA_ARRAY, pmix_data_array_t),
    SIZE_OF(QUERY, pmix_query_t),
    SIZE_OF(COORD, pmix_coord_t),
    SIZE_OF(REGATTR, pmix_regattr_t),
    SIZE_OF(PROC_CPUSET, pmix_cpuset_t),
    SIZE_OF(GEOMETRY, pmix_geometry_t),
    SIZE_OF(DEVICE_DIST, pmix_device_distance_t),
    SIZE_OF(ENDPOINT, pmix_endpoint_t),
    SIZE_OF(TOPO, pmix_topology_t),
    SIZE_OF(PROC_NSPACE, pmix_nspace_t),
    SIZE_OF(PROC_STATS, pmix_proc_stats_t),
    SIZE_OF(DISK_STATS, pmix_disk_stats_t),
    SIZE_OF(NET_STATS, pmix_net_stats_t),
    SIZE_OF(NODE_STATS, pmix_node_stats_t),
    SIZE_OF(DATA_BUFFER, pmix_data_buffer_t),
    SIZE_OF(DEVICE, pmix_device_t),
    SIZE_OF(RESOURCE_UNIT, pmix_resource_unit_t),
    SIZE_OF(NODE_PID, pmix_node_pid_t),
};

static size_t size_of(pmix_data_type_t type)
{
    switch (type) {
    case PMIX_INT16:
    case PMIX_UINT16:
    case PMIX_DATA_TYPE:
    case PMIX_IOF_CHANNEL:
    case PMIX_LOCTYPE:
    case PMIX_STOR_ACCESS_TYPE:
        return 2;
    case PMIX_PID:
    case PMIX_INT:
    case PMIX_INT32:
    case PMIX_UINT:
    case PMIX_UINT32:
    case PMIX_FLOAT:
    case PMIX_STATUS:
    case PMIX_INFO_DIRECTIVES:
    case PMIX_PROC_RANK:
        return 4;
    case PMIX_STRING:
    case PMIX_SIZE:
    case PMIX_INT64:
    case PMIX_UINT64:
    case PMIX_DOUBLE:
    case PMIX_TIME:
    case PMIX_POINTER:
    case PMIX_DEVTYPE:
    case PMIX_STOR_MEDIUM:
    case PMIX_STOR_ACCESS:
    case PMIX_STOR_PERSIST:
        return 8;
    case PMIX_TIMEVAL:
    case PMIX_BYTE_OBJECT:
    case PMIX_COMPRESSED_STRING:
    case PMIX_COMPRESSED_BYTE_OBJECT:
    case PMIX_REGEX:
        return 16;
    case PMIX_ENVAR:
        return sizeof(pmix_envar_t);
    default:
        return boxed_sizes[type] ? boxed_sizes[type] : 1;
    }
}

/* The item is all zeros. */
static void fill(struct dice *dice, pmix_data_type_t type, void *item);

static void *list(struct dice *dice, pmix_data_type_t type, size_t *count)
{
    *count = below(dice, 4);

    char *items = allocate(*count, size_of(type));
    for (size_t i = 0; i < *count; i++)
        fill(dice, type, items + i * size_of(type));
    return items;
}

static void fill_proc(struct dice *dice, pmix_proc_t *proc)
{
    if (below(dice, 2))
        strcpy(proc->nspace, "job");
    else
        fill_name(dice, proc->nspace, sizeof proc->nspace);
    proc->rank = (pmix_rank_t)number(dice);
}

static void fill_value(struct dice *dice, pmix_value_t *value)
{
    value->type = below(dice, 50) ? any_type(dice) : PMIX_UNDEF;
    if (boxed_sizes[value->type] && below(dice, 20)) {
        value->data.ptr = allocate(1, boxed_sizes[value->type]);
        fill(dice, value->type, value->data.ptr);
    } else if (value->type != PMIX_UNDEF && !boxed_sizes[value->type]) {
        fill(dice, value->type, &value->data);
    }
}

static void fill_cpuset(struct dice *dice, pmix_cpuset_t *cpuset)
{
    cpuset->source = strdup("hwloc");
    cpuset->bitmap = hwloc_bitmap_alloc();
    for (size_t left = below(dice, 6); left; left--)
        hwloc_bitmap_set(cpuset->bitmap, (unsigned)below(dice, 600));
    if (!below(dice, 4))
        hwloc_bitmap_not(cpuset->bitmap, cpuset->bitmap);
}

/* For the members of a struct that lie from `first` up to `end`, and are plain numbers. */
static void scramble(struct dice *dice, void *first, const void *end)
{
    for (unsigned char *at = first; at < (const unsigned char *)end; at++)
        *at = (unsigned char)bits(dice);
}

static bool fill_statistics(struct dice *dice, pmix_data_type_t type, void *item)
{
    pmix_proc_stats_t *proc = item;
    pmix_disk_stats_t *disk = item;
    pmix_net_stats_t *net = item;
    pmix_node_stats_t *node = item;

    switch (type) {
    case PMIX_PROC_STATS:
        proc->node = maybe_text(dice);
        fill_proc(dice, &proc->proc);
        proc->pid = (pid_t)number(dice);
        proc->cmd = maybe_text(dice);
        scramble(dice, &proc->state, proc + 1);
        return true;
    case PMIX_DISK_STATS:
        disk->disk = maybe_text(dice);
        scramble(dice, &disk->num_reads_completed, disk + 1);
        return true;
    case PMIX_NET_STATS:
        net->net_interface = maybe_text(dice);
        scramble(dice, &net->num_bytes_recvd, net + 1);
        return true;
    case PMIX_NODE_STATS:
        node->node = maybe_text(dice);
        scramble(dice, &node->la, &node->diskstats);
        node->diskstats = list(dice, PMIX_DISK_STATS, &node->ndiskstats);
        node->netstats = list(dice, PMIX_NET_STATS, &node->nnetstats);
        return true;
    default:
        return false;
    }
}

static bool fill_hardware(struct dice *dice, pmix_data_type_t type, void *item)
{
    pmix_coord_t *coord = item;
    pmix_geometry_t *geometry = item;
    pmix_device_t *device = item;
    pmix_device_distance_t *distance = item;
    pmix_endpoint_t *endpoint = item;

    switch (type) {
    case PMIX_PROC_CPUSET:
        fill_cpuset(dice, item);
        return true;
    case PMIX_TOPO:
        ((pmix_topology_t *)item)->source = maybe_text(dice);
        return true;
    case PMIX_COORD:
        coord->view = (uint8_t)bits(dice);
        coord->coord = list(dice, PMIX_UINT32, &coord->dims);
        return true;
    case PMIX_GEOMETRY:
        geometry->fabric = number(dice);
        geometry->uuid = maybe_text(dice);
        geometry->osname = maybe_text(dice);
        geometry->coordinates = list(dice, PMIX_COORD, &geometry->ncoords);
        return true;
    case PMIX_DEVICE:
        device->uuid = maybe_text(dice);
        device->osname = maybe_text(dice);
        device->type = number(dice);
        return true;
    case PMIX_DEVICE_DIST:
        distance->uuid = maybe_text(dice);
        distance->osname = maybe_text(dice);
        scramble(dice, &distance->type, distance + 1);
        return true;
    case PMIX_ENDPOINT:
        endpoint->uuid = maybe_text(dice);
        endpoint->osname = maybe_text(dice);
        fill(dice, PMIX_BYTE_OBJECT, &endpoint->endpt);
        return true;
    default:
        return false;
    }
}

static bool fill_request(struct dice *dice, pmix_data_type_t type, void *item)
{
    pmix_info_t *info = item;
    pmix_pdata_t *pdata = item;
    pmix_app_t *app = item;
    pmix_query_t *query = item;
    pmix_regattr_t *attribute = item;

    switch (type) {
    case PMIX_INFO:
        fill_name(dice, info->key, sizeof info->key);
        info->flags = (uint32_t)number(dice) & ~(uint32_t)PMIX_INFO_PERSISTENT;
        fill_value(dice, &info->value);
        return true;
    case PMIX_PDATA:
        fill_proc(dice, &pdata->proc);
        fill_name(dice, pdata->key, sizeof pdata->key);
        fill_value(dice, &pdata->value);
        return true;
    case PMIX_APP:
        app->cmd = maybe_text(dice);
        app->argv = argv(dice);
        app->env = argv(dice);
        app->cwd = maybe_text(dice);
        app->maxprocs = (int)number(dice);
        app->info = list(dice, PMIX_INFO, &app->ninfo);
        return true;
    case PMIX_QUERY:
        query->keys = argv(dice);
        query->qualifiers = list(dice, PMIX_INFO, &query->nqual);
        return true;
    case PMIX_REGATTR:
        attribute->name = maybe_text(dice);
        fill_name(dice, attribute->string, sizeof attribute->string);
        attribute->type = any_type(dice);
        attribute->description = argv(dice);
        return true;
    default:
        return false;
    }
}

static bool fill_process(struct dice *dice, pmix_data_type_t type, void *item)
{
    pmix_proc_info_t *info = item;
    pmix_node_pid_t *process = item;
    pmix_envar_t *envar = item;

    switch (type) {
    case PMIX_PROC:
        fill_proc(dice, item);
        return true;
    case PMIX_PROC_NSPACE:
        fill_name(dice, item, sizeof(pmix_nspace_t));
        return true;
    case PMIX_PROC_INFO:
        fill_proc(dice, &info->proc);
        info->hostname = maybe_text(dice);
        info->executable_name = maybe_text(dice);
        scramble(dice, &info->pid, info + 1);
        return true;
    case PMIX_NODE_PID:
        process->hostname = maybe_text(dice);
        scramble(dice, &process->nodeid, process + 1);
        return true;
    case PMIX_ENVAR:
        envar->envar = maybe_text(dice);
        envar->value = maybe_text(dice);
        envar->separator = (char)bits(dice);
        return true;
    default:
        return false;
    }
}

static void fill_basic(struct dice *dice, pmix_data_type_t type, void *item)
{
    pmix_data_array_t *array = item;
    pmix_byte_object_t *object = item;
    pmix_byte_object_t payload;

    switch (type) {
    case PMIX_POINTER:
        break;
    case PMIX_BOOL:
        *(bool *)item = below(dice, 2);
        break;
    case PMIX_STRING:
        *(char **)item = maybe_text(dice);
        break;
    case PMIX_BYTE_OBJECT:
    case PMIX_COMPRESSED_STRING:
    case PMIX_COMPRESSED_BYTE_OBJECT:
    case PMIX_REGEX:
        object->size = below(dice, 4) ? below(dice, 40) : below(dice, 600);
        object->bytes = allocate(object->size, 1);
        for (size_t i = 0; i < object->size; i++)
            object->bytes[i] = (char)bits(dice);
        break;
    case PMIX_DATA_BUFFER:
        fill_basic(dice, PMIX_BYTE_OBJECT, &payload);
        PMIx_Data_load(item, &payload);
        break;
    case PMIX_VALUE:
        fill_value(dice, item);
        break;
    case PMIX_DATA_ARRAY:
        array->type = below(dice, 3) ? any_type(dice) : PMIX_INFO;
        array->array = list(dice, array->type, &array->size);
        break;
    default:
        for (size_t done = 0; done < size_of(type); done += sizeof(uint64_t))
            memcpy((char *)item + done, &(uint64_t){number(dice)},
                   size_of(type) < sizeof(uint64_t) ? size_of(type) : sizeof(uint64_t));
    }
}

static void fill(struct dice *dice, pmix_data_type_t type, void *item)
{
    dice->depth++;
    if (!fill_statistics(dice, type, item) && !fill_hardware(dice, type, item) &&
        !fill_request(dice, type, item) && !fill_process(dice, type, item))
        fill_basic(dice, type, item);
    dice->depth--;
}

void random_value(pmix_value_t *value, uint64_t seed)
{
    struct dice dice = {seed, 0};

    memset(value, 0, sizeof *value);
    fill_value(&dice, value);
}
