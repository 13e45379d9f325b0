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

#define OFF(name) INFO(name, PMIX_BOOL, flag, false)
#define CHECK_CONFLICT(...)                                                                        \
    CHECK_STATUS(PMIx_server_init(NULL, INFOS(__VA_ARGS__)), PMIX_ERR_BAD_PARAM)

SCENARIO(init_a_server_again)
{
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "first"),
                                          INT_INFO(PMIX_SERVER_RANK, 3),
                                          FLAG(PMIX_SERVER_TOOL_SUPPORT))));
    CHECK_CONFLICT(TEXT_INFO(PMIX_SERVER_NSPACE, "second"));
    CHECK_CONFLICT(INT_INFO(PMIX_SERVER_RANK, 4));
    CHECK_CONFLICT(OFF(PMIX_SERVER_TOOL_SUPPORT));
    CHECK_CONFLICT(TEXT_INFO(PMIX_SERVER_TMPDIR, "."));
    CHECK_CONFLICT(FLAG(PMIX_SERVER_GATEWAY));
    CHECK_CONFLICT(OFF(UVPMIX_SERVE_OPENPMIX));

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "first"),
                                          INFO(PMIX_SERVER_RANK, PMIX_PROC_RANK, rank, 3),
                                          OFF(PMIX_SERVER_GATEWAY), FLAG("unknown"))));
    for (int successes = 3; successes > 0; successes--)
        CHECK_OK(PMIx_server_finalize());
    CHECK_STATUS(PMIx_server_finalize(), PMIX_ERR_INIT);

    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "second"))));
    CHECK_OK(PMIx_server_finalize());
}

Test(embedding, a_second_server_init_that_conflicts_is_refused)
{
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(init_a_server_again))->err,
                   "PMIx_server_init: the directive " PMIX_SERVER_NSPACE " conflicts");
}

SCENARIO(init_a_client_again)
{
    int bases[2];

    CHECK_OK(
        PMIx_Init(&me, INFOS(TEXT_INFO(PMIX_PROGRAMMING_MODEL, "MPI"), FLAG(PMIX_TCP_DISABLE_IPV6),
                             INFO(PMIX_EVENT_BASE, PMIX_POINTER, ptr, &bases[0]))));
    CHECK_STATUS(PMIx_Init(NULL, INFOS(OFF(PMIX_TCP_DISABLE_IPV6))), PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Init(NULL, INFOS(TEXT_INFO(PMIX_PROGRAMMING_MODEL, "OpenMP"),
                                   INFO(PMIX_EVENT_BASE, PMIX_POINTER, ptr, &bases[0]))));
    CHECK_STATUS(PMIx_Init(NULL, INFOS(INFO(PMIX_EVENT_BASE, PMIX_POINTER, ptr, &bases[1]))),
                 PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK(!PMIx_Initialized());
}

Test(embedding, a_second_init_may_bring_another_model_but_no_conflict)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(init_a_client_again));
}
