/* What clients, hosts and tools share: constants, attributes, structs and their helpers. */

/** @defgroup uvpmix the rules of every PMIx call
 * These hold for every call, unless its own description says otherwise.
 *
 * Memory
 *   - Arguments are borrowed. The library copies what it keeps, and frees nothing of the caller's.
 *   - `info` and `directives` are arrays of directives, and may be NULL with a count of 0.
 *   - Results are the caller's. Every pointer in them is a block of its own from malloc. Where a
 *     call has `results` and `nresults`, PMIx_Info_free frees them, whatever the status.
 *   - What a callback is given lasts until it returns. If it is also given a `release` function,
 *     it lasts until that is called, and it must be called unless it is NULL.
 *
 * Threads
 *   - Any thread may call, and so may a callback. There, a blocking call either completes or
 *     returns PMIX_ERR_WOULD_BLOCK, after which its request may still take effect.
 *   - A call whose name ends in _nb either fails at once and never calls back, or returns
 *     PMIX_SUCCESS and calls back exactly once, from the library's thread.
 *   - With a NULL callback it still does not wait, and the outcome is dropped. One that is said
 *     to need a callback returns PMIX_ERR_BAD_PARAM instead.
 *   - In the child of a fork, an initialized library cannot be used or initialized again.
 *
 * Statuses
 *   - PMIX_ERR_INIT: the library is not initialized. The helpers of structs do not need that.
 *   - PMIX_ERR_UNREACH: there is no server. PMIX_ERR_LOST_CONNECTION: there was one.
 *   - PMIX_ERR_NOT_SUPPORTED: the host lacks the upcall, or a required directive is not supported.
 *   - PMIX_ERR_OUT_OF_RESOURCE: past one of the library's limits.
 */
#ifndef PMIX_COMMON_H
#define PMIX_COMMON_H

/* Programs that were written for other PMIx libraries count on getting all of these. */
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#define PMIX_EXPORT __attribute__((visibility("default")))

#include <pmix_version.h>
#include <uvpmix/attributes.h>
#include <uvpmix/constants.h>
#include <uvpmix/statuses.h>

#include <uvpmix/structs.h>

#include <uvpmix/callbacks.h>
#include <uvpmix/helpers.h>

#include <uvpmix/macros.h>

#endif
