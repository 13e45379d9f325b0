/* Job data: real hosts' registrations, the realms, and what is refused. */
#include "store_job.h"
#include "base/limits.h"
#include "base/list.h"
#include "support/allocation.h"

#include <criterion/redirect.h>
#include <pmix_server.h>

static const char slurm[] =
    "tmpdir=s:/tmp jobid=s:7.0 nodeid=u:1 "
    "pdata{ rank=r:0 appnum=i:0 aldr=i:0 grank=u:0 apprank=u:0 hname=s:n1 nodeid=u:1 } "
    "pdata{ rank=r:1 appnum=i:0 aldr=i:0 grank=u:1 apprank=u:1 lrank=h:0 nrank=h:0 hname=s:n2 "
    "nodeid=u:1 } "
    "pdata{ rank=r:2 appnum=i:0 aldr=i:0 grank=u:2 apprank=u:2 hname=s:n3 nodeid=u:1 } "
    "pdata{ rank=r:3 appnum=i:0 aldr=i:0 grank=u:3 apprank=u:3 hname=s:n1 nodeid=u:1 } "
    "pdata{ rank=r:4 appnum=i:0 aldr=i:0 grank=u:4 apprank=u:4 lrank=h:1 nrank=h:1 hname=s:n2 "
    "nodeid=u:1 } "
    "univ.size=u:5 job.size=u:5 local.size=u:2 node.size=u:2 max.size=u:5 app.size=u:2 "
    "nmap=s:raw:n1,n2,n3 pmap=s:raw:0,3;1,4;2 lpeers=s:1,4 lldr=u:1";

static const char nested[] =
    "ssn.arr{ session.id=u:9 univ.size=u:100 clid=s:home "
    " job.arr{ nspace=s:other job.size=u:77 } "
    " job.arr{ nspace=s:job job.size=u:6 max.size=u:8 offset=r:40 wdir=s:/job "
    "  nmap=x:raw:a.lan,b.lan,c.lan pmap=x:raw:0-1;2-3;4-5 "
    "  app.arr{ appnum=u:0 app.size=u:3 app.argv=s:ocean pset.nm=s:wet } "
    "  app.arr{ appnum=u:1 app.size=u:3 max.size=u:4 wdir=s:/air pset.nms=s:dry,high "
    "   node.arr{ hname=s:b local.size=u:1 } } "
    "  node.arr{ hname=s:b nodeid=u:20 alias=s:bee,10.0.0.2 node.size=u:7 max.size=u:16 } "
    "  node.arr{ nodeid=u:20 pmem=u:64 } "
    "  node.arr{ hname=s:spare nodeid=u:30 pmem=u:32 } "
    "  pdata{ rank=r:3 cpuset=s:hwloc:1 locstr= nrank=h:5 } "
    "  pdata{ rank=r:2 cpuset=s:hwloc:0 locstr=s:SK0 nrank=h:4 } } } "
    "ssn.arr{ session.id=u:10 univ.size=u:3 clid=s:away }";

Test(store_job, slurm_is_believed_only_where_it_is_right)
{
    struct segment *job = JOB(slurm, "machine", 2);

    cr_assert_eq(job_this_node(job), 1);
    EXPECT(job, 0, PMIX_NODEID, "u:0");
    EXPECT(job, 2, PMIX_NODEID, "u:2");
    EXPECT(job, ALL, PMIX_NODEID, "u:1");
    EXPECT(job, 3, PMIX_LOCAL_RANK, "h:1");
    EXPECT(job, 3, PMIX_APPNUM, "u:0");
    EXPECT(job, 3, PMIX_APPLDR, "r:0");
    EXPECT(job, 3, PMIX_GLOBAL_RANK, "r:3");
    EXPECT(job, ALL, PMIX_LOCALLDR, "r:1");
    EXPECT(job, ALL, PMIX_APP_SIZE, "u:5");
    EXPECT(job, ALL, PMIX_NUM_NODES, "u:3");
    EXPECT(job, ALL, PMIX_HOSTNAME, "s:n2");
    EXPECT(job, 4, PMIX_JOBID, "s:7.0");
    EXPECT(job, ALL, PMIX_ANL_MAP, "s:(vector,(0,3,1))");
    EXPECT(job, 1, PMIX_LOCALITY_STRING, MISSING);
    EXPECT(job, 5, PMIX_HOSTNAME, MISSING);
    EXPECT(job, 5, PMIX_GLOBAL_RANK, MISSING);
    EXPECT(job, LIMIT_RANKS, PMIX_HOSTNAME, MISSING);
    cr_assert_eq(job_node_named(job, "machine"), 1);
    segment_unref(job);
}

Test(store_job, mpirun_numbers_nodes_its_own_way)
{
    static const char text[] =
        "nmap=s:raw:na,nb pmap=s:raw:0,1;2 job.size=u:3 app.size=u:1 app.size=u:2 "
        "pdata{ rank=r:0 appnum=u:0 nodeid=u:1 } pdata{ rank=r:1 appnum=u:1 nodeid=u:1 } "
        "pdata{ rank=r:2 appnum=u:1 nodeid=u:2 } ";
    char with_id[sizeof text + 32];

    snprintf(with_id, sizeof with_id, "%s nodeid=u:0 lpeers=", text);
    struct segment *job = JOB(with_id, "login", 0);
    cr_assert_eq(job_this_node(job), JOB_NONE);
    cr_assert_eq(job_node_count(job), 2);
    EXPECT(job, ALL, PMIX_HOSTNAME, "s:login");
    EXPECT(job, ALL, PMIX_NODEID, "u:0");
    EXPECT(job, ALL, PMIX_LOCAL_SIZE, "u:0");
    EXPECT(job, ALL, PMIX_LOCAL_PEERS, MISSING);
    EXPECT(job, 2, PMIX_NODEID, "u:2");
    EXPECT(job, 0, PMIX_APP_SIZE, "u:1");
    EXPECT(job, 2, PMIX_APP_SIZE, "u:2");
    EXPECT(job, 2, PMIX_APP_RANK, "r:1");
    EXPECT_WITH(job, ALL, PMIX_HOSTNAME, "s:na", .nodeid = ID(1));
    segment_unref(job);

    snprintf(with_id, sizeof with_id, "%s nodeid=u:1", text);
    job = JOB(with_id, "unlisted", 2);
    cr_assert_eq(job_this_node(job), 0);
    segment_unref(job);
}

Test(store_job, sessions)
{
    struct segment *job = JOB(nested, "b", 2);

    EXPECT(job, 1, PMIX_SESSION_ID, "u:9");
    EXPECT(job, ALL, PMIX_UNIV_SIZE, "u:100");
    EXPECT(job, ALL, PMIX_CLUSTER_ID, "s:home");
    EXPECT(job, ALL, PMIX_JOB_SIZE, "u:6");
    EXPECT(job, ALL, PMIX_MAX_PROCS, "u:8");
    EXPECT(job, ALL, PMIX_NUM_SLOTS, "u:8");
    EXPECT_WITH(job, ALL, PMIX_MAX_PROCS, "u:100", .realm = REALM_SESSION);
    EXPECT_WITH(job, ALL, PMIX_NUM_NODES, MISSING, .realm = REALM_SESSION);
    EXPECT_WITH(job, ALL, PMIX_UNIV_SIZE, "u:3", .session = ID(10));
    EXPECT_WITH(job, ALL, PMIX_CLUSTER_ID, "s:away", .session = ID(10));
    EXPECT_WITH(job, ALL, PMIX_UNIV_SIZE, MISSING, .session = ID(11));
    segment_unref(job);
}

Test(store_job, applications)
{
    struct segment *job = JOB(nested, "b", 2);

    EXPECT(job, ALL, PMIX_JOB_NUM_APPS, "u:2");
    EXPECT(job, 4, PMIX_APPNUM, "u:1");
    EXPECT(job, 4, PMIX_APPLDR, "r:3");
    EXPECT(job, 4, PMIX_APP_RANK, "r:1");
    EXPECT(job, 4, PMIX_GLOBAL_RANK, "r:44");
    EXPECT(job, 4, PMIX_WDIR, "s:/air");
    EXPECT(job, 0, PMIX_WDIR, "s:/job");
    EXPECT(job, 4, PMIX_APP_ARGV, MISSING);
    EXPECT(job, ALL, PMIX_APP_ARGV, "s:ocean");
    EXPECT(job, 1, PMIX_PSET_NAME, "s:wet");
    EXPECT(job, 1, PMIX_PSET_NAMES, "[s:wet ]");
    EXPECT(job, 5, PMIX_PSET_NAME, "s:dry");
    EXPECT_WITH(job, ALL, PMIX_APPLDR, "r:3", .self = ID(3));
    EXPECT_WITH(job, 0, PMIX_APPLDR, "r:3", .app = ID(1));
    EXPECT_WITH(job, 0, PMIX_APPLDR, MISSING, .app = ID(2));
    EXPECT_WITH(job, 0, PMIX_MAX_PROCS, "u:3", .realm = REALM_APP);
    EXPECT_WITH(job, ALL, PMIX_MAX_PROCS, "u:4", .realm = REALM_APP, .app = ID(1));
    EXPECT_WITH(job, ALL, PMIX_NUM_NODES, "u:2", .realm = REALM_APP, .app = ID(1));
    EXPECT_WITH(job, ALL, PMIX_NUM_NODES, MISSING, .realm = REALM_APP, .app = ID(2));
    EXPECT_WITH(job, 5, PMIX_NODE_LIST, "s:b.lan,c.lan", .realm = REALM_APP);
    EXPECT_WITH(job, 5, PMIX_PROC_MAP, "s:raw:3;4-5", .realm = REALM_APP);
    EXPECT_WITH(job, ALL, PMIX_LOCAL_SIZE, "u:1", .realm = REALM_APP, .app = ID(0));
    EXPECT_WITH(job, ALL, PMIX_LOCAL_PEERS, "s:3", .realm = REALM_APP, .app = ID(1));
    EXPECT(job, ALL, PMIX_LOCAL_SIZE, "u:2");
    segment_unref(job);
}

Test(store_job, an_application_may_have_no_ranks)
{
    struct segment *job = JOB("app.arr{ app.size=u:2 aldr=r:0 } app.arr{ app.size=u:0 aldr=r:0 } "
                              "app.arr{ app.size=u:1 aldr=r:2 }");

    EXPECT(job, 1, PMIX_APPNUM, "u:0");
    EXPECT(job, 2, PMIX_APPNUM, "u:2");
    segment_unref(job);
}

Test(store_job, nodes)
{
    struct segment *job = JOB(nested, "bee", 2);

    cr_assert_eq(job_this_node(job), 1);
    cr_assert_eq(job_node_count(job), 3);
    cr_assert_eq(job_node_named(job, "c"), 2);
    cr_assert_eq(job_node_named(job, "10.0.0.2"), 1);
    cr_assert_eq(job_node_named(job, "10"), JOB_NONE);
    cr_assert_eq(job_node_named(job, "c.wan"), JOB_NONE);
    cr_assert_eq(job_node_named(job, "spare"), JOB_NONE);
    EXPECT(job, ALL, PMIX_HOSTNAME, "s:b.lan");
    EXPECT(job, ALL, PMIX_NODEID, "u:20");
    EXPECT(job, ALL, PMIX_NODE_SIZE, "u:7");
    EXPECT(job, 0, PMIX_NODE_SIZE, "u:2");
    EXPECT(job, ALL, PMIX_AVAIL_PHYS_MEMORY, "u:64");
    EXPECT(job, 0, PMIX_AVAIL_PHYS_MEMORY, MISSING);
    EXPECT(job, 0, PMIX_LOCAL_PEERS, "s:2,3");
    EXPECT(job, ALL, PMIX_LOCAL_PROCS, "[job.2 job.3 ]");
    EXPECT(job, ALL, PMIX_LOCAL_CPUSETS, "[s:hwloc:0 s:hwloc:1 ]");
    EXPECT_WITH(job, 0, PMIX_LOCAL_PEERS, "s:0,1", .realm = REALM_NODE);
    EXPECT_WITH(job, 0, PMIX_LOCAL_CPUSETS, MISSING, .realm = REALM_NODE);
    EXPECT_WITH(job, ALL, PMIX_MAX_PROCS, "u:16", .realm = REALM_NODE);
    EXPECT_WITH(job, ALL, PMIX_LOCALLDR, "r:4", .hostname = "c");
    EXPECT_WITH(job, ALL, PMIX_AVAIL_PHYS_MEMORY, "u:32", .nodeid = ID(30));
    EXPECT_WITH(job, ALL, PMIX_NODEID, "u:30", .hostname = "spare.lan");
    EXPECT_WITH(job, ALL, PMIX_NODE_SIZE, MISSING, .hostname = "nowhere");
    EXPECT_WITH(job, ALL, PMIX_HOSTNAME, MISSING, .nodeid = ID(1));
    segment_unref(job);
}

Test(store_job, ranks)
{
    struct segment *job = JOB(nested, "b", 2);

    EXPECT(job, 3, PMIX_LOCALITY_STRING, "null");
    EXPECT(job, 2, PMIX_LOCALITY_STRING, "s:SK0");
    EXPECT(job, PMIX_RANK_UNDEF, PMIX_LOCALITY_STRING, "s:SK0");
    EXPECT(job, ALL, PMIX_LOCALITY_STRING, MISSING);
    EXPECT(job, 3, PMIX_NODE_RANK, "h:5");
    EXPECT(job, 5, PMIX_NODE_RANK, "h:1");
    EXPECT(job, 5, PMIX_RANK, "r:5");
    EXPECT(job, 5, PMIX_NSPACE, "s:job");
    EXPECT_WITH(job, 5, PMIX_PROCID, "job.2", .self = ID(2));
    EXPECT(job, 2, NULL,
           "[pmix.rank=r:2 pmix.nspace=s:job pmix.lrank=h:0 pmix.nrank=h:4 pmix.appnum=u:0 "
           "pmix.apprank=r:2 pmix.grank=r:42 pmix.hname=s:b.lan pmix.nodeid=u:20 "
           "pmix.cpuset=s:hwloc:0 pmix.locstr=s:SK0 ]");
    cr_assert(strstr(answer(job, query_of(ALL, NULL)), " pmix.job.size=u:6 "));
    cr_assert(strstr(answer(job, query_of(ALL, NULL)), " pmix.clid=s:home "));
    segment_unref(job);
}

Test(store_job, the_last_word_on_a_rank_wins)
{
    struct segment *job = JOB("pdata{ rank=r:0 k=u:10 } pdata{ rank=r:1 k=u:8 } "
                              "pdata{ rank=r:2 k=u:6 } pdata{ k=s:new rank=u:1 }");

    EXPECT(job, 0, "pmix.k", "u:10");
    EXPECT(job, 1, "pmix.k", "s:new");
    EXPECT(job, 2, "pmix.k", "u:6");
    segment_unref(job);
}

Test(store_job, a_host_that_says_little)
{
    struct segment *job = JOB("", "here", 1);

    cr_assert_eq(job_size(job), 0);
    EXPECT(job, ALL, PMIX_JOB_SIZE, MISSING);
    EXPECT(job, ALL, PMIX_LOCAL_SIZE, "u:1");
    EXPECT(job, 3, PMIX_HOSTNAME, MISSING);
    EXPECT(job, 3, NULL, MISSING);
    EXPECT_WITH(job, 3, PMIX_HOSTNAME, "s:here", .self = ID(3));
    segment_unref(job);

    job = JOB("job.size=u:3", "here", 3);
    EXPECT(job, ALL, PMIX_LOCAL_PEERS, "s:0,1,2");
    EXPECT(job, ALL, PMIX_NODE_LIST, "s:here");
    EXPECT(job, ALL, PMIX_UNIV_SIZE, "u:3");
    EXPECT(job, 2, PMIX_LOCAL_RANK, "h:2");
    segment_unref(job);

    job = JOB("job.size=u:6", "here", 3);
    EXPECT(job, ALL, PMIX_LOCAL_SIZE, "u:3");
    EXPECT(job, ALL, PMIX_NUM_NODES, MISSING);
    EXPECT(job, 2, PMIX_LOCAL_RANK, MISSING);
    segment_unref(job);

    job = JOB("lpeers=s:0,1", "here", 2);
    EXPECT(job, ALL, PMIX_JOB_SIZE, "u:2");
    segment_unref(job);

    job = JOB("lpeers=s:3,2", "here", 2);
    EXPECT(job, ALL, PMIX_JOB_SIZE, MISSING);
    EXPECT(job, 3, PMIX_LOCAL_RANK, "h:1");
    EXPECT(job, 0, PMIX_HOSTNAME, MISSING);
    segment_unref(job);
}

Test(store_job, either_key_gives_the_topology)
{
    pmix_info_t info = {PMIX_LOCAL_TOPO,
                        .value = {PMIX_STRING, .data.string = "<topology version=\"2.0\">"}};
    struct buf bytes = {0};

    cr_assert_eq(job_build(&(struct job_source){"job", "here", .infos = {&info, 1}}, &bytes), 0);
    struct segment *job = segment_seal(&bytes);
    EXPECT(job, ALL, PMIX_HWLOC_XML_V2, "s:<topology version=\"2.0\">");
    segment_unref(job);

    job = JOB("ltopo=s:<topology>");
    EXPECT(job, ALL, PMIX_HWLOC_XML_V2, MISSING);
    segment_unref(job);

    job = JOB("hwlocxml2=s:<xml>");
    EXPECT(job, ALL, PMIX_LOCAL_TOPO, "s:<xml>");
    segment_unref(job);
}

Test(store_job, the_job_overrides_what_is_shared)
{
    struct segment *job = JOB("nmap=s:a,b pmap=s:0;1 pmem=u:1 rm.name=s:own", "a", 1,
                              "rm.name=s:shared rm.version=s:2 node.arr{ hname=s:a pmem=u:2 } "
                              "node.arr{ hname=s:b pmem=u:3 }");

    EXPECT(job, ALL, PMIX_RM_NAME, "s:own");
    EXPECT_WITH(job, ALL, PMIX_RM_VERSION, "s:2", .realm = REALM_SESSION);
    EXPECT(job, 0, PMIX_AVAIL_PHYS_MEMORY, "u:1");
    EXPECT(job, 1, PMIX_AVAIL_PHYS_MEMORY, "u:3");
    segment_unref(job);
}

Test(store_job, a_second_registration_adds_to_the_first)
{
    struct segment *first = JOB(nested, "b", 2, "rm.name=s:old");
    struct segment *job = JOB("wdir=s:/new pdata{ rank=r:2 locstr=s:SK1 }", "b", 2, NULL, first);

    segment_unref(first);
    EXPECT(job, 0, PMIX_WDIR, "s:/new");
    EXPECT(job, 2, PMIX_LOCALITY_STRING, "s:SK1");
    EXPECT(job, 3, PMIX_CPUSET, "s:hwloc:1");
    EXPECT(job, ALL, PMIX_RM_NAME, MISSING);
    EXPECT(job, ALL, PMIX_CLUSTER_ID, "s:home");
    EXPECT(job, 4, PMIX_APP_RANK, "r:1");
    EXPECT_WITH(job, ALL, PMIX_NODEID, "u:20", .hostname = "bee");

    struct segment *moved = JOB("nmap=s:b.lan,d pmap=s:0-4;5-7 job.size=u:8", "b", 5, NULL, job);
    EXPECT(moved, ALL, PMIX_NODE_LIST, "s:b.lan,d");
    EXPECT(moved, ALL, PMIX_LOCAL_PEERS, "s:0,1,2,3,4");
    EXPECT(moved, ALL, PMIX_AVAIL_PHYS_MEMORY, "u:64");
    segment_unref(moved);
    segment_unref(job);
}

Test(store_job, this_node_stays_where_its_peers_said)
{
    struct segment *first = JOB("nmap=s:a,b pmap=s:0;1 lpeers=s:1", "a", 1);
    struct segment *job = JOB("wdir=s:/", "a", 1, NULL, first);

    cr_assert_eq(job_this_node(job), 1);
    segment_unref(first);
    segment_unref(job);
}

/* As OpenPMIx gives it under a Flux that has two brokers on the machine "vm". */
Test(store_job, an_unlisted_name_with_a_listed_nodes_peers_is_that_node)
{
    struct segment *job = JOB("nlist=s:vm0,vm1 node.arr{ hname=s:vm lpeers=s:2 } "
                              "node.arr{ hname=s:vm0 nodeid=u:0 lpeers=s:0,1 } "
                              "node.arr{ hname=s:vm1 nodeid=u:1 lpeers=s:2 }",
                              "vm");

    cr_assert_eq(job_node_count(job), 2);
    cr_assert_eq(job_this_node(job), 1);
    EXPECT(job, 2, PMIX_NODEID, "u:1");
    EXPECT(job, 2, PMIX_HOSTNAME, "s:vm1");
    segment_unref(job);
}

Test(store_job, a_job_from_another_node_is_not_here)
{
    struct segment *theirs = JOB(nested, "b", 2);
    struct segment *job = JOB("", "elsewhere", 0, NULL, theirs, true);

    cr_assert_eq(job_this_node(job), JOB_NONE);
    cr_assert_eq(job_node_named(job, "elsewhere"), JOB_NONE);
    EXPECT(job, ALL, PMIX_LOCAL_PEERS, MISSING);
    EXPECT(job, 3, PMIX_HOSTNAME, "s:b.lan");
    EXPECT(job, 3, PMIX_CPUSET, "s:hwloc:1");
    segment_unref(theirs);
    segment_unref(job);
}

Test(store_job, a_job_that_grows_is_as_large_as_its_new_map)
{
    struct segment *first = JOB("nmap=s:a pmap=s:0-1", "a", 2);
    struct segment *job = JOB("nmap=s:a,b pmap=s:0-1;2", "a", 2, NULL, first);

    EXPECT(job, ALL, PMIX_JOB_SIZE, "u:3");
    EXPECT(job, ALL, PMIX_APP_SIZE, "u:3");
    segment_unref(first);
    segment_unref(job);
}

/* The folded ones are what OpenPMIx 4.2 makes of each list. */
Test(store_job, notations_of_nodes)
{
    static const char *const cases[][2] = {
        {"nmap=s:pmix[n[3:1-2,5],m[1:7],login]", "s:n001,n002,n005,m7,login"},
        {"nmap=x:pmix[a[1:1-2,4]b]", "s:a1b,a2b,a4b"},
        {"nmap=s:pmix[n[1:3,1-2],[1:1-2],n[2:8-10]]", "s:n3,n1,n2,1,2,n08,n09,n10"},
        {"nmap=s:raw:pmix[x],raw:y", "s:pmix[x],raw:y"},
        {"nmap.raw=s:b,a", "s:b,a"},
        {"nlist=s:same,same", "s:same,same"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct segment *job = JOB(cases[i][0]);

        EXPECT(job, ALL, PMIX_NODE_MAP_RAW, cases[i][1]);
        segment_unref(job);
    }

    pmix_info_t standard = {PMIX_NODE_MAP, .value = {PMIX_REGEX, .data.bo = {"raw:\0a,b", 9}}};
    struct buf bytes = {0};
    cr_assert_eq(job_build(&(struct job_source){"job", "a", .infos = {&standard, 1}}, &bytes), 0);
    struct segment *job = segment_seal(&bytes);
    EXPECT(job, ALL, PMIX_NODE_LIST, "s:a,b");
    segment_unref(job);
}

Test(store_job, bad_input_is_refused, .init = cr_redirect_stderr)
{
    static const struct {
        const char *text;
        pmix_status_t status;
    } cases[] = {
        {"pmap=s:0-4000000000", PMIX_ERR_OUT_OF_RESOURCE},
        {"pmap=s:16777216", PMIX_ERR_OUT_OF_RESOURCE},
        {"lpeers=s:99999999999999999999999", PMIX_ERR_OUT_OF_RESOURCE},
        {"job.size=u:16777217", PMIX_ERR_OUT_OF_RESOURCE},
        {"pdata{ rank=r:16777216 }", PMIX_ERR_OUT_OF_RESOURCE},
        {"app.arr{ app.size=u:4000000000 }", PMIX_ERR_OUT_OF_RESOURCE},
        {"nmap=s:pmix[n[1:0-4000000000]]", PMIX_ERR_OUT_OF_RESOURCE},
        {"nmap=s:blob:x", PMIX_ERR_NOT_SUPPORTED},
        {"nmap=s:a,,b", PMIX_ERR_BAD_PARAM},
        {"nmap=s:pmix[n[1:1-3]", PMIX_ERR_BAD_PARAM},
        {"nmap=u:1", PMIX_ERR_BAD_PARAM},
        {"nmap=s:a pmap=s:0;1", PMIX_ERR_BAD_PARAM},
        {"pmap=s:0-2;2-3", PMIX_ERR_BAD_PARAM},
        {"pmap=s:3-1", PMIX_ERR_BAD_PARAM},
        {"pmap=s:0,x", PMIX_ERR_BAD_PARAM},
        {"lpeers=s:0;1", PMIX_ERR_BAD_PARAM},
        {"job.size=s:4", PMIX_ERR_BAD_PARAM},
        {"pdata{ lrank=h:0 }", PMIX_ERR_BAD_PARAM},
        {"node.arr{ pmem=u:1 }", PMIX_ERR_BAD_PARAM},
        {"node.arr{ nodeid=i:-2 }", PMIX_ERR_BAD_PARAM},
        {"app.arr=u:1", PMIX_ERR_BAD_PARAM},
    };
    struct buf deep = {0};
    struct segment *job;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(try_job((struct registration){.text = cases[i].text}, &job), cases[i].status,
                     "%s", cases[i].text);
    }
    for (int i = 0; i <= LIMIT_NESTING; i++)
        buf_printf(&deep, "job.arr{ ");
    cr_assert_eq(try_job((struct registration){.text = deep.bytes}, &job),
                 PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&deep);
}

Test(store_job, a_refusal_says_why, .init = cr_redirect_stderr)
{
    struct segment *job;

    try_job((struct registration){.text = "pmap=s:0;0"}, &job);
    cr_assert_stderr_eq_str("uvpmix: cannot register job: pmix.pmap names a rank twice\n");
}

Test(store_job, the_largest_job_is_small)
{
    struct segment *job = JOB("nmap=s:a,b pmap=s:0-8388607;8388608-16777215", "a");

    cr_assert_eq(job_size(job), LIMIT_RANKS);
    cr_assert_lt(job->size, 2048);
    EXPECT(job, LIMIT_RANKS - 1, PMIX_HOSTNAME, "s:b");
    EXPECT(job, 65535, PMIX_LOCAL_RANK, "h:65535");
    EXPECT(job, 65536, PMIX_LOCAL_RANK, MISSING);
    segment_unref(job);
}

static void build_without_memory(const char *text, const struct segment *previous)
{
    pmix_value_t infos = infos_of_text(text);
    struct job_source source = {"job", "b", 2, value_infos(&infos), .previous = previous};

    for (long n = 1;; n++) {
        struct buf bytes = {0};

        fail_allocation(n);
        pmix_status_t status = job_build(&source, &bytes);
        bool failed = allocation_failed();
        cr_assert_eq(status, failed ? PMIX_ERR_NOMEM : PMIX_SUCCESS, "allocation %ld", n);
        cr_assert_eq(bytes.size == 0, failed);
        buf_free(&bytes);
        if (!failed)
            break;
    }
    PMIx_Value_destruct(&infos);
}

Test(store_job, building_without_memory)
{
    struct segment *previous = JOB(nested, "b", 2);

    build_without_memory(slurm, NULL);
    build_without_memory(nested, NULL);
    build_without_memory("pdata{ rank=r:1 hname=s:b nodeid=u:0 } pdata{ rank=r:0 nodeid=u:1 }",
                         NULL);
    build_without_memory("nmap=s:pmix[n[1:1-3]] lpeers=s:0", NULL);
    build_without_memory("pmap=s:0;1", NULL);
    build_without_memory("wdir=s:/new", previous);
    segment_unref(previous);
}

Test(store_job, getting_without_memory)
{
    static const char *const keys[] = {
        PMIX_HOSTNAME,  PMIX_LOCAL_PEERS, PMIX_LOCAL_PROCS, PMIX_LOCAL_CPUSETS,
        PMIX_NODE_MAP,  PMIX_PROC_MAP,    PMIX_ANL_MAP,     PMIX_PROCID,
        PMIX_PSET_NAME, PMIX_PSET_NAMES,  PMIX_CPUSET,      NULL,
    };
    struct segment *job = JOB(nested, "b", 2);

    for (size_t i = 0; i < 2 * COUNT_OF(keys); i++) {
        struct job_query query = query_of(2 + i % 2, keys[i / 2]);

        for (long n = 1;; n++) {
            pmix_value_t value;

            fail_allocation(n);
            pmix_status_t status = job_get(job, &query, &value);
            bool failed = allocation_failed();
            cr_assert_eq(status, failed ? PMIX_ERR_NOMEM : PMIX_SUCCESS, "%s", query.key);
            if (!failed) {
                PMIx_Value_destruct(&value);
                break;
            }
        }
    }
    segment_unref(job);
}

Test(store_job, generated_maps)
{
    static const char *const cases[][2] = {
        {"0,1,2,3;4,5", "raw:0-3;4-5"},
        {"1-4;2-5;8,10,11,12;6,7,9", "raw:1-4;2-5;8,10-12;6-7,9"},
        {"3,2,0-1,2;;7", "raw:3,2,0-2;;7"},
        {"", "raw:"},
    };
    char *map = NULL;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(PMIx_generate_ppn(cases[i][0], &map), PMIX_SUCCESS);
        cr_assert_str_eq(map, cases[i][1]);
        free(map);
    }
    cr_assert_eq(PMIx_generate_regex("r1n02,r1n01,x-3", &map), PMIX_SUCCESS);
    cr_assert_str_eq(map, "raw:r1n02,r1n01,x-3");
    free(map);
    cr_assert_eq(PMIx_generate_ppn("0,a", &map), PMIX_ERR_BAD_PARAM);
    cr_assert_null(map);
    cr_assert_eq(PMIx_generate_ppn("0-4000000000", &map), PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_eq(PMIx_generate_ppn(NULL, &map), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_generate_regex("a", NULL), PMIX_ERR_BAD_PARAM);
}
