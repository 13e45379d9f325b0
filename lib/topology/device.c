/* What kind of device each of hwloc's is, and its name across the cluster. */
#include "topology/device.h"

#include "base/buf.h"
#include "base/list.h"

#include <limits.h>
#include <unistd.h>

static const struct device_kind kinds[] = {
    [HWLOC_OBJ_OSDEV_BLOCK] = {PMIX_DEVTYPE_BLOCK, "block", NULL},
    [HWLOC_OBJ_OSDEV_GPU] = {PMIX_DEVTYPE_GPU, "gpu", NULL},
    [HWLOC_OBJ_OSDEV_NETWORK] = {PMIX_DEVTYPE_NETWORK, "net", "Ethernet"},
    [HWLOC_OBJ_OSDEV_OPENFABRICS] = {PMIX_DEVTYPE_OPENFABRICS, "fab", "OpenFabrics"},
    [HWLOC_OBJ_OSDEV_DMA] = {PMIX_DEVTYPE_DMA, "dma", NULL},
    [HWLOC_OBJ_OSDEV_COPROC] = {PMIX_DEVTYPE_COPROC, "coproc", NULL},
};

const struct device_kind *device_kind_of(hwloc_obj_t device)
{
    static const struct device_kind unknown = {PMIX_DEVTYPE_UNKNOWN, NULL, NULL};
    size_t index = (size_t)device->attr->osdev.type;

    if (index >= COUNT_OF(kinds) || !device->name)
        return &unknown;
    return &kinds[index];
}

/* Open MPI takes the first two forms apart to find its interface. */
char *device_uuid(hwloc_obj_t device)
{
    const char *scheme = device_kind_of(device)->scheme;
    const char *node = hwloc_obj_get_info_by_name(device, "NodeGUID");
    const char *image = hwloc_obj_get_info_by_name(device, "SysImageGUID");
    const char *address = hwloc_obj_get_info_by_name(device, "Address");
    char host[HOST_NAME_MAX + 1] = "";
    struct buf uuid = {0};

    if (node && image)
        buf_printf(&uuid, "%s://%s::%s", scheme, node, image);
    else if (address)
        buf_printf(&uuid, "%s://%s", scheme, address);
    else if (gethostname(host, sizeof host) == 0)
        buf_printf(&uuid, "%s://%s::%s", scheme, host, device->name);
    return uuid.bytes;
}
