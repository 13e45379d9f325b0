/* UVPMIX_QUERY_WAITING: what each local rank waits for. <uvpmix.h> gives the answer's shape. */
#ifndef SERVER_QUERY_WAITS_H
#define SERVER_QUERY_WAITS_H

#include "server/query/answer.h"

answer_fn inspect_waiting;

/* One call that waits, or one collective. All of it is borrowed. */
struct shown_wait {
    const char *call;
    const char *key;            /* or NULL */
    const pmix_proc_t *waiter;  /* NULL for a collective */
    const pmix_proc_t *awaited; /* or NULL */
    uint64_t began;             /* by now_ms */
    bool on_host;
};

/* What a UVPMIX_WAIT_ARRAY holds before its ranks. It is the caller's. */
struct info_array shown_wait_attributes(const struct shown_wait *wait);

#endif
