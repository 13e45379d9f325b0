#include "server/pmi/preput.h"

#include "server/pmi/text.h"

#include <pmix.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_BYTES = 64
};

/* Keys have the even places, and values the odd ones. */
static void name_preput(char name[NAME_BYTES], size_t place)
{
    static const char *const kinds[] = {"KEY", "VALUE"};

    snprintf(name, NAME_BYTES, "UVPMIX_PREPUT_%s_%zu", kinds[place % 2], place / 2);
}

pmix_status_t pmi_take_preput(char **env, char ***preput)
{
    for (size_t place = 0;; place++) {
        char name[NAME_BYTES];

        name_preput(name, place);
        char **found = env_find(env, name);
        if (!found)
            return PMIX_SUCCESS;
        if (PMIx_Argv_append_nosize(preput, strchr(*found, '=') + 1) != PMIX_SUCCESS)
            return PMIX_ERR_NOMEM;
        env_unset(env, name);
    }
}

pmix_status_t pmi_store_preput(struct pmi_job *job, char *const *preput)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (; preput && preput[0] && preput[1] && status == PMIX_SUCCESS; preput += 2)
        status = pmi_table_set(&job->preput, preput[0], preput[1]);
    return status;
}

pmix_status_t pmi_set_preput(char ***env, const struct pmi_dictionary *preput)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < preput->keys.count && status == PMIX_SUCCESS; i++) {
        char name[NAME_BYTES];

        name_preput(name, 2 * i);
        status = PMIx_Setenv(name, preput->keys.items[i], true, env);
        name_preput(name, 2 * i + 1);
        if (status == PMIX_SUCCESS)
            status = PMIx_Setenv(name, preput->values.items[i], true, env);
    }
    return status;
}
