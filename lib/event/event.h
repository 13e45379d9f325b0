/* An event: what it holds, how it is sent, and whom it is for. The same in every role. */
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

/* All but the infos, which follow as items of PMIX_INFO. */
void put_event_head(struct writer *out, const struct event *event);
void get_event_head(struct reader *in, struct event *event);

static inline void put_event(struct writer *out, const struct event *event)
{
    put_event_head(out, event);
    put_items(out, PMIX_INFO, event->infos.items, event->infos.count);
}

#endif
