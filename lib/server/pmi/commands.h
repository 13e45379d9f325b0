/* The table of PMI's commands, and the handlers of those about a rank's life and its job. */
#ifndef SERVER_PMI_COMMANDS_H
#define SERVER_PMI_COMMANDS_H

#include "server/pmi/call.h"

/* Runs the handler for the call's request, which has no `problem`. */
pmi_handler_fn pmi_handle;

#endif
