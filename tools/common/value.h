/* Showing values, on a terminal and as JSON. */
#ifndef COMMON_VALUE_H
#define COMMON_VALUE_H

#include "text.h"

/* Arrays of infos become lists of objects, since their keys may repeat. */
void print_value(FILE *out, const pmix_value_t *value, bool json);

#endif
