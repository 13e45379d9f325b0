/* The helpers that make, fill and free the public structs. Those that return nothing leave a
 * member NULL when memory runs out. */
#include "types/table.h"

static void construct(pmix_data_type_t id, void *item)
{
    if (item)
        item_construct(&type_table[id], item);
}

static void destruct(pmix_data_type_t id, void *item)
{
    if (item)
        item_release(&type_table[id], item);
    construct(id, item);
}

/* A failed copy leaves the item empty. */
static void copy(pmix_data_type_t id, void *to, const void *from)
{
    construct(id, to);
    if (item_copy(&type_table[id], to, from) != PMIX_SUCCESS)
        destruct(id, to);
}

#define CONSTRUCT(Name, name, id)                                                                  \
    void PMIx_##Name##_construct(pmix_##name##_t *item)                                            \
    {                                                                                              \
        construct(id, item);                                                                       \
    }

#define DESTRUCT(Name, name, id)                                                                   \
    void PMIx_##Name##_destruct(pmix_##name##_t *item)                                             \
    {                                                                                              \
        destruct(id, item);                                                                        \
    }

// NOLINTBEGIN(bugprone-macro-parentheses): these expand to definitions
#define CREATE(Name, name, id)                                                                     \
    pmix_##name##_t *PMIx_##Name##_create(size_t count)                                            \
    {                                                                                              \
        return items_create(id, count);                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define FREE(Name, name, id)                                                                       \
    void PMIx_##Name##_free(pmix_##name##_t *items, size_t count)                                  \
    {                                                                                              \
        items_free(id, items, count);                                                              \
    }

#define ALL_FOUR(Name, name, id)                                                                   \
    CONSTRUCT(Name, name, id) DESTRUCT(Name, name, id) CREATE(Name, name, id) FREE(Name, name, id)

ALL_FOUR(App, app, PMIX_APP)
ALL_FOUR(Byte_object, byte_object, PMIX_BYTE_OBJECT)
ALL_FOUR(Cpuset, cpuset, PMIX_PROC_CPUSET)
ALL_FOUR(Device, device, PMIX_DEVICE)
ALL_FOUR(Device_distance, device_distance, PMIX_DEVICE_DIST)
ALL_FOUR(Disk_stats, disk_stats, PMIX_DISK_STATS)
ALL_FOUR(Endpoint, endpoint, PMIX_ENDPOINT)
ALL_FOUR(Envar, envar, PMIX_ENVAR)
ALL_FOUR(Geometry, geometry, PMIX_GEOMETRY)
ALL_FOUR(Info, info, PMIX_INFO)
ALL_FOUR(Net_stats, net_stats, PMIX_NET_STATS)
ALL_FOUR(Node_pid, node_pid, PMIX_NODE_PID)
ALL_FOUR(Node_stats, node_stats, PMIX_NODE_STATS)
ALL_FOUR(Pdata, pdata, PMIX_PDATA)
ALL_FOUR(Proc, proc, PMIX_PROC)
ALL_FOUR(Proc_info, proc_info, PMIX_PROC_INFO)
ALL_FOUR(Proc_stats, proc_stats, PMIX_PROC_STATS)
ALL_FOUR(Query, query, PMIX_QUERY)
ALL_FOUR(Regattr, regattr, PMIX_REGATTR)
ALL_FOUR(Resource_unit, resource_unit, PMIX_RESOURCE_UNIT)
ALL_FOUR(Topology, topology, PMIX_TOPO)

CONSTRUCT(Value, value, PMIX_VALUE)
CREATE(Value, value, PMIX_VALUE)
FREE(Value, value, PMIX_VALUE)
CONSTRUCT(Coord, coord, PMIX_COORD)
DESTRUCT(Coord, coord, PMIX_COORD)
FREE(Coord, coord, PMIX_COORD)
CONSTRUCT(Data_buffer, data_buffer, PMIX_DATA_BUFFER)
DESTRUCT(Data_buffer, data_buffer, PMIX_DATA_BUFFER)
DESTRUCT(Data_array, data_array, PMIX_DATA_ARRAY)

pmix_coord_t *PMIx_Coord_create(size_t dims, size_t count)
{
    pmix_coord_t *coords = items_create(PMIX_COORD, count);

    for (size_t i = 0; coords && dims && i < count; i++) {
        coords[i].dims = dims;
        coords[i].coord = items_create(PMIX_UINT32, dims);
        if (!coords[i].coord) {
            PMIx_Coord_free(coords, count);
            return NULL;
        }
    }
    return coords;
}

pmix_data_buffer_t *PMIx_Data_buffer_create(void)
{
    return items_create(PMIX_DATA_BUFFER, 1);
}

void PMIx_Data_buffer_release(pmix_data_buffer_t *buffer)
{
    items_free(PMIX_DATA_BUFFER, buffer, 1);
}

void PMIx_Data_array_init(pmix_data_array_t *array, pmix_data_type_t type)
{
    PMIx_Data_array_construct(array, 0, type);
}

void PMIx_Data_array_construct(pmix_data_array_t *array, size_t count, pmix_data_type_t type)
{
    void *items = items_create(type, count);

    if (!items)
        count = 0;
    *array = (pmix_data_array_t){.type = type, .size = count, .array = items};
}

pmix_data_array_t *PMIx_Data_array_create(size_t count, pmix_data_type_t type)
{
    pmix_data_array_t *array = items_create(PMIX_DATA_ARRAY, 1);

    if (!array)
        return NULL;
    PMIx_Data_array_construct(array, count, type);
    if (array->size == count)
        return array;
    PMIx_Data_array_free(array);
    return NULL;
}

void PMIx_Data_array_free(pmix_data_array_t *array)
{
    items_free(PMIX_DATA_ARRAY, array, 1);
}

void PMIx_Fabric_construct(pmix_fabric_t *fabric)
{
    *fabric = (pmix_fabric_t){0};
}

void PMIx_App_info_create(pmix_app_t *app, size_t count)
{
    app->info = PMIx_Info_create(count);
    app->ninfo = app->info ? count : 0;
}

void PMIx_App_release(pmix_app_t *app)
{
    PMIx_App_free(app, 1);
}

void PMIx_Query_qualifiers_create(pmix_query_t *query, size_t count)
{
    query->qualifiers = PMIx_Info_create(count);
    query->nqual = query->qualifiers ? count : 0;
}

void PMIx_Query_release(pmix_query_t *query)
{
    PMIx_Query_free(query, 1);
}

void PMIx_Byte_object_load(pmix_byte_object_t *object, char *bytes, size_t size)
{
    object->bytes = bytes;
    object->size = size;
}

void PMIx_Envar_load(pmix_envar_t *envar, char *name, char *value, char separator)
{
    copy(PMIX_ENVAR, envar, &(pmix_envar_t){name, value, separator});
}

void PMIx_Pdata_load(pmix_pdata_t *pdata, const pmix_proc_t *proc, const char *key,
                     const void *data, pmix_data_type_t type)
{
    if (proc)
        PMIx_Load_procid(&pdata->proc, proc->nspace, proc->rank);
    else
        PMIx_Load_procid(&pdata->proc, NULL, PMIX_RANK_UNDEF);
    PMIx_Load_key(pdata->key, key);
    PMIx_Value_load(&pdata->value, data, type);
}

void PMIx_Pdata_xfer(pmix_pdata_t *dest, pmix_pdata_t *src)
{
    copy(PMIX_PDATA, dest, src);
}

void PMIx_Regattr_load(pmix_regattr_t *attribute, const char *name, const char *key,
                       pmix_data_type_t type, const char *description)
{
    if (name) {
        char *own = strdup(name);
        free(attribute->name);
        attribute->name = own;
    }
    if (key)
        PMIx_Load_key(attribute->string, key);
    attribute->type = type;
    if (description)
        PMIx_Argv_append_nosize(&attribute->description, description);
}

void PMIx_Regattr_xfer(pmix_regattr_t *dest, const pmix_regattr_t *src)
{
    copy(PMIX_REGATTR, dest, src);
}
