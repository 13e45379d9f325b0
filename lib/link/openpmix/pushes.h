/* What a server sends unasked, events and output, and the calls that ask for output. */
#ifndef LINK_OPENPMIX_PUSHES_H
#define LINK_OPENPMIX_PUSHES_H

#include "link/openpmix/pending.h"

/* One that cannot be read is dropped, with a line that says so. */
void pushes_take_event(struct openpmix_link *link, struct openpmix_reader *in);
void pushes_take_output(struct openpmix_link *link, struct openpmix_reader *in);

/* The first steps of CMD_IOF_PULL and CMD_IOF_DEREGISTER. */
pmix_status_t pushes_pull(struct pending_call *call);
pmix_status_t pushes_end_pull(struct pending_call *call);

#endif
