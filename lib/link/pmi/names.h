/* Publish, Lookup and Unpublish over PMI-1's name service. */
#ifndef LINK_PMI_NAMES_H
#define LINK_PMI_NAMES_H

#include "link/pmi/state.h"

pmi_step_fn pmi_link_publish, pmi_link_lookup, pmi_link_unpublish;

#endif
