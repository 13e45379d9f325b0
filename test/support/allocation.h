/* Makes one allocation fail: malloc, calloc, realloc, strdup, asprintf or the like. In a unit
 * test that counts the library's calls and the test's own; in a cluster with `failing_allocations`
 * only the library's. To fail each in turn:
 *
 *     for (long n = 1;; n++) {
 *         fail_allocation(n);
 *         status = the_call();
 *         if (!allocation_failed())
 *             break;
 *         cr_assert_eq(status, PMIX_ERR_NOMEM);
 *     }
 */
#ifndef SUPPORT_ALLOCATION_H
#define SUPPORT_ALLOCATION_H

#include <stdbool.h>

/* The nth allocation from now, on any thread, fails. The next one is number 1. */
void fail_allocation(long nth);
/* Says whether it has failed. If it has not, it no longer will. */
bool allocation_failed(void);

#endif
