/* UVPMIX_TRACE: every message, decoded, one line each. Any thread may call these. */
#ifndef WIRE_TRACE_H
#define WIRE_TRACE_H

#include "wire/msg.h"

/* Looks at the environment. Each Init calls it. */
void trace_setup(void);
/* Turns tracing on, into a log that it takes over, until that is full. -1 closes the log. For the
 * progress thread of a server. */
void trace_to_log(int fd);

enum trace_way {
    TO_SERVER,
    FROM_SERVER,
    TO_PEER,
    FROM_PEER
};

struct trace_head {
    enum command command;
    uint64_t id;
    pmix_status_t status;
    const char *reason;
};

/* For any wire. The message is a union args or a union results, as the way implies, or NULL. */
void trace_typed(enum trace_way way, const pmix_proc_t *other, const struct trace_head *head,
                 const void *message);
/* A message of the native wire. */
void trace_msg(enum trace_way way, const pmix_proc_t *other, const struct msg *msg);
/* Bytes of PMI, as they were read or written. */
void trace_pmi(enum trace_way way, const pmix_proc_t *other, const char *bytes, size_t size);

#endif
