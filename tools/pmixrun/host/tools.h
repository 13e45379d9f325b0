/* Tools, and the output that they pull. */
#ifndef PMIXRUN_HOST_TOOLS_H
#define PMIXRUN_HOST_TOOLS_H

#include "host/upcall.h"

void serve_tool(const struct upcall *call);
void serve_pull(const struct upcall *call);

/* Gives output to the tools that pulled it, or `always` to the library. No bytes mean the
 * stream's end. Returns true if a tool takes it in place of pmixrun's own output. */
bool tools_deliver(const pmix_proc_t *source, pmix_iof_channel_t channel, const char *bytes,
                   size_t size, bool always);
bool tools_full(void);
bool tools_idle(void);

#endif
