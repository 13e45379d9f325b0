#include "server/pmi/job_data.h"

#include "base/diag.h"
#include "server/pmi/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A value of type PMIX_UNDEF if there is none. The caller destructs it. */
static pmix_value_t datum(const struct pmi_channel *channel, const char *key)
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
    pmix_value_t value = datum(channel, key);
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
    pmix_value_t value = datum(channel, PMIX_PARENT_ID);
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

    if (!pmi->mapped) {
        struct pmi_placement placement = {job_size(data), node_of, data};

        if (!pmi_mapping(&placement, pmi->mapping))
            pmi->mapping[0] = '\0';
        pmi->mapped = true;
    }
    if (!pmi->mapping[0])
        return NULL;
    return pmi->mapping;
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
    if (fd >= 0) {
        bool written = fchmod(fd, 0644) == 0 && write_quietly(fd, xml, strlen(xml)) == 0;

        close(fd);
        if (written)
            return path;
    }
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
        pmix_value_t xml = datum(channel, keys[i]);

        if (xml.type == PMIX_STRING && xml.data.string)
            pmi->topology_path = write_topology(xml.data.string);
        PMIx_Value_destruct(&xml);
    }
    /* PMI-1 cannot carry these characters, and a rank would take that for a failure. */
    if (!pmi->topology_path || strpbrk(pmi->topology_path, " \t\n\\"))
        return NULL;
    return pmi->topology_path;
}

const char *pmi_job_attribute(const struct pmi_channel *channel, const char *key)
{
    if (strcmp(key, "PMI_process_mapping") == 0)
        return mapping(channel->job);
    if (strcmp(key, "PMI_hwloc_xmlfile") == 0)
        return topology_path(channel);
    return NULL;
}

void pmi_job_remove_topology(struct pmi_job *pmi)
{
    if (pmi->topology_path)
        unlinkat(server.folder, file_name(pmi->topology_path), 0);
    free(pmi->topology_path);
    pmi->topology_path = NULL;
}
