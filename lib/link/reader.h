/* Who reads a link's socket: the token, and the progress thread's watch. */
#ifndef LINK_READER_H
#define LINK_READER_H

#include "link/state.h"

void reader_take_token_locked(struct link *link);
void reader_release_token_locked(struct link *link);
/* While the token is free: takes it, and lets go of the lock, for one read. */
void reader_read_once_locked(struct link *link);

/* As link_watch. */
pmix_status_t reader_watch_locked(struct link *link);
/* Has the thread, if it watches the link, bring its handles in line with the link's state. */
void reader_nudge_locked(struct link *link);

#endif
