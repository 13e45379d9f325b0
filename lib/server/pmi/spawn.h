/* A PMI spawn as a PMIx one. */
#ifndef SERVER_PMI_SPAWN_H
#define SERVER_PMI_SPAWN_H

#include "server/pmi/call.h"

pmi_handler_fn pmi_spawn;

#endif
