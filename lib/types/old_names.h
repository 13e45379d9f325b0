/* The lower-case helpers that the macros of OpenPMIx 3.2 to 4.1 call. They are exported for
 * programs that were built with those headers, and no public header declares them. Each does what
 * its PMIx_* namesake does. */
#ifndef TYPES_OLD_NAMES_H
#define TYPES_OLD_NAMES_H

#include <pmix_common.h>

/* Our headers have macros of these names. */
#undef pmix_argv_append_nosize
#undef pmix_argv_prepend_nosize
#undef pmix_argv_append_unique_nosize
#undef pmix_argv_copy
#undef pmix_argv_count
#undef pmix_argv_free
#undef pmix_argv_join
#undef pmix_argv_split
#undef pmix_setenv

/* Whether the program has called a helper that 3.2 has. If it is a host, its module may be short.
 */
bool program_may_be_of_3(void);

PMIX_EXPORT void pmix_value_load(pmix_value_t *value, const void *data, pmix_data_type_t type);
PMIX_EXPORT pmix_status_t pmix_value_xfer(pmix_value_t *to, const pmix_value_t *from);
PMIX_EXPORT pmix_status_t pmix_value_unload(pmix_value_t *value, void **data, size_t *size);
PMIX_EXPORT pmix_status_t pmix_argv_append_nosize(char ***argv, const char *text);
PMIX_EXPORT pmix_status_t pmix_argv_prepend_nosize(char ***argv, const char *text);
/* 3.2 passes a third argument, whether to replace a string by its equal. */
PMIX_EXPORT pmix_status_t pmix_argv_append_unique_nosize(char ***argv, const char *text);
PMIX_EXPORT char **pmix_argv_copy(char **argv);
PMIX_EXPORT int pmix_argv_count(char **argv);
PMIX_EXPORT void pmix_argv_free(char **argv);
PMIX_EXPORT char *pmix_argv_join(char **argv, int delimiter);
PMIX_EXPORT char **pmix_argv_split(const char *text, int delimiter);
PMIX_EXPORT pmix_status_t pmix_setenv(const char *name, const char *value, bool overwrite,
                                      char ***env);

/* From 4.0. */
PMIX_EXPORT void *pmix_info_list_start(void);
PMIX_EXPORT pmix_status_t pmix_info_list_add(void *list, const char *key, const void *data,
                                             pmix_data_type_t type);
PMIX_EXPORT pmix_status_t pmix_info_list_xfer(void *list, const pmix_info_t *info);
PMIX_EXPORT pmix_status_t pmix_info_list_convert(void *list, pmix_data_array_t *array);
PMIX_EXPORT void pmix_info_list_release(void *list);

/* 4.0's. */
PMIX_EXPORT void pmix_ploc_base_destruct_cpuset(pmix_cpuset_t *cpuset);
PMIX_EXPORT void pmix_ploc_base_release_cpuset(pmix_cpuset_t *cpusets, size_t count);
PMIX_EXPORT void pmix_ploc_base_destruct_topology(pmix_topology_t *topology);
PMIX_EXPORT void pmix_ploc_base_release_topology(pmix_topology_t *topologies, size_t count);

/* 4.1's names for the same. */
PMIX_EXPORT void pmix_hwloc_destruct_cpuset(pmix_cpuset_t *cpuset);
PMIX_EXPORT void pmix_hwloc_release_cpuset(pmix_cpuset_t *cpusets, size_t count);
PMIX_EXPORT void pmix_hwloc_destruct_topology(pmix_topology_t *topology);
PMIX_EXPORT void pmix_hwloc_release_topology(pmix_topology_t *topologies, size_t count);

#endif
