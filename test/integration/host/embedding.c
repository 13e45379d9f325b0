/* What a host's author meets first: a rank's environment, and the directives of Init. */
#include "support/scenario.h"

#include <pmix_server.h>
#include <stdlib.h>
#include <unistd.h>
#include <uvpmix.h>

static const char *schizo_for(const char *nspace, const char *before)
{
    unsetenv("OMPI_MCA_schizo");
    if (before)
        setenv("OMPI_MCA_schizo", before, 1);
    CHECK_OK(PMIx_server_setup_fork(proc_of(nspace, 0), &environ));
    return getenv("OMPI_MCA_schizo");
}

SCENARIO(prepare_ranks)
{
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_STR(schizo_for("job@1", NULL), "ompi");
    CHECK_STR(schizo_for("job@1", "^orte"), "^orte");
    CHECK_OK(PMIx_server_finalize());

    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "1234"))));
    CHECK(!schizo_for("1235", NULL));
    CHECK_OK(PMIx_server_finalize());
}

Test(embedding, open_mpi_4_is_told_of_a_host_that_it_does_not_know)
{
    RUN_OK("%s", scenario_command(prepare_ranks));
}
