/* Holding a PMI rank in its `init` for a debugger. */
#ifndef SERVER_PMI_HOLD_H
#define SERVER_PMI_HOLD_H

#include "server/pmi/call.h"

/* Whether the job's data asks for it, and the rank has not been released before. */
bool pmi_must_hold(const struct pmi_channel *channel);
/* Takes over the call of an admitted rank's `init`. */
pmi_handler_fn pmi_hold;
/* The release, which is the only event that a PMI peer subscribes to, has come. */
void pmi_release(struct pmi_channel *channel);

#endif
