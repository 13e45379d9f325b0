/* Open MPI 5 includes this header, to learn which of its parameters belong to PMIx's plugins. */
#ifndef PMIX_FRAMEWORKS_H
#define PMIX_FRAMEWORKS_H

#include <pmix_common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Holds only the NULL that ends it: uvpmix has no plugins. */
PMIX_EXPORT extern char *pmix_framework_names[];

#ifdef __cplusplus
}
#endif

#endif
