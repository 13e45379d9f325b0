/* The devices of a topology: how far each is from a process, and the fabrics that they are on. */
#include "topology/topology.h"

#include "base/list.h"

#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct kind {
    pmix_device_type_t type;
    const char *scheme; /* of the uuid */
    const char *fabric; /* NULL if it is on none */
} kinds[] = {
    [HWLOC_OBJ_OSDEV_BLOCK] = {PMIX_DEVTYPE_BLOCK, "block", NULL},
    [HWLOC_OBJ_OSDEV_GPU] = {PMIX_DEVTYPE_GPU, "gpu", NULL},
    [HWLOC_OBJ_OSDEV_NETWORK] = {PMIX_DEVTYPE_NETWORK, "net", "Ethernet"},
    [HWLOC_OBJ_OSDEV_OPENFABRICS] = {PMIX_DEVTYPE_OPENFABRICS, "fab", "OpenFabrics"},
    [HWLOC_OBJ_OSDEV_DMA] = {PMIX_DEVTYPE_DMA, "dma", NULL},
    [HWLOC_OBJ_OSDEV_COPROC] = {PMIX_DEVTYPE_COPROC, "coproc", NULL},
};

static const struct kind *kind_of(hwloc_obj_t device)
{
    static const struct kind unknown = {PMIX_DEVTYPE_UNKNOWN, NULL, NULL};
    size_t index = (size_t)device->attr->osdev.type;

    return index < COUNT_OF(kinds) && device->name ? &kinds[index] : &unknown;
}

/* From malloc. Open MPI takes the first two forms apart to find its interface. */
static char *uuid_of(hwloc_obj_t device)
{
    const char *scheme = kind_of(device)->scheme;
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

/* A distance is the number of steps through the tree from a hardware thread to the device. */
static void measure(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, hwloc_obj_t device,
                    pmix_device_distance_t *distance)
{
    hwloc_obj_t anchor = hwloc_get_non_io_ancestor_obj(topology, device);
    hwloc_obj_t pu = NULL;

    while (anchor->depth < 0) /* memory objects stand beside the levels */
        anchor = anchor->parent;
    distance->mindist = UINT16_MAX;
    distance->maxdist = 0;
    while ((pu = hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, pu))) {
        int common = hwloc_get_common_ancestor_obj(topology, pu, anchor)->depth;
        uint16_t steps = (uint16_t)(pu->depth - common + anchor->depth - common);

        if (steps < distance->mindist)
            distance->mindist = steps;
        if (steps > distance->maxdist)
            distance->maxdist = steps;
    }
    if (distance->mindist == UINT16_MAX)
        distance->maxdist = UINT16_MAX;
}

/* Several PMIX_DEVICE_TYPE directives add up, and so do several PMIX_DEVICE_ID. */
static bool is_wanted(const pmix_device_distance_t *device, struct infos directives)
{
    bool by_type = false, by_name = false, has_type = false, has_name = false;

    for (size_t i = 0; i < directives.count; i++) {
        struct infos one = {&directives.items[i], 1};
        const pmix_value_t *types = infos_find(one, PMIX_DEVICE_TYPE);
        const char *name = infos_string(one, PMIX_DEVICE_ID);

        if (types) {
            by_type = true;
            has_type |=
                (device->type & (types->type == PMIX_DEVTYPE
                                     ? types->data.devtype
                                     : (uint64_t)infos_integer(one, PMIX_DEVICE_TYPE, 0))) != 0;
        } else if (name) {
            by_name = true;
            has_name |= strcmp(name, device->osname) == 0 || strcasecmp(name, device->uuid) == 0;
        }
    }
    return (!by_type || has_type) && (!by_name || has_name);
}

pmix_status_t device_distances(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                               struct infos directives, pmix_device_distance_t **distances,
                               size_t *count)
{
    size_t most = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_OS_DEVICE), found = 0;
    pmix_device_distance_t *all = calloc(most + 1, sizeof *all);
    pmix_status_t status = all ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
    hwloc_obj_t device = NULL;

    while (status == PMIX_SUCCESS && (device = hwloc_get_next_osdev(topology, device))) {
        pmix_device_distance_t next = {.type = kind_of(device)->type};

        if (next.type == PMIX_DEVTYPE_UNKNOWN)
            continue;
        next.uuid = uuid_of(device);
        next.osname = strdup(device->name);
        if (!next.uuid || !next.osname)
            status = PMIX_ERR_NOMEM;
        if (status == PMIX_SUCCESS && is_wanted(&next, directives)) {
            measure(topology, cpus, device, &next);
            all[found++] = next;
        } else {
            PMIx_Device_distance_destruct(&next);
        }
    }
    if (status == PMIX_SUCCESS && found == 0)
        status = PMIX_ERR_NOT_FOUND;
    if (status != PMIX_SUCCESS) {
        items_free(PMIX_DEVICE_DIST, all, found);
        return status;
    }
    *distances = all;
    *count = found;
    return PMIX_SUCCESS;
}

static hwloc_obj_t card_of(hwloc_obj_t device)
{
    return device->parent->type == HWLOC_OBJ_PCI_DEVICE ? device->parent : NULL;
}

/* A topology has vendors' names only if it was made with hwloc's PCI plugin. */
static const char *vendor_of(hwloc_obj_t device)
{
    static const struct {
        unsigned short id;
        const char *name;
    } vendors[] = {{0x1425, "Chelsio"},  {0x14e4, "Broadcom"}, {0x15b3, "Mellanox"},
                   {0x17db, "Cray"},     {0x1af4, "Red Hat"},  {0x1d0f, "Amazon"},
                   {0x434e, "Cornelis"}, {0x8086, "Intel"}};
    hwloc_obj_t card = card_of(device);
    const char *vendor = card ? hwloc_obj_get_info_by_name(card, "PCIVendor") : NULL;

    for (size_t i = 0; card && !vendor && i < COUNT_OF(vendors); i++) {
        if (vendors[i].id == card->attr->pcidev.vendor_id)
            vendor = vendors[i].name;
    }
    return vendor ? vendor : "unknown";
}

static bool is_on_fabric(hwloc_obj_t device, const char *fabric, const char *vendor)
{
    const char *own = kind_of(device)->fabric;

    return own && (!fabric || strcasecmp(own, fabric) == 0) &&
           (!vendor || strcasestr(vendor_of(device), vendor));
}

static void add_text(struct info_array *list, const char *key, const char *text)
{
    if (text)
        info_array_add(list, key, text, PMIX_STRING);
}

static void add_card(struct info_array *list, const struct hwloc_pcidev_attr_s *pci)
{
    char text[32];

    add_text(list, PMIX_FABRIC_DEVICE_BUS_TYPE, "PCI");
    snprintf(text, sizeof text, "%04x:%02x:%02x:%02x", (unsigned)pci->domain, pci->bus, pci->dev,
             pci->func);
    add_text(list, PMIX_FABRIC_DEVICE_PCI_DEVID, text);
    snprintf(text, sizeof text, "%04x", pci->vendor_id);
    add_text(list, PMIX_FABRIC_DEVICE_VENDORID, text);
}

static void add_device(struct info_array *fabric, hwloc_obj_t device, const char *hostname)
{
    struct info_array list = {0};
    hwloc_obj_t card = card_of(device);
    char *uuid = uuid_of(device);

    if (!uuid)
        info_array_fail(&list, PMIX_ERR_NOMEM);
    add_text(&list, PMIX_DEVICE_ID, uuid);
    add_text(&list, PMIX_HOSTNAME, hostname);
    add_text(&list, PMIX_FABRIC_DEVICE_NAME, device->name);
    add_text(&list, PMIX_FABRIC_DEVICE_TYPE, kind_of(device)->fabric);
    add_text(&list, PMIX_FABRIC_DEVICE_VENDOR, vendor_of(device));
    add_text(&list, PMIX_FABRIC_DEVICE_ADDRESS, hwloc_obj_get_info_by_name(device, "Address"));
    if (card)
        add_card(&list, &card->attr->pcidev);
    info_array_nest(fabric, PMIX_FABRIC_DEVICE, &list);
    free(uuid);
}

void device_list(hwloc_topology_t topology, const char *hostname, struct info_array *out)
{
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(topology, device));) {
        if (kind_of(device)->fabric)
            add_device(out, device, hostname);
    }
}

void device_fabric(hwloc_topology_t topology, const char *hostname, struct infos directives,
                   struct info_array *out)
{
    const char *fabric = infos_string(directives, PMIX_FABRIC_IDENTIFIER);
    const char *vendor = infos_string(directives, PMIX_FABRIC_VENDOR);
    hwloc_obj_t chosen = NULL, device = NULL;
    size_t count = 0;

    /* The default is the fast fabric, if there is one. */
    while ((device = hwloc_get_next_osdev(topology, device))) {
        if (is_on_fabric(device, fabric, vendor) &&
            (!chosen || kind_of(device)->type > kind_of(chosen)->type))
            chosen = device;
    }
    /* hwloc knows no planes. */
    if (!chosen || infos_find(directives, PMIX_FABRIC_PLANE)) {
        info_array_fail(out, PMIX_ERR_NOT_FOUND);
        return;
    }
    add_text(out, PMIX_FABRIC_VENDOR, vendor_of(chosen));
    add_text(out, PMIX_FABRIC_IDENTIFIER, kind_of(chosen)->fabric);
    while ((device = hwloc_get_next_osdev(topology, device))) {
        if (is_on_fabric(device, kind_of(chosen)->fabric, vendor)) {
            add_device(out, device, hostname);
            count++;
        }
    }
    info_array_add(out, PMIX_FABRIC_NUM_DEVICES, &count, PMIX_SIZE);
}
