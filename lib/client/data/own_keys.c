/* Programs written for OpenPMIx learn these facts by a Get, whatever their host has registered. */
#include "client/data/own_keys.h"

#include "client/api/topology.h"
#include "client/core/call.h"

#include <string.h>

static pmix_status_t own_topology(pmix_value_t *value)
{
    pmix_topology_t topology = {0};
    pmix_status_t status = PMIx_Load_topology(&topology);

    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_Value_load(value, &topology, PMIX_TOPO);
}

/* A launcher's calls may go to another server, so this one takes the link to its own. */
static pmix_status_t own_server_uri(pmix_value_t *value)
{
    pmix_query_t query = {.keys = (char *[]){PMIX_SERVER_URI, NULL}};
    struct link_request request = {.command = CMD_QUERY, .args.query.queries = {&query, 1}};
    struct link *home = link_ref(self.home);
    struct link_reply reply;

    if (!home)
        return PMIX_ERR_NOT_FOUND;

    pmix_status_t status = link_wait(home, &request, &reply);
    if (status == PMIX_SUCCESS) {
        struct query_answers answers = reply.results.answers;

        status = PMIX_ERR_NOT_FOUND;
        if (answers.count > 0 && answers.items->infos.count > 0)
            status = PMIx_Value_xfer(value, &answers.items->infos.items->value);
    }
    link_reply_free(&reply);
    link_unref(home);
    return status;
}

pmix_status_t own_key_get(const struct job_query *query, pmix_value_t *value)
{
    const char *key = query->key;

    if (!key)
        return PMIX_ERR_NOT_FOUND;
    if (query->rank == PMIX_RANK_INVALID && strcmp(key, PMIX_RANK) == 0)
        return PMIx_Value_load(value, &self.proc.rank, PMIX_PROC_RANK);
    if (query->rank == self.proc.rank && strcmp(key, PMIX_PROCID) == 0)
        return PMIx_Value_load(value, &self.proc, PMIX_PROC);
    if (strcmp(key, PMIX_HWLOC_SHMEM_FILE) == 0)
        return client_topology_file(value);
    if (!self.is_server)
        return PMIX_ERR_NOT_FOUND;
    if (strcmp(key, PMIX_TOPOLOGY2) == 0)
        return own_topology(value);
    if (strcmp(key, PMIX_MYSERVER_URI) == 0)
        return own_server_uri(value);
    return PMIX_ERR_NOT_FOUND;
}

bool server_makes_key(const char *key)
{
    return key && (strcmp(key, PMIX_SERVER_URI) == 0 || strcmp(key, PMIX_PSET_MEMBERS) == 0);
}
