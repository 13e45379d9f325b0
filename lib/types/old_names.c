/* Passes each of the old names on, and notes the use of any that 3.2 has. */
#include "types/old_names.h"

#include <pmix.h>
#include <stdatomic.h>

static atomic_bool called;

bool program_may_be_of_3(void)
{
    return atomic_load(&called);
}

static void note_call(void)
{
    atomic_store_explicit(&called, true, memory_order_relaxed);
}

void pmix_value_load(pmix_value_t *value, const void *data, pmix_data_type_t type)
{
    note_call();
    PMIx_Value_load(value, data, type);
}

pmix_status_t pmix_value_xfer(pmix_value_t *to, const pmix_value_t *from)
{
    note_call();
    return PMIx_Value_xfer(to, from);
}

pmix_status_t pmix_value_unload(pmix_value_t *value, void **data, size_t *size)
{
    note_call();
    return PMIx_Value_unload(value, data, size);
}

pmix_status_t pmix_argv_append_nosize(char ***argv, const char *text)
{
    note_call();
    return PMIx_Argv_append_nosize(argv, text);
}

pmix_status_t pmix_argv_prepend_nosize(char ***argv, const char *text)
{
    note_call();
    return PMIx_Argv_prepend_nosize(argv, text);
}

pmix_status_t pmix_argv_append_unique_nosize(char ***argv, const char *text)
{
    note_call();
    return PMIx_Argv_append_unique_nosize(argv, text);
}

char **pmix_argv_copy(char **argv)
{
    note_call();
    return PMIx_Argv_copy(argv);
}

int pmix_argv_count(char **argv)
{
    note_call();
    return PMIx_Argv_count(argv);
}

void pmix_argv_free(char **argv)
{
    note_call();
    PMIx_Argv_free(argv);
}

char *pmix_argv_join(char **argv, int delimiter)
{
    note_call();
    return PMIx_Argv_join(argv, delimiter);
}

char **pmix_argv_split(const char *text, int delimiter)
{
    note_call();
    return PMIx_Argv_split(text, delimiter);
}

pmix_status_t pmix_setenv(const char *name, const char *value, bool overwrite, char ***env)
{
    note_call();
    return PMIx_Setenv(name, value, overwrite, env);
}

void *pmix_info_list_start(void)
{
    return PMIx_Info_list_start();
}

pmix_status_t pmix_info_list_add(void *list, const char *key, const void *data,
                                 pmix_data_type_t type)
{
    return PMIx_Info_list_add(list, key, data, type);
}

pmix_status_t pmix_info_list_xfer(void *list, const pmix_info_t *info)
{
    return PMIx_Info_list_xfer(list, info);
}

pmix_status_t pmix_info_list_convert(void *list, pmix_data_array_t *array)
{
    return PMIx_Info_list_convert(list, array);
}

void pmix_info_list_release(void *list)
{
    PMIx_Info_list_release(list);
}

void pmix_ploc_base_destruct_cpuset(pmix_cpuset_t *cpuset)
{
    PMIx_Cpuset_destruct(cpuset);
}

void pmix_ploc_base_release_cpuset(pmix_cpuset_t *cpusets, size_t count)
{
    PMIx_Cpuset_free(cpusets, count);
}

void pmix_ploc_base_destruct_topology(pmix_topology_t *topology)
{
    PMIx_Topology_destruct(topology);
}

void pmix_ploc_base_release_topology(pmix_topology_t *topologies, size_t count)
{
    PMIx_Topology_free(topologies, count);
}

void pmix_hwloc_destruct_cpuset(pmix_cpuset_t *cpuset)
{
    PMIx_Cpuset_destruct(cpuset);
}

void pmix_hwloc_release_cpuset(pmix_cpuset_t *cpusets, size_t count)
{
    PMIx_Cpuset_free(cpusets, count);
}

void pmix_hwloc_destruct_topology(pmix_topology_t *topology)
{
    PMIx_Topology_destruct(topology);
}

void pmix_hwloc_release_topology(pmix_topology_t *topologies, size_t count)
{
    PMIx_Topology_free(topologies, count);
}
