#include "wire/environment.h"

#include "base/list.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The names of the variables, in the order in which a client tries them. */
static const struct server_contact spellings[] = {
    {"UVPMIX_JOB", "UVPMIX_SERVER", "UVPMIX_SERVER_ABSTRACT", "UVPMIX_SERVER_SECRET"},
    {"PMIX_UVPMIX_JOB", "PMIX_UVPMIX_SERVER", "PMIX_UVPMIX_SERVER_ABSTRACT",
     "PMIX_UVPMIX_SERVER_SECRET"},
};

static pmix_status_t export_as(const struct server_contact *names,
                               const struct server_contact *contact, char ***env)
{
    const char *const settings[][2] = {
        {names->job, contact->job},
        {names->path, contact->path},
        {names->abstract, contact->abstract},
        {names->secret, contact->secret},
    };
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < COUNT_OF(settings) && status == PMIX_SUCCESS; i++) {
        if (settings[i][1])
            status = PMIx_Setenv(settings[i][0], settings[i][1], true, env);
    }
    return status;
}

pmix_status_t contact_export(const struct server_contact *contact, char ***env)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < COUNT_OF(spellings) && status == PMIX_SUCCESS; i++)
        status = export_as(&spellings[i], contact, env);
    return status;
}

/* Finds a server that has set its variables for that job or, given NULL, for any. */
static bool find_contact(const char *nspace, struct server_contact *contact)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const struct server_contact *names = &spellings[i];

        *contact = (struct server_contact){getenv(names->job), getenv(names->path),
                                           getenv(names->abstract), getenv(names->secret)};
        if (!contact->path)
            continue;
        if (!nspace || (contact->job && strcmp(contact->job, nspace) == 0))
            return true;
    }
    return false;
}

/* OpenPMIx names its server in variables that differ with its release. */
static bool has_openpmix_address(void)
{
    static const char prefix[] = "PMIX_SERVER_URI";
    const char *ours = getenv(OUR_OPENPMIX_ADDRESS);

    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, prefix, strlen(prefix)) != 0)
            continue;

        const char *equals = strchr(*entry, '=');
        if (!ours || !equals || strcmp(equals + 1, ours) != 0)
            return true;
    }
    return false;
}

/* Launchers nest, and each leaves the variables of those outside it that it does not know. All set
 * PMIX_NAMESPACE, so the innermost is ours if and only if our variables are for that name. */
enum launcher contact_import(struct server_contact *contact)
{
    const char *nspace = getenv("PMIX_NAMESPACE");

    if (!nspace || !*nspace)
        return LAUNCHER_NONE;
    if (find_contact(nspace, contact))
        return LAUNCHER_UVPMIX;
    if (has_openpmix_address())
        return LAUNCHER_OPENPMIX;
    if (find_contact(NULL, contact)) /* set by hand, or by a wrapper that has renamed the rank */
        return LAUNCHER_UVPMIX;
    return LAUNCHER_UNKNOWN;
}
