/* Running an event through the handlers that want it. For the progress thread alone. */
#ifndef EVENT_CHAIN_H
#define EVENT_CHAIN_H

#include "event/handler.h"

/* Takes an encoded event, which this process wrote if `own`. One that no handler wants is kept. */
void chain_deliver(const char *bytes, size_t size, bool own);
/* Shows new handlers what was kept, in the order of arrival. */
void chain_replay(void);
/* Drops what is kept, and the chains whose handlers have not answered. */
void chain_drop_all(void);

#endif
