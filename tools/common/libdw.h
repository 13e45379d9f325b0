/* elfutils' libdw, loaded at its first use. Linked in, it would add a twentieth to each start of
 * pmixrun. A further function of it needs a line here. */
#ifndef COMMON_LIBDW_H
#define COMMON_LIBDW_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

#define LIBDW_FUNCTIONS(ROW)                                                                       \
    ROW(dwarf_attr)                                                                                \
    ROW(dwarf_attr_integrate)                                                                      \
    ROW(dwarf_filesrc)                                                                             \
    ROW(dwarf_formstring)                                                                          \
    ROW(dwarf_formudata)                                                                           \
    ROW(dwarf_getscopes)                                                                           \
    ROW(dwarf_getscopes_die)                                                                       \
    ROW(dwarf_getsrcfiles)                                                                         \
    ROW(dwarf_tag)                                                                                 \
    ROW(dwfl_addrmodule)                                                                           \
    ROW(dwfl_begin)                                                                                \
    ROW(dwfl_end)                                                                                  \
    ROW(dwfl_frame_pc)                                                                             \
    ROW(dwfl_getthread_frames)                                                                     \
    ROW(dwfl_lineinfo)                                                                             \
    ROW(dwfl_linux_proc_attach)                                                                    \
    ROW(dwfl_linux_proc_find_elf)                                                                  \
    ROW(dwfl_linux_proc_report)                                                                    \
    ROW(dwfl_module_addrdie)                                                                       \
    ROW(dwfl_module_addrname)                                                                      \
    ROW(dwfl_module_getsrc)                                                                        \
    ROW(dwfl_module_info)                                                                          \
    ROW(dwfl_report_end)                                                                           \
    ROW(dwfl_standard_find_debuginfo)

#define LIBDW_MEMBER(name) __typeof__(name) *(name);

/* Filled by a libdw_load that has succeeded. */
extern struct libdw {
    LIBDW_FUNCTIONS(LIBDW_MEMBER)
} libdw;

/* False if the library, or one of these functions, is missing. */
bool libdw_load(void);

#endif
