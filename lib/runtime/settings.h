/* The directives with which a part was first initialized, kept to judge its later Inits by. Call
 * these with no other Init or Finalize under way. */
#ifndef RUNTIME_SETTINGS_H
#define RUNTIME_SETTINGS_H

#include "types/info_array.h"

/* `settings` must be empty, and is still so after a failure. */
pmix_status_t settings_keep(struct info_array *settings, struct infos directives);
/* PMIX_ERR_BAD_PARAM, and a line that names the directive, if one asks for something else. */
pmix_status_t settings_check(const struct info_array *settings, const char *function,
                             struct infos directives);
/* That status and that line. */
pmix_status_t settings_refuse(const char *function, const char *key);

#endif
