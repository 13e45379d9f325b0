/* Keys that no job's data has to hold, since the library knows their values. A Get turns to them
 * only after it has missed. */
#ifndef CLIENT_DATA_OWN_KEYS_H
#define CLIENT_DATA_OWN_KEYS_H

#include "store/job.h"

/* What the process knows of itself, for a query about its own job. On success the value is the
 * caller's. PMIX_ERR_NOT_FOUND for any other key. */
pmix_status_t own_key_get(const struct job_query *query, pmix_value_t *value);

/* Whether the server makes a value for this key, which may be NULL. */
bool server_makes_key(const char *key);

#endif
