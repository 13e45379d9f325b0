/* PMI's keys, barrier and ring.
 *
 * A put is a commit of one string, and a barrier is a fence that collects data, so PMIx and PMI
 * ranks of one job read each other's keys. A get never waits for a put. */
#ifndef SERVER_PMI_KEYS_H
#define SERVER_PMI_KEYS_H

#include "server/pmi/call.h"

pmi_handler_fn pmi_put;
pmi_handler_fn pmi_get;
pmi_handler_fn pmi_fence;
pmi_handler_fn pmi_ring;
/* Unlike PMIx_Connect this is no collective: one rank makes sure that it can read a job's keys. */
pmi_handler_fn pmi_connect;

#endif
