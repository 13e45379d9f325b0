/* What the library says of itself: PMIX_QUERY_ATTRIBUTE_SUPPORT and UVPMIX_QUERY_LIMITS. */
#ifndef CLIENT_API_ATTRIBUTES_H
#define CLIENT_API_ATTRIBUTES_H

#include "types/info_array.h"

/* `functions` are the query's keys after its first. `host` has an array of attributes for each
 * function that the host has registered. */
void attributes_describe(char **functions, struct infos qualifiers, struct infos host,
                         struct info_array *answers);
void limits_describe(struct info_array *answers);

#endif
