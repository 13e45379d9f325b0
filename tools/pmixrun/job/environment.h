/* The ranks' variables. */
#ifndef PMIXRUN_JOB_ENVIRONMENT_H
#define PMIXRUN_JOB_ENVIRONMENT_H

#include "job/job.h"

void env_set(char ***env, const char *name, const char *value);
void env_unset(char ***env, const char *name);
/* Unsets every variable whose name starts so. */
void env_unset_prefixed(char **env, const char *prefix);
/* Sets each NAME=VALUE of `more`, which may be NULL. */
void env_merge(char ***env, char **more);
const char *env_get(char **env, const char *name);
void environment_for_app(const struct job *job, struct app *app);
/* The caller frees `*env` and closes `*pmi_fd`, even after a failure. */
pmix_status_t environment_for_rank(const struct rank *rank, char ***env, int *pmi_fd);

#endif
