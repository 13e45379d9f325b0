/* OpenPMIx 4.2 refuses to store a reserved key that it does not know, and drops all that follows
 * such a key in job data or a rank's values. */
#ifndef OPENPMIX_KEYS_H
#define OPENPMIX_KEYS_H

#include "openpmix/dialect.h"

bool openpmix_can_store_key(uint32_t release, const char *key);

#endif
