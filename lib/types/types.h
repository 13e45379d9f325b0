/* What the rest of the library uses of the data types: their encoding, and reading directives.
 *
 * An "item" is one element of a pmix_data_array_t of its type. Whatever a get_* call returns or
 * fills is the caller's, comes from malloc, and is safe to free even after the reader has failed.
 * Past LIMIT_VALUE_BYTES, LIMIT_NESTING or the reader's budget, either side fails with
 * PMIX_ERR_OUT_OF_RESOURCE. A reader that has a budget refuses an hwloc topology. */
#ifndef TYPES_TYPES_H
#define TYPES_TYPES_H

#include "codec/codec.h"

void put_item(struct writer *out, pmix_data_type_t id, const void *item);
void get_item(struct reader *in, pmix_data_type_t id, void *item);

/* A count and the items. NULL items with a count above 0 is PMIX_ERR_BAD_PARAM. */
void put_items(struct writer *out, pmix_data_type_t id, const void *items, size_t count);
/* NULL and a count of 0 for an empty list, and after an error. */
void *get_items(struct reader *in, pmix_data_type_t id, size_t *count);
/* The memory that they take, with all that they point to. */
size_t items_size(pmix_data_type_t id, const void *items, size_t count);
/* Destructs each item, and frees the array. */
void items_free(pmix_data_type_t id, void *items, size_t count);

/* The same bytes as an item of PMIX_VALUE. This pair is the hot path of Put and Get. */
void put_value(struct writer *out, const pmix_value_t *value);
void get_value(struct reader *in, pmix_value_t *value);

/* NULL is kept apart from an empty vector. */
void put_argv(struct writer *out, char *const *argv);
char **get_argv(struct reader *in);

/* The variable's entry in an environment, or NULL. As PMIx_Setenv does, both take `environ` too. */
char **env_find(char **env, const char *name);
void env_unset(char **env, const char *name);

/* What the `source` of our topologies and cpusets says. NULL leaves the choice to us. */
#define TOPOLOGY_SOURCE "hwloc"
bool topology_source_is_ours(const char *source);
/* The source of a pmix_topology_t that is only lent, known by its address. Destructing such a
 * topology frees nothing. */
extern char topology_lent_source[];

/* Fit to name a job or a group: there, not empty, and not too long. */
bool nspace_valid(const char *name);

/* A borrowed array of infos. */
struct infos {
    const pmix_info_t *items;
    size_t count;
};

/* The directive that makes a fence collect. */
extern const pmix_info_t collect_data;

/* The value of the last info with that key, or NULL. */
const pmix_value_t *infos_find(struct infos infos, const char *key);
/* The key is there and true, as PMIX_INFO_TRUE has it. */
bool infos_flag(struct infos infos, const char *key);
/* NULL if the key is missing or no string. */
const char *infos_string(struct infos infos, const char *key);
/* `otherwise` if the key is missing or holds no integer. */
int64_t infos_integer(struct infos infos, const char *key, int64_t otherwise);

/* Reads any integer type, ranks, statuses and ranges included. False for others, and for NULL. */
bool value_integer(const pmix_value_t *value, int64_t *number);
/* Makes PMIx_Value_unload refuse to allocate for this one value, or for none if it is NULL. Returns
 * the one before, for the caller to put back. */
const pmix_value_t *value_require_storage(const pmix_value_t *value);
/* The infos of a data array of PMIX_INFO; none for any other value, and for NULL. */
struct infos value_infos(const pmix_value_t *value);
/* The processes of a PMIX_PROC or a data array of them; none for any other value, and for NULL. */
const pmix_proc_t *value_procs(const pmix_value_t *value, size_t *count);
/* For a value that picks processes of a job: a flag, a rank, or an array of ranks or processes. */
bool value_names_proc(const pmix_value_t *value, const pmix_proc_t *proc);

#endif
