/* What this process listens for, and telling its servers so. For the progress thread, unless
 * a call says otherwise. */
#ifndef EVENT_LISTEN_H
#define EVENT_LISTEN_H

#include "event/handler.h"
#include "link/link.h"

/* As handler_add and handler_remove, and the servers are told. */
pmix_status_t listen_add(struct handler *handler);
void listen_remove(struct handler *handler);

/* Events come from self_link() by themselves. A tool adds each further server, and takes away any
 * that it leaves. Any thread may call these. */
pmix_status_t listen_attach(struct link *link);
void listen_detach(struct link *link);

/* Gives the event to this process's handlers, later and on the progress thread, whatever its
 * range. Any thread may call it. */
pmix_status_t listen_raise(const struct event *event);

#endif
