/* The release of PMIx whose ABI uvpmix has. PMIx_Get_version gives uvpmix's own. */
#ifndef PMIX_VERSION_H
#define PMIX_VERSION_H

#define PMIX_VERSION_MAJOR 5L
#define PMIX_VERSION_MINOR 0L
#define PMIX_VERSION_RELEASE 8L
#define PMIX_NUMERIC_VERSION 0x00050008

#define PMIX_CAP_BASE 1
#define PMIX_CAPABILITIES 1

#endif
