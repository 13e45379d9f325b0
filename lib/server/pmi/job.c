/* What PMI keeps for each job, and what it tells a rank from the job's data. */
#include "base/diag.h"
#include "base/limits.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/pmi/pmi.h"
#include "server/pmi/port.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    pmi->preput.budget = pmi->attributes.budget = &pmi->budget;
    return pmi;
}

void pmi_job_close_port(struct pmi_job *job, pmix_rank_t rank)
{
    pmi_port_close(map_remove(&job->ports, &rank, sizeof rank));
}

/* A value of type PMIX_UNDEF if there is none. The caller destructs it. */
static pmix_value_t fact(const struct pmi_channel *channel, const char *key)
{
    pmix_rank_t rank = channel->proc.rank;
    struct job_query query = job_query_of(key, rank, rank);
    pmix_value_t value;

    if (job_get(channel->job->job->data, &query, &value) != PMIX_SUCCESS)
        return (pmix_value_t){PMIX_UNDEF};
    return value;
}

int pmi_job_number(const struct pmi_channel *channel, const char *key, int otherwise)
{
    pmix_value_t value = fact(channel, key);
    int64_t number;

    if (!value_integer(&value, &number) || number < 0 || number > INT_MAX)
        number = otherwise;
    PMIx_Value_destruct(&value);
    return (int)number;
}

int pmi_job_universe(const struct pmi_channel *channel)
{
    return pmi_job_number(channel, PMIX_UNIV_SIZE, (int)job_rank_count(channel->job->job));
}

bool pmi_job_parent(const struct pmi_channel *channel, pmix_nspace_t parent)
{
    pmix_value_t value = fact(channel, PMIX_PARENT_ID);
    size_t count;
    const pmix_proc_t *proc = value_procs(&value, &count);

    if (count)
        PMIx_Load_nspace(parent, proc->nspace);
    PMIx_Value_destruct(&value);
    return count > 0;
}

static uint32_t node_of(const void *data, uint32_t rank)
{
    return job_node_of(data, rank);
}

static const char *mapping(struct pmi_job *pmi)
{
    const struct segment *data = pmi->job->data;

    if (!pmi->mapped &&
        !pmi_mapping(&(struct pmi_placement){job_size(data), node_of, data}, pmi->mapping))
        pmi->mapping[0] = '\0';
    pmi->mapped = true;
    return pmi->mapping[0] ? pmi->mapping : NULL;
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* In the server's folder, for anyone to read. The path is from malloc; NULL on any failure. */
static char *write_topology(const char *xml)
{
    static uint64_t serial;
    char *path;

    if (asprintf(&path, "%s/topology.%" PRIu64, server.folder_path, ++serial) < 0)
        return NULL;

    int fd = openat(server.folder, file_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    bool written = fd >= 0 && fchmod(fd, 0644) == 0 && write_quietly(fd, xml, strlen(xml)) == 0;
    if (fd >= 0)
        close(fd);
    if (written)
        return path;
    unlinkat(server.folder, file_name(path), 0);
    free(path);
    return NULL;
}

/* Without it, every rank of MPICH 5 discovers the topology for itself. */
static const char *topology_path(const struct pmi_channel *channel)
{
    static const char *const keys[] = {PMIX_HWLOC_XML_V2, PMIX_LOCAL_TOPO};
    struct pmi_job *pmi = channel->job;

    for (size_t i = 0; i < COUNT_OF(keys) && !pmi->topology_path; i++) {
        pmix_value_t xml = fact(channel, keys[i]);

        if (xml.type == PMIX_STRING && xml.data.string)
            pmi->topology_path = write_topology(xml.data.string);
        PMIx_Value_destruct(&xml);
    }
    return pmi->topology_path && !strpbrk(pmi->topology_path, " \t\n\\") ? pmi->topology_path
                                                                         : NULL;
}

const char *pmi_job_attribute(const struct pmi_channel *channel, const char *key)
{
    if (strcmp(key, "PMI_process_mapping") == 0)
        return mapping(channel->job);
    if (strcmp(key, "PMI_hwloc_xmlfile") == 0)
        return topology_path(channel);
    return NULL;
}

static void on_client_gone(struct local_client *client)
{
    struct pmi_job *pmi = pmi_job_find(client->job);
    if (!pmi)
        return;

    struct pmi_channel *channel = map_get(&pmi->channels, &client->rank, sizeof client->rank);
    if (channel && client->deregistered)
        pmi_channel_close(channel);
    if (client->deregistered)
        pmi_job_close_port(pmi, client->rank);
    pmi_review_waits(pmi);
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
    for (struct list *node; (node = list_pop(&pmi->waiting));)
        request_reply(CONTAINER_OF(node, struct request, waiting), PMIX_ERR_NOT_FOUND);
    if (pmi->topology_path)
        unlinkat(server.folder, file_name(pmi->topology_path), 0);
    free(pmi->topology_path);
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
