#ifndef PMIX_FRAMEWORKS_H
#define PMIX_FRAMEWORKS_H

#include <pmix_common.h>

#ifdef __cplusplus
extern "C" {
#endif

PMIX_EXPORT extern char *pmix_framework_names[];

#ifdef __cplusplus
}
#endif

#endif
