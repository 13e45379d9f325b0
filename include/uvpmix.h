#ifndef UVPMIX_H
#define UVPMIX_H

#include <pmix_common.h>

/* (size_t) For PMIx_server_init: sizeof the module that the host passes. */
#define UVPMIX_MODULE_SIZE "uvpmix.module.size"

/* (bool) For PMIx_server_init: false keeps PMIx_server_setup_fork from redirecting a rank's
 * libpmix.so.2 to this library. So does UVPMIX_REDIRECT=0 in the host's environment. */
#define UVPMIX_REDIRECT "uvpmix.redirect"

#endif
