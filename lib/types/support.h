/* Which directives each function honours. The calls obey the same table that queries report. */
#ifndef TYPES_SUPPORT_H
#define TYPES_SUPPORT_H

#include "types/types.h"

/* PMIX_ERR_NOT_SUPPORTED for a directive that is marked required and is not in the function's row,
 * and PMIX_ERR_BAD_PARAM for a count without an array. What goes to the host is for it to refuse.
 * A non-blocking form shares the row of its blocking one. */
pmix_status_t support_check(const char *function, struct infos directives);

/* Walks the table's functions from an index of 0 until NULL. */
const char *support_function(size_t index);
/* The keys of a function's row, up to a NULL. NULL if it has no row. */
const char *const *support_keys(const char *function);
/* The type of an attribute's value; PMIX_UNDEF if that varies or is not known. */
pmix_data_type_t attribute_type(const char *key);

#endif
