#include "server/pmi/job.h"

#include "base/limits.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/pmi/job_data.h"
#include "server/pmi/node_attributes.h"
#include "server/pmi/port.h"

#include <stdlib.h>
#include <string.h>

static struct map jobs; /* by name */

struct pmi_job *pmi_job_find(const struct job *job)
{
    return map_get(&jobs, job->name, strlen(job->name));
}

struct pmi_job *pmi_job_obtain(struct job *job)
{
    struct pmi_job *pmi = pmi_job_find(job);

    if (pmi)
        return pmi;
    pmi = calloc(1, sizeof *pmi);
    if (!pmi || !map_put(&jobs, job->name, strlen(job->name), pmi)) {
        free(pmi);
        return NULL;
    }
    pmi->job = job;
    pmi->budget = (struct budget){.limit = LIMIT_PEER_BYTES, .parent = user_budget(job->uid)};
    pmi->preput.budget = &pmi->budget;
    pmi->attributes.budget = &pmi->budget;
    return pmi;
}

void pmi_job_close_port(struct pmi_job *job, pmix_rank_t rank)
{
    pmi_port_close(map_remove(&job->ports, &rank, sizeof rank));
}

struct pmi_channel *pmi_job_channel(const struct pmi_job *job, pmix_rank_t rank)
{
    return map_get(&job->channels, &rank, sizeof rank);
}

static void on_client_gone(struct local_client *client)
{
    struct pmi_job *pmi = pmi_job_find(client->job);

    if (!pmi)
        return;
    if (client->deregistered) {
        struct pmi_channel *channel = pmi_job_channel(pmi, client->rank);

        if (channel)
            pmi_channel_close(channel);
        pmi_job_close_port(pmi, client->rank);
    }
    pmi_attribute_waits_review(pmi);
}

static void on_job_changed(struct job *job)
{
    struct pmi_job *pmi = pmi_job_find(job);

    if (pmi)
        pmi->mapped = false;
}

static void close_channel(void *channel)
{
    pmi_channel_close(channel);
}

static void close_port(void *port)
{
    pmi_port_close(port);
}

static void on_job_removed(struct job *job)
{
    struct pmi_job *pmi = map_remove(&jobs, job->name, strlen(job->name));

    if (!pmi)
        return;
    map_free(&pmi->channels, close_channel);
    map_free(&pmi->ports, close_port);
    pmi_attribute_waits_fail(pmi);
    pmi_job_remove_topology(pmi);
    pmi_linger_free(pmi);
    kv_table_free(&pmi->preput);
    kv_table_free(&pmi->attributes);
    free(pmi);
}

static void stop(void)
{
    pmi_channels_free();
    map_free(&jobs, NULL);
}

const struct module pmi_job_module = {
    .stop = stop,
    .client_gone = on_client_gone,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
};
