/* Events that no handler has wanted yet, oldest first. For the progress thread alone. */
#ifndef EVENT_BACKLOG_H
#define EVENT_BACKLOG_H

#include "event/event.h"

/* Keeps a copy, if memory allows. Past the limits the oldest events go. */
void backlog_add(const struct event *event);
/* Shows each event to `take`, and drops those for which it gives true. It must not add any. */
void backlog_offer(bool (*take)(const struct event *event));
void backlog_clear(void);

#endif
