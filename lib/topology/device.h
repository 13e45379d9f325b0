/* One of hwloc's OS devices, in PMIx's terms. */
#ifndef TOPOLOGY_DEVICE_H
#define TOPOLOGY_DEVICE_H

#include <hwloc.h>
#include <pmix_common.h>

struct device_kind {
    pmix_device_type_t type;
    const char *scheme; /* of the uuid */
    const char *fabric; /* NULL if it is on none */
};

/* Never NULL. The type is PMIX_DEVTYPE_UNKNOWN for a device that PMIx cannot describe. */
const struct device_kind *device_kind_of(hwloc_obj_t device);
/* For a device of a known type. From malloc, or NULL. */
char *device_uuid(hwloc_obj_t device);

#endif
