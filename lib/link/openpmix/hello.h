/* The hello, which ends when the process has its name and what it needs of its job. */
#ifndef LINK_OPENPMIX_HELLO_H
#define LINK_OPENPMIX_HELLO_H

#include "link/openpmix/pending.h"

/* The first step of CMD_HELLO. */
pmix_status_t hello_begin(struct pending_call *call);
/* Until the link is admitted: takes the server's answer from the input, once it is all there. False
 * if the server has refused. */
bool hello_take_answer(struct openpmix_link *link);

#endif
