/* The keys that a spawn puts for the new job. They travel in its ranks' environment, which is the
 * one thing that every host hands on: each as two variables with the same number, a key's and a
 * value's. In between they are a list of keys and values, by turns. */
#ifndef SERVER_PMI_PREPUT_H
#define SERVER_PMI_PREPUT_H

#include "server/pmi/job.h"

pmix_status_t pmi_set_preput(char ***env, const struct pmi_dictionary *preput);
/* Moves those variables out of the environment. The list is the caller's, even after a failure. */
pmix_status_t pmi_take_preput(char **env, char ***preput);
/* Takes NULL. */
pmix_status_t pmi_store_preput(struct pmi_job *job, char *const *preput);

#endif
