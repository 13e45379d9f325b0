/* A spawn request. Both protocols list each program's fields together, with numbered fields for
 * its arguments and hints, and differ only in what they call them. */
#ifndef PMI_SPAWN_H
#define PMI_SPAWN_H

#include "pmi/dialect.h"

/* Fills the request's `spawn`, or its `problem`. */
void pmi_spawn_parse(struct pmi_request *request, const struct pmi_spawn_names *names,
                     struct pmi_pairs pairs);
void pmi_spawn_free(struct pmi_spawn *spawn);

#endif
