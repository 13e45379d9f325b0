/* Command lines as people's scripts have them, each run under pmixrun and under the launcher that
 * it was written for. Both must start the same ranks, on the same CPUs, with the same variables and
 * output. The machine is made up: two packages of four cores with two threads each. */
#include "support/peers.h"

#include <stdlib.h>

static const char app[] =
    "#!/bin/sh\n"
    "cpus=BBBBBBBBBBBBBBBB\n"
    "[ -z \"$SHOW_CPUS\" ] || [ ! -f $BINDINGS/$$ ] || read cpus <$BINDINGS/$$\n"
    "echo rank ${OMPI_COMM_WORLD_RANK-$PMI_RANK} of "
    "${OMPI_COMM_WORLD_SIZE-$PMI_SIZE} on $cpus in $(pwd -P) with \"$@\" "
    "A=$A B=$B threads=$OMP_NUM_THREADS btl=$OMPI_MCA_btl\n";

static void prepare(enum mpi mpi)
{
    use_mpi(mpi);
    unsetenv("OMPI_MCA_btl");
    plain_program("made_up_cpus", "-shared -fPIC");
    setenv("HWLOC_SYNTHETIC", "pack:2 numa:1 l3:1 l2:2 l1:2 core:1 pu:2", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    write_text("app", app);
    write_text("hostfile", "# this machine\nlocalhost slots=3\n");
    write_text("bare", "localhost\n");
    write_text("twice", "localhost\nlocalhost\n");
    write_text("machines", "localhost:3\n");
    write_text("rankfile", "rank 0=localhost slot=1:0-2\nrank 1=localhost slot=0:0-1\n"
                           "rank 2=localhost slot=2-3\n");
    write_text("appfile", "-np 1 ./app ocean\n-np 2 ./app air\n");
    write_text("params.conf",
               "rmaps_base_mapping_policy = socket\nhwloc_base_binding_policy = core\n");
    write_text("tuning", "-x A=tuned -x B=too\n");
    RUN_OK("mkdir bin sub; chmod +x app; cp app bin/onpath; cp app sub/");
}

/* The lines that the ranks printed, and those of the files that they left, in order. Open MPI 4 has
 * no space after a tag. */
static const char *result_of(const char *launcher, const char *line, bool show_cpus)
{
    return RUN_OK("set -o pipefail; rm -rf bound out*; mkdir bound; export BINDINGS=$PWD/bound "
                  "SHOW_CPUS=%s; "
                  "launch() { LD_PRELOAD=$PWD/made_up_cpus %s \"$@\"; }; "
                  "{ %s && find . -path './out*' -type f -size +0 -exec grep -H . {} +; } | "
                  "sed 's/>: */>:/' | sort",
                  show_cpus ? "1" : "", launcher, line)
        ->out;
}

/* Launchers differ in how they bind when nothing is said, so only some lines show their CPUs. */
static void compare(const char *launcher, const char *const *lines, bool show_cpus)
{
    for (; *lines; lines++) {
        const char *theirs = result_of(launcher, *lines, show_cpus);

        CHECK_CONTAINS(theirs, "rank 0 of ");
        CHECK_STR(result_of("pmixrun", *lines, show_cpus), theirs);
    }
}

static const char *const open_mpi_lines[] = {
    "launch --allow-run-as-root --oversubscribe -np 10 ./app",
    "launch ./app",
    "launch --use-hwthread-cpus ./app",
    "launch -np 2 -H localhost:4 ./app",
    "launch --host localhost,localhost,localhost ./app",
    "launch -H $(hostname):2 ./app",
    "launch --hostfile hostfile ./app",
    "launch -machinefile bare ./app",
    "launch -machinefile twice ./app",
    "launch -N 3 ./app",
    "launch --app appfile",
    "launch -np 1 ./app ocean : -np 2 --wdir $PWD/sub ./app air",
    "launch -c 2 --path $PWD/bin onpath",
    "B=kept launch -np 2 -x A=1 -x B -mca pml ob1 -mca btl ^openib ./app",
    "launch -np 2 --tag-output --merge-stderr-to-stdout ./app",
    "launch -np 2 --timeout 60 ./app",
    NULL,
};

static const char *const open_mpi_bindings[] = {
    "launch -np 4 --bind-to none --map-by slot -x NCCL_DEBUG=INFO -x PATH ./app",
    "launch -np 2 --bind-to core ./app",
    "launch -np 4 --map-by core --bind-to core --report-bindings ./app",
    "launch -np 4 --map-by hwthread ./app",
    "launch -np 2 --map-by socket ./app",
    "launch -np 4 --map-by socket --rank-by slot --bind-to core ./app",
    "launch --map-by ppr:1:socket:pe=3 --bind-to core ./app",
    "launch --map-by ppr:2:socket --bind-to socket ./app",
    "launch -np 4 --map-by ppr:2:numa:PE=2 -x OMP_NUM_THREADS=2 ./app",
    "launch -np 2 --map-by ppr:1:l3cache --bind-to l3cache ./app",
    "launch -np 4 --map-by l2cache --bind-to core ./app",
    "launch -np 4 --bind-to core:overload-allowed --map-by node:pe=2 ./app",
    "launch -np 2 --map-by slot:PE=3 --use-hwthread-cpus ./app",
    "launch -npersocket 2 ./app",
    "launch -np 3 --rankfile rankfile ./app",
    NULL,
};

Test(command_lines, of_open_mpi_4)
{
    static const char *const lines[] = {
        "launch -np 2 --output-filename out ./app",
        "OMPI_MCA_rmaps_base_oversubscribe=1 launch -q -np 9 --tune tuning ./app",
        "launch -np 2 --mca mca_base_env_list 'A=1;B=2' ./app",
        "launch -np 2 --mca orte_tag_output 1 ./app",
        NULL,
    };
    static const char *const bindings[] = {
        "launch -np 4 --map-by socket --bind-to core ./app",
        "launch -np 4 --map-by socket --rank-by core --bind-to core ./app",
        "launch --map-by ppr:2:socket --rank-by socket --bind-to core ./app",
        "launch -np 4 --map-by core --bind-to socket ./app",
        "launch -np 4 -bind-to none -map-by slot -mca btl ^openib ./app",
        "launch -np 4 --map-by socket:PE=2 ./app",
        "launch -np 2 --mca hwloc_base_binding_policy core ./app",
        "OMPI_MCA_rmaps_base_mapping_policy=socket launch -np 4 ./app",
        "OMPI_MCA_mca_base_param_files=$PWD/params.conf launch -np 4 ./app",
        NULL,
    };

    prepare(OPEN_MPI_4);
    compare("mpirun.openmpi", open_mpi_lines, false);
    compare("mpirun.openmpi", open_mpi_bindings, true);
    compare("mpirun.openmpi", lines, false);
    compare("mpirun.openmpi", bindings, true);
}

Test(command_lines, of_open_mpi_5)
{
    static const char *const lines[] = {
        "launch -n 10 --map-by :OVERSUBSCRIBE ./app",
        "launch -n 9 --prtemca rmaps_default_mapping_policy :oversubscribe ./app",
        "launch -n 2 --output tag ./app",
        "launch -n 2 --output rank ./app",
        "launch -n 1 -x A=all ./app : -n 1 -x B=own ./app",
        NULL,
    };
    static const char *const bindings[] = {
        "launch -n 4 --bind-to core ./app",
        "launch -n 4 --bindto l2cache ./app",
        "launch -n 4 --map-by package --rank-by fill --bind-to core ./app",
        "launch --map-by ppr:2:package --rank-by span --bind-to core ./app",
        "launch -n 4 --map-by :hwtcpus --bind-to hwthread ./app",
        "launch --map-by slot:PE=2 ./app",
        "launch -n 3 --map-by pe-list=5,2,3:ordered ./app",
        "launch --map-by rankfile:file=rankfile ./app",
        NULL,
    };

    prepare(OPEN_MPI_5);

    const char *mpirun = quoted(textf("%s/bin/mpirun", conda_prefix("ompi5")));

    compare(mpirun, open_mpi_lines, false);
    compare(mpirun, open_mpi_bindings, true);
    compare(mpirun, lines, false);
    compare(mpirun, bindings, true);
}

static const char *const hydra_lines[] = {
    "launch -launcher fork -rmk user -n 4 ./app",
    "launch -launcher fork -hosts one,two -ppn 2 -n 4 ./app",
    "launch -f machines ./app",
    "launch -f bare ./app",
    "launch -machinefile twice ./app",
    "launch -hosts localhost,localhost ./app",
    "launch -ppn 3 ./app",
    "launch -np 3 -ppn 2 -iface lo ./app",
    "HYDRA_HOST_FILE=machines launch ./app",
    "launch -configfile appfile",
    "launch -wdir $PWD/sub -usize 8 -n 2 ./app",
    "launch -genv A 1 -genv OMP_NUM_THREADS=2 -n 1 -env A 2 ./app : -n 2 -env B=3 ./app",
    "launch -l -n 2 ./app",
    "launch -prepend-pattern '%g.%r> ' -n 2 ./app",
    "launch -outfile-pattern out.%r -errfile-pattern outerr.%r -n 2 ./app",
    "launch -bind-to core -n 4 ./app",
    "launch -bind-to core:2 -n 4 ./app",
    "launch -bind-to socket -n 3 ./app",
    "launch -bind-to hwthread -map-by socket -np 4 -ppn 4 ./app",
    "launch -bind-to hwthread -map-by core -n 4 ./app",
    "launch -bind-to core -map-by core:2 -n 4 ./app",
    "launch -bind-to rr -n 3 ./app",
    "launch -bind-to user:0+2,5 -n 2 ./app",
    "HYDRA_BINDING=numa launch -n 2 ./app",
    NULL,
};

Test(command_lines, of_mpich_4)
{
    prepare(MPICH_4);
    compare("mpiexec.mpich", hydra_lines, true);
}

Test(command_lines, of_mpich_5)
{
    prepare(MPICH_5);
    compare(quoted(textf("%s/bin/mpiexec", conda_prefix("mpich5"))), hydra_lines, true);
}

/* The command that the refusal gives is run too. */
Test(command_lines, in_a_slurm_allocation)
{
    write_text("batch", "#!/bin/bash\n"
                        "echo default $(pmixrun hostname 2>warning)\n"
                        "echo kept $(pmixrun -n 3 --host localhost hostname)\n"
                        "pmixrun -n 6 -x 'A=a b' sh -c 'echo $A $(hostname)' 2>refusal\n"
                        "echo advised $(eval \"$(sed 's/.*use: //' refusal)\" | sort -u)\n"
                        "pmixrun -n 1 echo \"it's\" : -n 5 -wdir / pwd 2>several\n"
                        "echo several $(eval \"$(sed 's/.*use: //' several)\" | sort)\n"
                        "echo step $(srun -N1 -n1 -w n2 --mpi=none pmixrun -n 3 hostname)\n");

    struct command *run =
        SLURM_OK("sh -c 'salloc -N3 -n6 pmixrun hostname; "
                 "sbatch -Q --wait -N3 --ntasks-per-node=2 -o log batch'; cat log warning refusal");

    CHECK_CONTAINS(run->err, "this machine is not in Slurm's allocation, and pmixrun runs on one "
                             "machine; use: srun --mpi=pmix -n 6 hostname\n");
    CHECK_CONTAINS(run->out, "default n1 n1\nkept n1 n1 n1\nadvised a b n1 a b n2 a b n3\n"
                             "several / / / / / it's\nstep n2 n2 n2\n");
    CHECK_CONTAINS(run->out, "running the 2 of 6 tasks");
    CHECK_CONTAINS(run->out, "Slurm has granted 2 of these 6 ranks on this node");
}
