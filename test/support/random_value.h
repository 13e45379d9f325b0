/* Values of every data type, for property tests. A seed always gives the same value. It uses the
 * public API alone, and knows the structs by itself, so that it checks the library's table. */
#ifndef SUPPORT_RANDOM_VALUE_H
#define SUPPORT_RANDOM_VALUE_H

#include <pmix_common.h>

/* The caller destructs the value. It holds no hwloc topology and no pointer but NULL, so it can
 * go anywhere and still equal the original. Aborts if memory runs out. */
void random_value(pmix_value_t *value, uint64_t seed);

#endif
