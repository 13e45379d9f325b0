/* Hosts and allocations: how many ranks they give, and which jobs belong elsewhere. The made-up
 * machine has four cores. Other hosts are addresses that are set aside for documentation, so that
 * no name is looked up. */
#include "one_line.h"
#include "support/scenario.h"

#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PLAN "HWLOC_SYNTHETIC='pack:2 core:2 pu:2' pmixrun --do-not-launch"
#define OTHER "192.0.2.77"
#define SLURM_JOB "SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n[08-09,11] SLURM_TASKS_PER_NODE='3(x2),2' "

static struct command *check_size(const char *variables, const char *options, int size)
{
    struct command *run = RUN_OK("%s " PLAN " %s true", variables, options);

    CHECK_EQ(occurrences(run->out, " true\n"), size);
    return run;
}

static void check_refused(const char *variables, const char *options, const char *message)
{
    check_one_line(RUN("%s " PLAN " %s true", variables, options), 1, message);
}

Test(hosts, that_name_this_machine_give_their_slots)
{
    static const struct {
        const char *options;
        int size;
    } cases[] = {
        {"", 4},
        {"--use-hwthread-cpus", 8},
        {"-H localhost", 1},
        {"-H localhost:*", 4},
        {"-H localhost:2,127.0.0.1,::1,me@LocalHost.", 5},
        {"-H $(hostname):3", 3},
        {"-H localhost:2 -n 9", 9},
        {"-H localhost:2," OTHER " -n 2", 2},
        {"-H localhost:2 true : -H localhost:3", 5},
        {"-N 3", 3},
        {"--mca rmaps_ppr_n_pernode 3", 3},
        {"--mca rmaps_ppr_n_pernode 3 --map-by ppr:1:package", 2},
        {"--cpu-list $'0,2\\r\\n'", 2},
        {"--ppr 3:package", 6},
        {"-hosts localhost,127.0.0.1 -ppn 3", 3},
        {"-ppn 2 -n 5", 5},
        {"-launcher fork -hosts a[1-3]", 3},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        check_size("", cases[i].options, cases[i].size);
    CHECK_STR(RUN_OK("pmixrun -H localhost:99 -n 1 printenv OMPI_UNIVERSE_SIZE")->out, "99\n");
}

Test(hosts, that_put_a_rank_elsewhere_are_refused)
{
    check_one_line(RUN("pmixrun -H localhost," OTHER " echo 'a b'"), 1,
                   "the hosts put ranks on " OTHER ", and pmixrun runs on one machine; use: "
                   "mpiexec -H localhost," OTHER " echo 'a b'\n");
    check_refused("", "-n 1 -H " OTHER ",localhost", OTHER);
    check_refused("", "-n 3 -H localhost:2," OTHER, OTHER);
    check_refused("", "-n 2 -H localhost:2," OTHER " --map-by node", OTHER);
    check_refused("", "-n 1 true : -n 1 -host " OTHER, OTHER);
    check_refused("", "-hosts localhost," OTHER " -ppn 2", "4 ranks at 2 a node");
    check_refused("", "-N 2 -n 4", "4 ranks at 2 a node");
    check_refused("", "-n 3 -H localhost:2 --nooversubscribe", "2 fit");
    check_refused("", "-n 5 --map-by :nooversubscribe", "4 fit");
}

Test(host_file, as_people_type_it)
{
    static const char *const files[] = {
        "localhost slots=3\n",
        "localhost:3",
        "localhost\nlocalhost\nlocalhost\n",
        "localhost max_slots=3\n",
        "\xef\xbb\xbf# mine\r\n\r\n  LOCALHOST\tSlots = 2 # two\r\n127.0.0.1 : 1\r\n",
        "localhost,slots=1;\rlocalhost 2 ifhn=lo\r",
    };

    test_folder();
    for (size_t i = 0; i < COUNT(files); i++) {
        write_text("hosts", files[i]);
        check_size("", "--hostfile hosts", 3);
    }
    check_size("HYDRA_HOST_FILE=hosts", "", 3);
    write_text("hosts", "localhost\n");
    check_size("", "--hostfile hosts", 4);
    check_size("", "-f hosts", 1);
    write_text("hosts", "localhost slots=1 max-slots=2\n");
    check_refused("", "--hostfile hosts -n 3", "max_slots is 2");
}

Test(host_file, mistakes_get_one_line)
{
    static const char *const cases[][2] = {
        {"# none\n", "hosts names no host"},
        {"\nlocalhost slots=two\n", "hosts, line 2: 'two' is not a number of slots"},
        {"localhost slots=\n", "number of slots is missing"},
        {"localhost:2 slots=3\n", "two counts"},
        {"localhost slotz=2\n", "unknown setting 'slotz'"},
        {"localhost binding=core\n", "use --bind-to"},
        {"4\n", "follows no host"},
        {"local$host\n", "not the name of a host"},
        {"n[3-1]\n", "must hold ranges"},
    };

    test_folder();
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text("hosts", cases[i][0]);
        check_one_line(RUN("pmixrun --hostfile hosts true"), 2, cases[i][1]);
    }
    check_one_line(RUN("pmixrun --hostfile /dev/zero true"), 2, "not plain text");
}

Test(allocation, of_slurm)
{
    const char *first = SLURM_JOB "SLURMD_NODENAME=n08";

    CHECK_CONTAINS(check_size(first, "", 3)->err, "running the 3 of 8 tasks");
    check_size(SLURM_JOB "SLURMD_NODENAME=n11", "", 2);
    CHECK_STR(check_size(first, "-n 3", 3)->err, "");
    check_size(first, "-n 8 -H localhost", 8);
    check_size(first, "-n 8 -launcher fork", 8);
    check_size(SLURM_JOB, "-rmk user", 4);
    check_refused(first, "-n 4", "use: srun --mpi=pmix -n 4 true\n");
    check_refused(first, "-N 1 --cpus-per-rank 2 -wdir / -x A=\\'",
                  "use: srun --mpi=pmix -n 3 --ntasks-per-node=1 --cpus-per-task=2 --chdir=/ "
                  "env 'A='\\''' true\n");
    check_refused(first, "-n 4 --path /opt/bin", "-n 4 env PATH=/opt/bin:\"$PATH\" true\n");
    check_refused(first, "-n 2 --map-by node", "--distribution=cyclic");
    check_refused(first, "--map-by ppr:1:package --bind-to core -l",
                  "-n 6 --ntasks-per-node=2 --cpu-bind=cores --label true\n");
    check_refused(first, "-n 2 a : -n 1 -wdir / b : -n 1",
                  "-n 4 sh -c 'if [ $SLURM_PROCID -lt 2 ]; then exec a; "
                  "elif [ $SLURM_PROCID -lt 3 ]; then cd / && exec b; else exec true; fi'\n");
    check_refused(first, "-H " OTHER ":2", "-n 2 --nodelist=" OTHER);
    check_refused(SLURM_JOB, "-n 1", "this machine is not in Slurm's allocation");
    check_refused(SLURM_JOB "SLURM_TASKS_PER_NODE=some", "", "cannot read Slurm's allocation");
}

Test(allocation, of_one_node_or_one_step_takes_any_count)
{
    const char *job = "SLURM_JOB_ID=7 SLURM_JOB_NODELIST=$(hostname) SLURM_TASKS_PER_NODE=3";
    const char *step = SLURM_JOB "SLURMD_NODENAME=n09 SLURM_STEP_ID=0 SLURM_STEP_NODELIST=n09 "
                                 "SLURM_STEP_TASKS_PER_NODE=1";

    CHECK_STR(check_size(job, "", 3)->err, "");
    check_size(job, "-n 9", 9);
    check_size(step, "-n 9", 9);
}

Test(allocation, of_other_managers)
{
    static const char *const cases[][2] = {
        {"PBS_NODEFILE=pbs", "PBS has granted 2 of these 5 ranks"},
        {"LSB_MCPU_HOSTS=\"n2 4 $(hostname) 2 \"", "LSF has granted 2 of these 5 ranks"},
        {"PE_HOSTFILE=sge", "use: mpiexec --do-not-launch -n 5 true\n"},
    };

    RUN_OK("{ hostname; echo n2; hostname; echo n2; } >pbs");
    RUN_OK("echo $(hostname).domain 2 all.q@here UNDEFINED >sge; echo n2 4 all.q@n2 0,1 >>sge");
    RUN_OK("printf ' \\n n3\\t1\\tall.q@n3\\n' >>sge");
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_size(cases[i][0], "", 2);
        check_refused(cases[i][0], "-n 5", cases[i][1]);
    }
}

Test(allocation, of_flux)
{
    const char *instance = SLURM_JOB "PATH=$PWD:$PATH FLUX_URI=local:///run/flux";

    test_folder();
    write_text("flux", "#!/bin/sh\n[ \"$*\" = 'getattr hostlist' ] && echo $(hostname),n[1-2]\n");
    RUN_OK("chmod +x flux");
    check_size(instance, "", 4);
    check_refused(instance, "-n 12",
                  "use: flux run -o pmi=simple,pmix --env=MPIR_CVAR_PMI_VERSION=1 -n 12 true\n");
    check_refused(instance, "-n 5 -N 2", " -n 5 --nodes=3 true\n");
    check_refused(instance, "-n 2 a : -n 9", " -n 11 sh -c 'if [ $FLUX_TASK_RANK -lt 2 ]");
    check_size("PATH=$PWD:$PATH FLUX_URI=local:///run/flux FLUX_JOB_ID=f2", "-n 12", 12);
}
