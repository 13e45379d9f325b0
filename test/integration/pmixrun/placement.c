/* Where pmixrun puts ranks. Most tests only plan, on a made-up machine of two packages, each with
 * two level 2 caches of two cores of two threads. So core N has the CPUs 2N and 2N+1. */
#include "one_line.h"
#include "support/scenario.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PLAN "HWLOC_SYNTHETIC='pack:2 numa:1 l3:1 l2:2 l1:2 core:1 pu:2' pmixrun --do-not-launch"

static void check_cpus(const char *options, const char *expected)
{
    const char *cpus =
        RUN_OK("set -o pipefail; " PLAN " %s true | awk 'NR > 1 { print $4 }' | xargs", options)
            ->out;

    CHECK_STR(cpus, textf("%s\n", expected));
}

static void check_all(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_cpus(cases[i][0], cases[i][1]);
}

Test(placement, maps_ranks_and_binds)
{
    static const char *const cases[][2] = {
        {"-n 2", "any any"},
        {"-n 2 --map-by node", "any any"},
        {"-n 3 --bind-to core", "0-1 2-3 4-5"},
        {"-n 3 --bind-to HWT", "0 1 2"},
        {"-n 3 --bind-to l2", "0-3 4-7 8-11"},
        {"-n 3 --bind-to numa:if-supported", "0-7 8-15 0-7"},
        {"-n 3 --map-by package", "0-7 8-15 0-7"},
        {"-n 3 --map-by package --bind-to none", "any any any"},
        {"-n 3 --map-by core --bind-to l2cache", "0-3 0-3 4-7"},
        {"-n 4 --map-by package --bind-to core", "0-1 8-9 2-3 10-11"},
        {"-n 4 --map-by package --bind-to core --rank-by fill", "0-1 2-3 8-9 10-11"},
        {"-n 4 --map-by l2cache --bind-to core --rank-by package", "0-1 8-9 4-5 12-13"},
        {"--map-by ppr:2:package:PE=2", "0-3 4-7 8-11 12-15"},
        {"--map-by ppr:2:package,PE=2 --rank-by span", "0-3 8-11 4-7 12-15"},
        {"--map-by core:PE=4", "0-7 8-15"},
        {"-n 3 --map-by slot:PE=3", "0-5 6-11 0-1,12-15"},
        {"-n 2 --map-by slot:PE=3:hwtcpus", "0-2 3-5"},
        {"-n 3 --cpus-per-rank 2 --bind-to package", "0-7 0-7 8-15"},
        {"-n 2 -bind-to core:3", "0-5 6-11"},
        {"-n 3 -bind-to user:0+2,5-6", "0,2 5-6 any"},
        {"-n 2 --bind-to core true : -n 1 --bind-to core", "0-1 2-3 4-5"},
        {"-n 9 --map-by core", "any any any any any any any any any"},
    };

    check_all(cases, COUNT(cases));
    check_one_line(RUN(PLAN " --map-by package:PE=5 true"), 1, "5 cores: there are 4 in a package");
}

Test(placement, keeps_to_a_list_of_cpus)
{
    static const char *const cases[][2] = {
        {"--cpu-set 2,5", "4-5,10-11 4-5,10-11"},
        {"--cpu-set 2,5 --bind-to core", "4-5 10-11"},
        {"--cpu-list 5,2-3 --bind-to cpu-list:ordered", "10-11 4-5 6-7"},
        {"--map-by pe-list=5,2:ordered:hwtcpus", "5 2"},
        /* A package that is full is passed over. */
        {"--cpu-set 0-2,4 --map-by package --bind-to core", "0-1 8-9 2-3 4-5"},
    };

    check_all(cases, COUNT(cases));
    check_one_line(RUN(PLAN " --cpu-set 8 true"), 1, "there is no CPU 8, only 0-7");
    check_one_line(RUN(PLAN " --bind-to cpu-list:ordered true"), 1, "needs --cpu-list");
}

Test(placement, keeps_apart_ranks_that_bind_their_threads)
{
    static const char *const cases[][2] = {
        {"-n 2 -x OMP_PROC_BIND=true", "0-7 8-15"},
        {"-n 3 -x OMP_PLACES=cores", "0-3 4-9 10-15"},
        {"-n 4 -x KMP_AFFINITY=granularity=fine,compact", "0-3 4-7 8-11 12-15"},
        {"-n 4 -x OMP_PROC_BIND=close --map-by package", "0-3 8-11 4-7 12-15"},
        {"-n 3 -x OMP_PROC_BIND=close --cpu-set 0-1", "0 1 2-3"},
        {"-n 1 -x OMP_PROC_BIND=true", "any"},
        {"-n 2 -x OMP_PROC_BIND=false", "any any"},
        {"-n 2 -x OMP_PROC_BIND=true -x OMP_PLACES={0},{1}", "any any"},
        {"-n 2 -x OMP_PROC_BIND=true --bind-to none", "any any"},
    };

    check_all(cases, COUNT(cases));
}

Test(placement, obeys_parameters_and_intels_pinning)
{
    static const char *const cases[][2] = {
        {"-n 2 --mca hwloc_base_binding_policy core", "0-1 2-3"},
        {"-n 2 --mca hwloc_base_binding_policy core --bind-to numa", "0-7 8-15"},
        {"--prtemca rmaps_default_mapping_policy ppr:1:package", "0-7 8-15"},
        {"-n 2 -genv I_MPI_PIN_DOMAIN socket", "0-7 8-15"},
        {"-n 2 -genv I_MPI_PIN_DOMAIN omp:compact -genv OMP_NUM_THREADS 4", "0-3 4-7"},
        {"-n 2 -genv I_MPI_PIN_DOMAIN omp", "any any"},
        {"-n 2 -genv I_MPI_PIN_DOMAIN 2 -genv I_MPI_PIN_ORDER scatter", "0-1 8-9"},
        {"-n 4 -genv I_MPI_PIN_DOMAIN auto", "0-3 4-7 8-11 12-15"},
        {"-n 2 -genv I_MPI_PIN_DOMAIN [55,aa]", "0,2,4,6 1,3,5,7"},
        {"-n 4 -genv I_MPI_PIN_PROCESSOR_LIST 7,2-3", "7 2 3 7"},
        {"-n 2 -genv I_MPI_PIN_PROCESSOR_LIST allcores", "0-1 2-3"},
        {"-n 2 -genv I_MPI_PIN_DOMAIN core -genv I_MPI_PIN off", "any any"},
        {"-n 2 -binding 'pin=on;domain=socket'", "0-7 8-15"},
    };

    check_all(cases, COUNT(cases));
    check_one_line(RUN("I_MPI_PIN_DOMAIN=4:scatter pmixrun true"), 2, "use --map-by and --bind-to");
}

Test(rank_file, as_people_type_it)
{
    static const char *const files[] = {
        "rank 0=localhost slot=1:0-2\nrank 1=localhost slot=0:0,1\nrank 2=localhost slot=3\n",
        "\xef\xbb\xbfRANK 2 = LOCALHOST  Slot = 3\r\n\r\n# note\r\n\trank 1=+n0 slot=0:0, 1 # x\r\n"
        "rank 0=127.0.0.1,slots=1:0;1:1-2;",
    };

    test_folder();
    for (size_t i = 0; i < COUNT(files); i++) {
        write_text("ranks", files[i]);
        check_cpus("--rankfile ranks", "8-13 0-3 6-7");
    }
    check_cpus("-n 1 --map-by rankfile:file=ranks", "8-13");
    write_text("ranks", "rank 0=localhost slot=1:*\nrank 1=localhost slot=*:0\n");
    check_cpus("-rf ranks", "8-15 0-1,8-9");
}

Test(rank_file, mistakes_get_one_line)
{
    static const struct {
        const char *file;
        int status;
        const char *message;
    } cases[] = {
        {"", 2, "lists no rank"},
        {"My ranks\n", 2, "ranks, line 1: expected 'rank N=HOST slot=CPUS', not 'My ranks'"},
        {"rank x=localhost slot=0\n", 2, "'x' is not the number of a rank"},
        {"rank 0=localhost\n", 2, "expected 'rank 0=HOST slot=CPUS'"},
        {"rank 0=localhost slot=0\n\nrank 0=localhost slot=1\n", 2,
         "line 3: rank 0 is listed twice"},
        {"rank 1=localhost slot=0\n", 1, "no line for rank 0"},
        {"rank 0=localhost slot=2:0\n", 1, "there is no package 2, only 0-1"},
        {"rank 0=localhost slot=0:4\n", 1, "there is no CPU 4, only 0-3"},
        {"rank 0=localhost slot=a\n", 1, "'a' is not a list of CPUs"},
        {"rank 0=localhost slot=0\nrank 1=+n1 slot=0\n", 1, "puts rank 1 on +n1"},
    };

    test_folder();
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text("ranks", cases[i].file);
        check_one_line(RUN(PLAN " -rf ranks true"), cases[i].status, cases[i].message);
    }
}

Test(display, shows_slots_and_places)
{
    const char *out = RUN_OK(PLAN " --display alloc,map -npersocket 1 true | tr -s ' '")->out;

    CHECK_CONTAINS(out,
                   " 8\nRANK PACKAGES CORES CPUS PROGRAM\n0 0 0-3 0-7 true\n1 1 4-7 8-15 true\n");
    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 --display-map echo ran")->out, " echo\nran\n");
}

/* Each rank's CPUs in rank order, on a made-up machine of two packages with one core each. */
static const char *bindings(const char *prefix, const char *options)
{
    cpu_set_t allowed;

    CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed))
        cr_skip_test("needs CPUs 0 and 1");
    return RUN_OK("HWLOC_THISSYSTEM=1 %s pmixrun %s sh -c 'echo $PMIXRUN_RANK $(grep "
                  "Cpus_allowed_list /proc/self/status)' | sort | cut -d' ' -f3 | xargs",
                  prefix, options)
        ->out;
}

Test(binding, levels)
{
    const char *split = "HWLOC_SYNTHETIC='pack:2 numa:1 core:1 pu:1' taskset -c 0,1";
    const char *shared = "HWLOC_SYNTHETIC='pack:1 numa:1 core:2 pu:1' taskset -c 0,1";
    const char *threads = "HWLOC_SYNTHETIC='pack:1 core:1 pu:2' taskset -c 0,1";

    CHECK_STR(bindings(split, ""), "0-1 0-1\n");
    CHECK_STR(bindings(split, "-n 2 --bind-to none"), "0-1 0-1\n");
    CHECK_STR(bindings(split, "-n 3 --bind-to core"), "0 1 0\n");
    CHECK_STR(bindings(split, "-n 3 --bind-to package"), "0 1 0\n");
    CHECK_STR(bindings(split, "-n 2 --bind-to numa"), "0 1\n");
    CHECK_STR(bindings(split, "--cpus-per-rank 2"), "0-1\n");
    CHECK_STR(bindings(shared, "-n 2 --cpus-per-rank 1"), "0 1\n");
    CHECK_STR(bindings(shared, "-n 2 --bind-to socket --cpus-per-rank 1"), "0-1 0-1\n");
    CHECK_STR(bindings(threads, "--bind-to core"), "0-1\n");
    CHECK_STR(bindings(threads, "--bind-to hwthread"), "0 1\n");
}

Test(binding, stays_within_pmixruns_own_cpus)
{
    CHECK_STR(bindings("taskset -c 1", "-n 2 --bind-to core"), "1 1\n");
    CHECK_STR(bindings("taskset -c 1", "--bind-to package"), "1\n");
}

RANK_SCENARIO(knows_its_cpus)
{
    CHECK_CONTAINS(get_string(&me, PMIX_CPUSET), "hwloc:");
    CHECK_CONTAINS(get_string(peer(1 - me.rank), PMIX_LOCALITY_STRING), "CR");
}

Test(binding, is_reported_and_told_to_the_ranks)
{
    struct command *run = RUN_OK("pmixrun -n 2 --bind-to core --report-bindings %s",
                                 scenario_command(knows_its_cpus));

    CHECK_EQ(occurrences(run->err, ") is bound to CPUs "), 2);
    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 --report-bindings true")->err, ") is not bound\n");
}

Test(binding, discovers_the_topology_once)
{
    const char *discovery = "Final list of enabled discovery components";
    const char *bound = RUN_OK("HWLOC_COMPONENTS_VERBOSE=1 pmixrun -n 2 --bind-to core true")->err;
    const char *unbound = RUN_OK("HWLOC_COMPONENTS_VERBOSE=1 pmixrun -n 2 true")->err;

    CHECK_EQ(occurrences(bound, discovery), 1);
    CHECK_EQ(occurrences(unbound, discovery), 0);
}
