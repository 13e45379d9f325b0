#include "server/nspace/topology_file.h"

#include "topology/topology.h"

#include <fcntl.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "topology.shared"

/* Ranks read a shorter XML in less time than it takes the server to write the file. */
enum {
    SHORTEST_SHARED_XML = 32 << 10
};

static struct {
    char *xml;  /* the first that was worth sharing, or NULL */
    char *path; /* NULL if it could not be written */
    struct topology_place place;
} file;

static void write_file(void)
{
    int fd = openat(server.folder, FILE_NAME, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0)
        return;

    bool is_written = fchmod(fd, 0644) == 0 && topology_write_shared(file.xml, fd, &file.place);
    close(fd);
    if (is_written && asprintf(&file.path, "%s/" FILE_NAME, server.folder_path) >= 0)
        return;
    file.path = NULL;
    unlinkat(server.folder, FILE_NAME, 0);
}

static bool file_holds(const char *xml)
{
    if (!xml || strlen(xml) < SHORTEST_SHARED_XML)
        return false;
    if (!file.xml) {
        file.xml = strdup(xml);
        if (!file.xml)
            return false;
        write_file();
    }
    return file.path && strcmp(xml, file.xml) == 0;
}

/* The host's own, or ours from an earlier registration. */
static bool has_copy(const struct job *job)
{
    pmix_value_t address;

    if (job_datum(job, PMIX_RANK_WILDCARD, PMIX_HWLOC_SHMEM_ADDR, &address) != PMIX_SUCCESS)
        return false;
    PMIx_Value_destruct(&address);
    return true;
}

void topology_file_describe(const struct job *job, struct info_array *keys)
{
    pmix_value_t xml;

    if (job->local_count < 2 || has_copy(job))
        return;
    if (job_datum(job, PMIX_RANK_WILDCARD, PMIX_HWLOC_XML_V2, &xml) != PMIX_SUCCESS)
        return;
    if (xml.type == PMIX_STRING && file_holds(xml.data.string)) {
        uint32_t version = hwloc_get_api_version();

        info_array_add(keys, KEY_TOPOLOGY_FILE, file.path, PMIX_STRING);
        info_array_add(keys, KEY_TOPOLOGY_HWLOC, &version, PMIX_UINT32);
        info_array_add(keys, PMIX_HWLOC_SHMEM_ADDR, &file.place.address, PMIX_SIZE);
        info_array_add(keys, PMIX_HWLOC_SHMEM_SIZE, &file.place.size, PMIX_SIZE);
    }
    PMIx_Value_destruct(&xml);
}

void topology_file_remove(void)
{
    if (file.path)
        unlinkat(server.folder, FILE_NAME, 0);
    free(file.path);
    free(file.xml);
    file.path = NULL;
    file.xml = NULL;
}
