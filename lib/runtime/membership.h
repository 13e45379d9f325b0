/* The groups that this process is in. It keeps their members, so that a Get by a group's ranks
 * stays on the caller's thread, and event handlers can filter by them. Any thread may call these.
 */
#ifndef RUNTIME_MEMBERSHIP_H
#define RUNTIME_MEMBERSHIP_H

#include <pmix_common.h>

/* It replaces any group of that name. */
pmix_status_t membership_add(const char *name, const pmix_proc_t *members, size_t count);
void membership_remove(const char *name);

/* Whether the name is that of a group that this process is in. If so, `member` is the process with
 * that rank, or the name itself if none has it. */
bool group_find_member(const pmix_proc_t *name, pmix_proc_t *member);
/* Whether the name is such a group's, and stands for the process or for one of its wildcard. */
bool group_takes_in(const pmix_proc_t *name, const pmix_proc_t *proc);

#endif
