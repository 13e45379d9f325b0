/* The fabrics that a node's devices are on, described as infos. */
#include "base/list.h"
#include "topology/device.h"
#include "topology/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static hwloc_obj_t card_of(hwloc_obj_t device)
{
    if (device->parent->type != HWLOC_OBJ_PCI_DEVICE)
        return NULL;
    return device->parent;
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

    if (!card)
        return "unknown";

    const char *vendor = hwloc_obj_get_info_by_name(card, "PCIVendor");
    if (vendor)
        return vendor;
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (vendors[i].id == card->attr->pcidev.vendor_id)
            return vendors[i].name;
    }
    return "unknown";
}

static bool is_on_fabric(hwloc_obj_t device, const char *fabric, const char *vendor)
{
    const char *own = device_kind_of(device)->fabric;

    if (!own || (fabric && strcasecmp(own, fabric) != 0))
        return false;
    return !vendor || strcasestr(vendor_of(device), vendor);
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
    char *uuid = device_uuid(device);

    if (!uuid)
        info_array_fail(&list, PMIX_ERR_NOMEM);
    add_text(&list, PMIX_DEVICE_ID, uuid);
    add_text(&list, PMIX_HOSTNAME, hostname);
    add_text(&list, PMIX_FABRIC_DEVICE_NAME, device->name);
    add_text(&list, PMIX_FABRIC_DEVICE_TYPE, device_kind_of(device)->fabric);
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
        if (device_kind_of(device)->fabric)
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
            (!chosen || device_kind_of(device)->type > device_kind_of(chosen)->type))
            chosen = device;
    }
    /* hwloc knows no planes. */
    if (!chosen || infos_find(directives, PMIX_FABRIC_PLANE)) {
        info_array_fail(out, PMIX_ERR_NOT_FOUND);
        return;
    }
    add_text(out, PMIX_FABRIC_VENDOR, vendor_of(chosen));
    add_text(out, PMIX_FABRIC_IDENTIFIER, device_kind_of(chosen)->fabric);
    while ((device = hwloc_get_next_osdev(topology, device))) {
        if (is_on_fabric(device, device_kind_of(chosen)->fabric, vendor)) {
            add_device(out, device, hostname);
            count++;
        }
    }
    info_array_add(out, PMIX_FABRIC_NUM_DEVICES, &count, PMIX_SIZE);
}
