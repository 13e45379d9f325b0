/* The programs with which other tests meet OpenPMIx work on each release by itself, and on ours. */
#include "support/openpmix.h"

Test(openpmix_peers, each_release_runs_its_own_client)
{
    for (enum openpmix release = OPENPMIX_3; release < OPENPMIX_COUNT; release++) {
        const char *version = openpmix_version(release);
        const char *client = openpmix_program(release, "openpmix_client");
        struct command *job =
            RUN_OK("PMIX_MCA_gds=hash %s %s %c", openpmix_host(release, 2), client, version[0]);

        CHECK_CONTAINS(job->out, "rank 0 of 2 heard 1 on ");
        CHECK_EQ(occurrences(job->out, version), 2);
    }
}

Test(openpmix_peers, so_does_our_library)
{
    struct command *job =
        RUN_OK("%s 2 %s 5", our_program("openpmix_host"), our_program("openpmix_client"));

    CHECK_CONTAINS(job->out, "rank 0 of 2 heard 1 on uvpmix");
}
