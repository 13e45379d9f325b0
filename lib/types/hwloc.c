/* The functions of hwloc that we use, loaded with the first cpuset or topology (base/lazy.h). */
#include "base/lazy.h"

#include <hwloc.h>
#include <hwloc/shmem.h>

static struct lazy_library library = {.soname = "libhwloc.so.15"};

_Static_assert(HWLOC_API_VERSION >> 16 == 2, "that is the soname of hwloc 2");

/* clang-format off */
LAZY(hwloc_bitmap_t, hwloc_bitmap_alloc, (void), (), 0)
LAZY(int, hwloc_bitmap_compare, (hwloc_const_bitmap_t bitmap1, hwloc_const_bitmap_t bitmap2),
     (bitmap1, bitmap2), -1)
LAZY(hwloc_bitmap_t, hwloc_bitmap_dup, (hwloc_const_bitmap_t bitmap), (bitmap), 0)
LAZY(void, hwloc_bitmap_free, (hwloc_bitmap_t bitmap), (bitmap), 0)
LAZY(int, hwloc_bitmap_intersects, (hwloc_const_bitmap_t bitmap1, hwloc_const_bitmap_t bitmap2),
     (bitmap1, bitmap2), 0)
LAZY(int, hwloc_bitmap_isfull, (hwloc_const_bitmap_t bitmap), (bitmap), 0)
LAZY(int, hwloc_bitmap_isincluded,
     (hwloc_const_bitmap_t sub_bitmap, hwloc_const_bitmap_t super_bitmap),
     (sub_bitmap, super_bitmap), 0)
LAZY(int, hwloc_bitmap_isset, (hwloc_const_bitmap_t bitmap, unsigned id), (bitmap, id), 0)
LAZY(int, hwloc_bitmap_iszero, (hwloc_const_bitmap_t bitmap), (bitmap), 0)
LAZY(int, hwloc_bitmap_last, (hwloc_const_bitmap_t bitmap), (bitmap), -1)
LAZY(int, hwloc_bitmap_last_unset, (hwloc_const_bitmap_t bitmap), (bitmap), -1)
LAZY(int, hwloc_bitmap_list_asprintf, (char **strp, hwloc_const_bitmap_t bitmap), (strp, bitmap),
     -1)
LAZY(int, hwloc_bitmap_not, (hwloc_bitmap_t res, hwloc_const_bitmap_t bitmap), (res, bitmap), -1)
LAZY(int, hwloc_bitmap_set, (hwloc_bitmap_t bitmap, unsigned id), (bitmap, id), -1)
LAZY(int, hwloc_bitmap_set_range, (hwloc_bitmap_t bitmap, unsigned begin, int end),
     (bitmap, begin, end), -1)
LAZY(int, hwloc_bitmap_weight, (hwloc_const_bitmap_t bitmap), (bitmap), -1)
LAZY(void, hwloc_bitmap_zero, (hwloc_bitmap_t bitmap), (bitmap), 0)
LAZY(void, hwloc_free_xmlbuffer, (hwloc_topology_t topology, char *xmlbuffer),
     (topology, xmlbuffer), 0)
LAZY(unsigned, hwloc_get_api_version, (void), (), 0)
LAZY(int, hwloc_get_cpubind, (hwloc_topology_t topology, hwloc_cpuset_t set, int flags),
     (topology, set, flags), -1)
LAZY(unsigned, hwloc_get_nbobjs_by_depth, (hwloc_topology_t topology, int depth), (topology, depth),
     0)
LAZY(hwloc_obj_t, hwloc_get_obj_by_depth, (hwloc_topology_t topology, int depth, unsigned idx),
     (topology, depth, idx), 0)
LAZY(int, hwloc_get_type_depth, (hwloc_topology_t topology, hwloc_obj_type_t type),
     (topology, type), -1)
LAZY(int, hwloc_shmem_topology_adopt,
     (hwloc_topology_t *topologyp, int fd, hwloc_uint64_t fileoffset, void *mmap_address,
      size_t length, unsigned long flags),
     (topologyp, fd, fileoffset, mmap_address, length, flags), -1)
LAZY(int, hwloc_shmem_topology_get_length,
     (hwloc_topology_t topology, size_t *lengthp, unsigned long flags), (topology, lengthp, flags),
     -1)
LAZY(int, hwloc_shmem_topology_write,
     (hwloc_topology_t topology, int fd, hwloc_uint64_t fileoffset, void *mmap_address,
      size_t length, unsigned long flags),
     (topology, fd, fileoffset, mmap_address, length, flags), -1)
LAZY(void, hwloc_topology_destroy, (hwloc_topology_t topology), (topology), 0)
LAZY(int, hwloc_topology_diff_build,
     (hwloc_topology_t topology, hwloc_topology_t newtopology, unsigned long flags,
      hwloc_topology_diff_t *diff), (topology, newtopology, flags, diff), -1)
LAZY(int, hwloc_topology_diff_destroy, (hwloc_topology_diff_t diff), (diff), -1)
LAZY(int, hwloc_topology_dup, (hwloc_topology_t *newtopology, hwloc_topology_t oldtopology),
     (newtopology, oldtopology), -1)
LAZY(int, hwloc_topology_export_xmlbuffer,
     (hwloc_topology_t topology, char **xmlbuffer, int *buflen, unsigned long flags),
     (topology, xmlbuffer, buflen, flags), -1)
LAZY(hwloc_const_cpuset_t, hwloc_topology_get_topology_cpuset, (hwloc_topology_t topology),
     (topology), 0)
LAZY(int, hwloc_topology_init, (hwloc_topology_t *topologyp), (topologyp), -1)
LAZY(int, hwloc_topology_load, (hwloc_topology_t topology), (topology), -1)
LAZY(int, hwloc_topology_set_all_types_filter,
     (hwloc_topology_t topology, enum hwloc_type_filter_e filter), (topology, filter), -1)
#if HWLOC_API_VERSION >= 0x00020100
LAZY(int, hwloc_topology_set_components,
     (hwloc_topology_t topology, unsigned long flags, const char *name), (topology, flags, name), -1)
#endif
LAZY(int, hwloc_topology_set_flags, (hwloc_topology_t topology, unsigned long flags),
     (topology, flags), -1)
LAZY(int, hwloc_topology_set_io_types_filter,
     (hwloc_topology_t topology, enum hwloc_type_filter_e filter), (topology, filter), -1)
LAZY(int, hwloc_topology_set_xmlbuffer, (hwloc_topology_t topology, const char *buffer, int size),
     (topology, buffer, size), -1)
/* clang-format on */
