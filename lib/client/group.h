/* What Put and Get need of groups, and of the qualified values that their members share. */
#ifndef CLIENT_GROUP_H
#define CLIENT_GROUP_H

#include "types/types.h"
#include "wire/membership.h"

/* Writes the key that a value with these qualifiers is kept under. With `marked_only`, the infos
 * are directives, and count only if they are marked as qualifiers. PMIX_ERR_NOT_FOUND if none
 * counts. */
pmix_status_t qualified_key(pmix_key_t out, const char *key, struct infos qualifiers,
                            bool marked_only);

#endif
