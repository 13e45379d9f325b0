/* The process's one topology: the host's, the job's, or else what hwloc discovers. */
#include "topology/topology.h"

#include "base/diag.h"
#include "base/list.h"
#include "base/section.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc/shmem.h>
#include <limits.h>
#include <pmix.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    pthread_mutex_t lock;
    hwloc_topology_t shared;     /* from the host or the job */
    hwloc_topology_t discovered; /* has devices */
} node = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool read_from_xml(hwloc_topology_t topology, const char *xml)
{
    size_t size = strlen(xml) + 1;

    /* Without the flag hwloc takes the XML for another machine's, and reports no bindings. */
    return size <= INT_MAX && hwloc_topology_set_xmlbuffer(topology, xml, (int)size) == 0 &&
           hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM) == 0;
}

/* These do not suit a library, and add little to what Linux says: "gl" dials X servers, by TCP too,
 * "x86" moves the caller from CPU to CPU, and "pci" leaks. */
static void leave_out_probes(hwloc_topology_t topology)
{
#if HWLOC_API_VERSION >= 0x00020100
    static const char *const probes[] = {"gl", "x86", "pci"};

    for (size_t i = 0; i < COUNT_OF(probes); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      probes[i]);
#else
    (void)topology;
#endif
}

static hwloc_topology_t build(const char *xml)
{
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    leave_out_probes(topology);
    if (hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
        (!xml || read_from_xml(topology, xml)) && hwloc_topology_load(topology) == 0)
        return topology;

    int error = errno;
    hwloc_topology_destroy(topology);
    errno = error;
    return NULL;
}

static hwloc_topology_t discover_once(void)
{
    if (!node.discovered)
        node.discovered = build(NULL);
    if (!node.discovered)
        diag("cannot discover this machine's topology: %s", strerror(errno));
    return node.discovered;
}

static hwloc_topology_t current(void)
{
    if (node.shared)
        return node.shared;
    return node.discovered;
}

/* hwloc reads files, and each read is a cancellation point. */
static struct section lock_node(void)
{
    struct section section = section_begin();

    pthread_mutex_lock(&node.lock);
    return section;
}

static void unlock_node(struct section section)
{
    pthread_mutex_unlock(&node.lock);
    section_end(section);
}

pmix_status_t topology_adopt(const pmix_topology_t *given)
{
    pmix_status_t status = PMIX_SUCCESS;

    if (!given || !given->topology)
        return PMIX_ERR_BAD_PARAM;
    if (!topology_source_is_ours(given->source))
        return PMIX_ERR_NOT_SUPPORTED;
    struct section section = lock_node();
    if (!current() && hwloc_topology_dup(&node.shared, given->topology) != 0)
        status = PMIX_ERR_NOMEM;
    unlock_node(section);
    return status;
}

/* Linux puts programs, heaps and mappings at the bottom of the address space and in its upper half.
 * The stack is at the top, so a third of its address is likely to be free in every process. */
static size_t likely_free_address(void)
{
    const uintptr_t alignment = 2 << 20;
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0);

    return stack / 3 / alignment * alignment;
}

bool topology_write_shared(const char *xml, int fd, struct topology_place *place)
{
    hwloc_topology_t topology = build(xml);

    if (!topology)
        return false;
    place->address = likely_free_address();

    /* hwloc writes through a mapping, where a full file system would raise SIGBUS. */
    bool is_written =
        hwloc_shmem_topology_get_length(topology, &place->size, 0) == 0 &&
        posix_fallocate(fd, 0, (off_t)place->size) == 0 &&
        hwloc_shmem_topology_write(topology, fd, 0, (void *)place->address, place->size, 0) == 0;
    hwloc_topology_destroy(topology);
    return is_written;
}

static hwloc_topology_t map_file(int fd, struct topology_place place)
{
    void *address = (void *)place.address;
    hwloc_topology_t topology;

    if (hwloc_shmem_topology_adopt(&topology, fd, 0, address, place.size, 0) != 0)
        return NULL;
    /* hwloc maps it read-only, yet fills in caches when memory attributes are read, and programs
     * set objects' user data. Pages stay shared until they are written. */
    if (mmap(address, place.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0) !=
        address) {
        hwloc_topology_destroy(topology);
        return NULL;
    }
    return topology;
}

void topology_map_shared(const char *path, struct topology_place place)
{
    struct section section = lock_node();
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        if (!current())
            node.shared = map_file(fd, place);
        close(fd);
    }
    unlock_node(section);
}

hwloc_topology_t topology_at_hand(void)
{
    struct section section = lock_node();
    hwloc_topology_t topology = current();
    unlock_node(section);
    return topology;
}

pmix_status_t topology_load(const char *xml, hwloc_topology_t *topology)
{
    struct section section = lock_node();
    if (!current() && xml)
        node.shared = build(xml);
    if (!node.shared)
        discover_once();
    *topology = current();
    unlock_node(section);
    if (!*topology)
        return PMIX_ERR_NOT_AVAILABLE;
    return PMIX_SUCCESS;
}

hwloc_topology_t topology_for_devices(hwloc_topology_t topology)
{
    struct section section = lock_node();
    if (topology == node.shared && !hwloc_get_next_osdev(topology, NULL) && discover_once())
        topology = node.discovered;
    unlock_node(section);
    return topology;
}

pmix_status_t topology_export(pmix_info_t *xml)
{
    hwloc_topology_t topology;
    pmix_status_t status = topology_load(NULL, &topology);
    char *text;
    int size;

    if (status != PMIX_SUCCESS)
        return status;
    if (hwloc_topology_export_xmlbuffer(topology, &text, &size, 0) != 0)
        return PMIX_ERR_NOMEM;
    status = PMIx_Info_load(xml, PMIX_HWLOC_XML_V2, text, PMIX_STRING);
    hwloc_free_xmlbuffer(topology, text);
    return status;
}

void topology_release(void)
{
    struct section section = lock_node();
    if (node.shared)
        hwloc_topology_destroy(node.shared);
    if (node.discovered)
        hwloc_topology_destroy(node.discovered);
    node.shared = NULL;
    node.discovered = NULL;
    unlock_node(section);
}
