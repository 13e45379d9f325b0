/* Directives for a rank's environment: PMIX_SET_ENVAR and its kin. */
#ifndef SERVER_NSPACE_ENVAR_H
#define SERVER_NSPACE_ENVAR_H

#include "types/info_array.h"

/* Copies the directives to one array, which a malformed one fails, and all other infos to `rest`
 * unless that is NULL. */
void envar_directives_sort(struct infos infos, struct info_array *directives,
                           struct info_array *rest);
/* For one that the call above has passed. It takes no lock. */
pmix_status_t envar_directive_apply(const pmix_info_t *directive, char ***env);

#endif
