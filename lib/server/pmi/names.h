/* PMI's published names, which are the host's to keep, as those of PMIx are. */
#ifndef SERVER_PMI_NAMES_H
#define SERVER_PMI_NAMES_H

#include "server/pmi/call.h"

pmi_handler_fn pmi_publish;
pmi_handler_fn pmi_unpublish;
pmi_handler_fn pmi_lookup;

#endif
