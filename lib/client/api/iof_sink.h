/* Where pulled output ends: formatted as its directives say, in a callback, on the standard streams
 * or in files. For the progress thread, but for sink_create. */
#ifndef CLIENT_API_IOF_SINK_H
#define CLIENT_API_IOF_SINK_H

#include "types/types.h"

struct sink;

/* With no handler, or with `local`, output goes to this process's standard streams. The caller
 * closes the sink even after a failure. */
pmix_status_t sink_create(size_t id, pmix_iof_cbfunc_t handler, bool local, struct infos directives,
                          struct sink **sink);
/* PMIX_IOF_COMPLETE among the infos ends the stream. */
void sink_write(struct sink *sink, const pmix_proc_t *source, pmix_iof_channel_t channel,
                const char *bytes, size_t size, struct infos infos);
/* Gives out what it holds back, and frees it. Takes NULL. */
void sink_close(struct sink *sink);

#endif
