/* What other calls need of Get. */
#ifndef CLIENT_DATA_GET_H
#define CLIENT_DATA_GET_H

#include <pmix_common.h>

/* A key of a rank's own job, if that is at hand, for PMIx_Value_free. Otherwise NULL. */
pmix_value_t *client_own_value(pmix_rank_t rank, const char *key);

#endif
