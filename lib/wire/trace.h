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

void trace_msg(enum trace_way way, const pmix_proc_t *other, const struct msg *msg);
/* Bytes of PMI, as they were read or written. */
void trace_pmi(enum trace_way way, const pmix_proc_t *other, const char *bytes, size_t size);

#endif
