/* Names for the addresses on a stack. Each place in a file is looked up once, however many
 * processes are there. */
#ifndef COMMON_SYMBOLS_H
#define COMMON_SYMBOLS_H

#include "unwind.h"

#include <elfutils/libdwfl.h>

/* Appends the function that has the address, after any that were inlined into it there. */
void symbols_add_sites(Dwfl *process, Dwarf_Addr address, struct backtrace *trace);
void symbols_forget(void);

#endif
