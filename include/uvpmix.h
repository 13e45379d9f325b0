#ifndef UVPMIX_H
#define UVPMIX_H

#include <pmix_common.h>

/* (size_t) For PMIx_server_init: sizeof the module that the host passes. */
#define UVPMIX_MODULE_SIZE "uvpmix.module.size"

#endif
