/* The kinds of link that a rank can have. It takes the first that its environment offers. */
#include "link/choose.h"

#include "base/diag.h"
#include "base/list.h"
#include "link/native/connect.h"
#include "link/openpmix/join.h"
#include "link/pmi/join.h"
#include "link/singleton.h"

#include <pmix.h>
#include <stdlib.h>

static const struct {
    bool (*is_offered)(const struct launch_environment *environment);
    pmix_status_t (*join)(const struct launch_environment *environment,
                          struct link_admission *admission);
} kinds[] = {
    {pmi_link_is_offered, pmi_link_join},
    {native_is_offered, native_join},
    {openpmix_is_offered, openpmix_join},
    {singleton_is_offered, singleton_join},
};

pmix_status_t link_join(struct link_admission *admission)
{
    struct launch_environment environment = {0};

    *admission = (struct link_admission){0};
    environment.launcher = contact_import(&environment.contact);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].is_offered(&environment))
            return kinds[i].join(&environment, admission);
    }
    diag("this process is a rank of %s, but has no PMIX_UVPMIX_SERVER: pass on all PMIX_* "
         "variables, or unset PMIX_NAMESPACE to run alone",
         getenv("PMIX_NAMESPACE"));
    return PMIX_ERR_INIT;
}

void link_admission_free(struct link_admission *admission)
{
    link_close(admission->link);
    link_reply_free(&admission->hello);
    *admission = (struct link_admission){0};
}

static const char *variable_or_empty(const char *name)
{
    const char *value = getenv(name);

    if (!value)
        return "";
    return value;
}

pmix_status_t name_from_environment(pmix_proc_t *proc)
{
    const char *nspace = variable_or_empty("PMIX_NAMESPACE");
    const char *rank = variable_or_empty("PMIX_RANK");
    char *end;
    unsigned long number = strtoul(rank, &end, 10);

    if (!nspace_valid(nspace) || end == rank || *end || number >= PMIX_RANK_VALID) {
        diag("PMIX_NAMESPACE and PMIX_RANK do not name a process: \"%s\" and \"%s\"", nspace, rank);
        return PMIX_ERR_BAD_PARAM;
    }
    PMIx_Load_procid(proc, nspace, (pmix_rank_t)number);
    return PMIX_SUCCESS;
}
