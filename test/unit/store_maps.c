/* Node maps and process maps as people type them. */
#include "base/list.h"
#include "store_job.h"

#include <criterion/redirect.h>

static pmix_status_t build(const char *nodes, const char *ranks, const char *here,
                           struct segment **job)
{
    pmix_info_t infos[] = {
        {PMIX_NODE_MAP, .value = {PMIX_STRING, .data.string = (char *)nodes}},
        {PMIX_PROC_MAP, .value = {PMIX_STRING, .data.string = (char *)ranks}},
    };
    struct job_source source = {"job", here, 2, .infos = {infos, COUNT_OF(infos)}};
    struct buf bytes = {0};
    pmix_status_t status = job_build(&source, &bytes);

    *job = status == PMIX_SUCCESS ? segment_seal(&bytes) : NULL;
    return status;
}

static void check_clean(const char *nodes, const char *ranks, const char *here)
{
    static const char *const spellings[] = {"n2", "N2", "n2.a.org", "N2.A.ORG.", " n2\n"};
    struct segment *job;

    cr_assert_eq(build(nodes, ranks, here, &job), PMIX_SUCCESS, "%s %s", nodes, ranks);
    cr_assert_eq(job_node_count(job), 2, "%s", nodes);
    cr_assert_eq(job_this_node(job), 1, "%s on %s", nodes, here);
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        cr_assert_eq(job_node_named(job, spellings[i]), 1, "%s in %s", spellings[i], nodes);
    cr_assert_null(strpbrk(job_node_name(job, 0), " \t\r\n\xef"));
    EXPECT(job, ALL, PMIX_LOCAL_PEERS, "s:2,3");
    EXPECT(job, ALL, PMIX_JOB_SIZE, "u:4");
    segment_unref(job);
}

Test(store_maps, typed_node_maps_give_the_clean_result)
{
    static const char *const maps[] = {
        "n1,n2",
        " n1 , n2 ",
        "n1,n2\r\n",
        "n1\r\n\r\nn2\r\n",
        "n1 n2",
        "n1\tn2",
        "n1;n2;",
        "n1,\xc2\xa0n2",
        "N1,N2",
        "\xef\xbb\xbfn1,n2",
        "n1.A.org,n2.A.org",
        "n1.a.org.,n2.a.org.",
        " raw:n1, n2\n",
        "pmix[n[1:1-2]]\n",
    };
    static const char *const names[] = {"n2", "N2.a.org", "n2.a.org."};

    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++)
            check_clean(maps[i], "0-1;2-3", names[j]);
    }
}

Test(store_maps, typed_process_maps_give_the_clean_result)
{
    static const char *const maps[] = {"0, 1; 2, 3", " 0 - 1 ;\r\n2-3;\r\n", "raw:0,1;2,3\n"};

    for (size_t i = 0; i < COUNT_OF(maps); i++)
        check_clean("n1,n2", maps[i], "n2");
}

Test(store_maps, a_refusal_names_the_cause, .init = cr_redirect_stderr)
{
    static const char *const maps[][2] = {
        {"n[1-2]", "0;1"}, {"\"n1\",\"n2\"", "0;1"}, {"n1, ,n2", "0;1"}, {"n1,n\x1b", "0;1"},
        {"n1,n2", "0\n1"}, {"n1,n2", "1-0"},         {"n1,n2", "0;-1"},
    };
    struct segment *job;

    for (size_t i = 0; i < COUNT_OF(maps); i++)
        cr_assert_eq(build(maps[i][0], maps[i][1], "n2", &job), PMIX_ERR_BAD_PARAM);
    cr_assert_stderr_eq_str(
        "uvpmix: cannot register job: pmix.nmap has a range in brackets: list each node\n"
        "uvpmix: cannot register job: pmix.nmap has a quotation mark in a name\n"
        "uvpmix: cannot register job: pmix.nmap has an empty name\n"
        "uvpmix: cannot register job: pmix.nmap has a control character in a name\n"
        "uvpmix: cannot register job: pmix.pmap needs a ',' between ranks, and a ';' between "
        "nodes\n"
        "uvpmix: cannot register job: pmix.pmap has a range that runs backwards\n"
        "uvpmix: cannot register job: pmix.pmap lacks a number, or has something else in its "
        "place\n");
}
