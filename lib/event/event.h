/* An event: what it holds, and whom it is for. The same in every role. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "types/info_array.h"
#include "wire/messages.h"

/* Whether two lists of processes have one in common, wildcards counted. */
bool procs_overlap(const pmix_proc_t *some, size_t count, const pmix_proc_t *others,
                   size_t other_count);

/* The flags, with those that the infos ask for. */
unsigned event_flags(const struct event *event);
/* The processes of its PMIX_EVENT_CUSTOM_RANGE, if it has one. */
const pmix_proc_t *event_targets(const struct event *event, size_t *count);
/* PMIX_ERR_BAD_PARAM for a range that is none, or a custom one that names nobody. */
pmix_status_t event_check(const struct event *event);
/* Whether a process of this node is in the range of an event that its server has. */
bool event_reaches(const struct event *event, const pmix_proc_t *proc, bool is_host);

/* Puts a deep copy in place of the infos that the event borrows. After a failure it has none. */
pmix_status_t event_copy_infos(struct event *event);
void event_free_infos(struct event *event);

#endif
