/* Lookups, and those among them that wait. */
#ifndef PMIXRUN_HOST_LOOKUP_H
#define PMIXRUN_HOST_LOOKUP_H

#include "host/upcall.h"

/* For a lookup whose directives have been checked. */
void lookup_start(const struct upcall *call);
bool lookup_waits(const struct upcall *call);
/* Its keys that it would not find now, or NULL. The caller frees the list. */
char **lookup_missing_keys(const struct upcall *call);

/* The key has been published. */
void lookups_wake(const char *key);
/* Fails the lookups of those processes. */
void lookups_cancel(const pmix_proc_t *callers);
/* Calls `visit` once for each key that some lookup waits for. */
void lookups_visit_keys(void (*visit)(const char *key, void *context), void *context);

#endif
