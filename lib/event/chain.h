/* Running an event through the handlers that want it. For the progress thread alone. */
#ifndef EVENT_CHAIN_H
#define EVENT_CHAIN_H

#include "event/handler.h"

/* It borrows the event. One that no handler wants is kept. */
void chain_deliver(const struct event *event);

/* Follows one event through the handlers. */
struct chain_watcher {
    void (*answered)(struct chain_watcher *watcher, pmix_status_t status, struct infos results);
    void (*ended)(struct chain_watcher *watcher); /* once, even if no handler wants the event */
};

/* As chain_deliver for a server's event, but it is never kept. */
void chain_ask(const struct event *event, struct chain_watcher *watcher);

/* Shows new handlers what was kept, in the order of arrival. */
void chain_replay(void);
/* Drops what is kept, and the chains whose handlers have not answered. */
void chain_drop_all(void);

#endif
