/* The queue of what goes to the server. */
#ifndef LINK_OPENPMIX_FRAMES_H
#define LINK_OPENPMIX_FRAMES_H

#include "link/openpmix/state.h"

/* Consumes the writer, and returns its error if it has one. link_flush does the writing. */
pmix_status_t frames_queue(struct openpmix_link *link, struct openpmix_writer *out);
/* The link's `flush`. It needs `send_lock` alone. */
pmix_status_t frames_flush(struct link *link);
void frames_free(struct openpmix_link *link);

#endif
