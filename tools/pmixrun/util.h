/* Memory, strings and info arrays. The launcher's own allocations are small, so running out of
 * memory ends it with one line, and the watchdog clears up. */
#ifndef PMIXRUN_UTIL_H
#define PMIXRUN_UTIL_H

#include "common/text.h"

#include <pmix_server.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uvpmix.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* What a shell would give. */
enum {
    EXIT_USAGE = 2,
    EXIT_TIMEOUT = 124,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* Makes text safe to show as one line of a terminal, in place. */
char *printable(char *text);
/* Prints one line and exits without waiting for anything. */
_Noreturn void die(int status, const char *format, ...) PRINTF_LIKE(2);

/* These never return NULL. */
void *allocate(size_t count, size_t size);
char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1);
/* For PMIx helpers that can fail for lack of memory alone. */
void must_succeed(pmix_status_t status);

/* Frees what `*owner` held. `text` may be NULL. */
void text_replace(char **owner, const char *text);
void close_if_open(int fd);

struct buffer {
    char *bytes;
    size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_free(struct buffer *buffer);

/* A growing info array that owns its values. All zeros is empty. */
struct infos {
    pmix_info_t *items;
    size_t count, capacity;
};

void infos_add(struct infos *infos, const char *key, const void *data, pmix_data_type_t type);
void infos_add_value(struct infos *infos, const char *key, const pmix_value_t *value);
void infos_copy(struct infos *infos, const pmix_info_t *info);
/* The first with that key, or NULL. */
const pmix_info_t *infos_find(const struct infos *infos, const char *key);
/* Moves `nested` into one entry, and leaves it empty. */
void infos_nest(struct infos *infos, const char *key, struct infos *nested);
void infos_free(struct infos *infos);

/* These take NULL, and give NULL or false for a value of the wrong type. */
const pmix_info_t *info_find(const pmix_info_t *info, size_t count, const char *key);
bool info_true(const pmix_info_t *info);
const char *info_text(const pmix_info_t *info);
const pmix_proc_t *info_proc(const pmix_info_t *info);
const pmix_data_array_t *info_array(const pmix_info_t *info);
const pmix_byte_object_t *info_bytes(const pmix_info_t *info);
bool info_number(const pmix_info_t *info, int64_t *number);

/* Whether the key is an attribute of PMIx, rather than one that a user made up. */
bool is_reserved(const char *key);
bool succeeded(pmix_status_t status);
bool same_proc(const pmix_proc_t *a, const pmix_proc_t *b);
/* `pattern` may have the wildcard rank, or an empty namespace for all of them. */
bool proc_matches(const pmix_proc_t *pattern, const pmix_proc_t *proc);
/* The callback for a library call whose end nobody waits for. */
void ignore_result(pmix_status_t status, void *unused);

#endif
