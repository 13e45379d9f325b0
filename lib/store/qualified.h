/* A qualified value, as a program puts it, is an array of infos: the key and its value, and then
 * the qualifiers. It is kept as an ordinary entry, under a key that is made from all of those
 * names. */
#ifndef STORE_QUALIFIED_H
#define STORE_QUALIFIED_H

#include "types/types.h"

/* Writes the key that a value with these qualifiers is kept under. With `marked_only`, the infos
 * are directives, and count only if they are marked as qualifiers. PMIX_ERR_NOT_FOUND if none
 * counts. */
pmix_status_t qualified_key(pmix_key_t out, const char *key, struct infos qualifiers,
                            bool marked_only);
/* Whether the key is one that qualified_key has made. */
bool key_is_qualified(const char *key);

/* Gives the entry's key, and writes its value. The key and the qualifiers follow that, where
 * get_value does not look, since OpenPMIx's clients must be sent them. */
void put_qualified(struct writer *out, pmix_key_t key, const pmix_value_t *array);
/* Reads what follows the value, and makes the value the array again. */
void get_qualifiers(struct reader *in, pmix_value_t *value);

#endif
