/* What a server sends unasked. */
#ifndef LINK_PUSH_H
#define LINK_PUSH_H

#include "link/link.h"

/* Calls the push's handler, if it has one. For the progress thread. */
void push_hand_over(struct link *link, const struct link_reply *push);

#endif
