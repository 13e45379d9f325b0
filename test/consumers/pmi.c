/* MPICH 4, MPICH 5 and Slurm's libpmi2, unmodified, under pmixrun and under `srun --mpi=pmix`. */
#include "support/peers.h"

#include <stdlib.h>

#define SRUN "srun -N3 -n6 --mpi=pmix"

static const char *libpmi2_program(void)
{
    need_package("libpmi2", "echo '#include <slurm/pmi2.h>' | cc -E -");
    return plain_program("libpmi2", "-lpmi2");
}

static void all_to_all(enum mpi mpi)
{
    static const int sizes[] = {1, 2, 64};
    const char *program = mpi_program(mpi, "alltoall");

    patience *= 4; /* MPICH 4 spins while it waits, so 64 ranks crawl on a few cores */
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        struct command *run = RUN_OK("pmixrun -n %d %s", sizes[i], program);

        CHECK_CONTAINS(run->out, textf("sharing memory: %d\n", sizes[i]));
        CHECK_CONTAINS(run->out, textf("all-to-all of %d is right", sizes[i]));
        CHECK_OURS(run, 0, sizes[i]);
    }
}

Test(pmixrun, runs_an_all_to_all_of_mpich_4)
{
    all_to_all(MPICH_4);
}

Test(pmixrun, runs_an_all_to_all_of_mpich_5)
{
    all_to_all(MPICH_5);
}

static void names_and_abort(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "mpich");

    CHECK_STR(RUN_OK("pmixrun -n 3 %s names", program)->out, "names: tag#0$port#1=a;b$\n");
    CHECK_EQ(RUN("pmixrun -n 1 %s abort", program)->status, 7);

    struct command *run = RUN("pmixrun -n 3 %s abort", program);
    CHECK_EQ(run->status, 7);
    CHECK_CONTAINS(run->err, "aborted with status 7");
    CHECK_EQ(occurrences(run->err, "pmixrun: "), 1);
}

Test(pmixrun, serves_names_and_abort_to_mpich_4)
{
    names_and_abort(MPICH_4);
}

Test(pmixrun, serves_names_and_abort_to_mpich_5)
{
    names_and_abort(MPICH_5);
}

Test(pmixrun, serves_spawn_to_mpich_5)
{
    CHECK_STR(RUN_OK("pmixrun -n 2 $PWD/%s spawn", mpi_program(MPICH_5, "mpich"))->out,
              "spawn: children=2 appnums=0\nspawn: children=3 appnums=2\n");
}

Test(pmixrun, serves_sessions_and_then_another_program_to_mpich_5)
{
    CHECK_STR(
        RUN_OK("pmixrun -n 3 sh -c '$0 sessions && $0 names' %s", mpi_program(MPICH_5, "mpich"))
            ->out,
        "sessions: ranks=3\nnames: tag#0$port#1=a;b$\n");
}

Test(pmixrun, serves_every_command_to_libpmi2)
{
    const char *program = libpmi2_program();

    for (int ranks = 1; ranks <= 4; ranks += 3) {
        struct command *run =
            RUN_OK("pmixrun -n %d $PWD/%s keys ring attributes names spawn", ranks, program);

        CHECK_EQ(occurrences(run->out, textf(": ranks=%d\n", ranks)), 5);
        CHECK_CONTAINS(run->out, "child: ranks=3\n");
    }

    struct command *run = RUN("pmixrun -n 3 %s abort", program);
    CHECK_EQ(run->status, 1);
    CHECK_CONTAINS(run->err, "aborted with status 1: out of; patience\n");
}

/* As a container's runtime does, the wrapper closes what it has inherited. */
static const char *on_port(const char *program)
{
    write_text("closing", "for fd in /proc/$$/fd/*; do\n"
                          "    fd=${fd##*/}; ((fd < 3 || fd == 255)) || eval \"exec $fd>&-\"\n"
                          "done\n"
                          "exec \"$@\"\n");
    return textf("pmixrun -pmi-port -n 3 bash closing $PWD/%s", program);
}

Test(pmixrun, serves_mpich_4_on_a_port)
{
    const char *line = on_port(mpi_program(MPICH_4, "alltoall"));

    CHECK_CONTAINS(RUN_OK("%s", line)->out, "all-to-all of 3 is right");
    CHECK_EQ(RUN("%s abort", line)->status, 7);
}

Test(pmixrun, serves_mpich_5_and_its_children_on_a_port)
{
    const char *line = on_port(mpi_program(MPICH_5, "mpich"));

    CHECK_STR(RUN_OK("%s sessions", line)->out, "sessions: ranks=3\n");
    CHECK_STR(RUN_OK("%s spawn", line)->out,
              "spawn: children=2 appnums=0\nspawn: children=3 appnums=2\n");
}

Test(pmixrun, serves_libpmi2_on_a_port)
{
    isolate_network();
    CHECK_STR(RUN_OK("%s keys ring", on_port(libpmi2_program()))->out,
              "keys: ranks=3\nring: ranks=3\n");
}

static void across_nodes(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "alltoall");
    struct command *run = SLURM_OK(SRUN " %s abort >/dev/null; echo \"abort gave $?\"; " SRUN
                                        " %s && " SRUN " -m cyclic %s",
                                   program, program, program);

    CHECK_CONTAINS(run->out, "abort gave 7\n");
    CHECK_CONTAINS(run->out, "nodes: n1 n1 n2 n2 n3 n3\nsharing memory: 2\n");
    CHECK_CONTAINS(run->out, "nodes: n1 n2 n3 n1 n2 n3\nsharing memory: 2\n");
    CHECK_EQ(occurrences(run->out, "all-to-all of 6 is right"), 2);
    CHECK_OURS(run, 0, 12);
}

Test(srun, runs_an_all_to_all_of_mpich_4)
{
    across_nodes(MPICH_4);
}

Test(srun, runs_an_all_to_all_of_mpich_5)
{
    across_nodes(MPICH_5);
}

Test(srun, serves_keys_fence_and_ring_to_libpmi2)
{
    const char *program = libpmi2_program();
    const char *right = "keys: ranks=6\nring: ranks=6\n";

    CHECK_STR(SLURM_OK(SRUN " %s keys ring", program)->out, right);
    /* Slurm's default TreeWidth, under which its tree fence does not wait. */
    struct command *run =
        slurm_start("-W 50", AS_NOBODY " " SRUN " -m cyclic %s keys ring", program);
    CHECK_STR(check_success_at(HERE, command_wait(run))->out, right);
}

Test(srun, ends_the_step_when_a_pmi_rank_is_killed)
{
    struct command *run =
        SLURM_OK(SRUN " %s kill; echo \"kill gave $?\"", mpi_program(MPICH_4, "alltoall"));

    CHECK_CONTAINS(run->out, "all-to-all of 6 is right\n");
    CHECK_CONTAINS(run->out, "kill gave 137\n");
}

/* As in an interactive shell: in turn, side by side, and after programs that have failed. */
static void several_programs_in_one_task(enum mpi mpi)
{
    write_text("task", "$1 && $1 || exit\n"
                       "$1 & $1 && wait $! || exit\n"
                       "$1 abort; echo \"abort gave $?\"\n"
                       "$1 kill; echo \"kill gave $?\"\n"
                       "python3 -c \"import subprocess; subprocess.run('$1', check=True)\"\n");

    struct command *run = SLURM_OK("srun -n1 --mpi=pmix sh task %s", mpi_program(mpi, "alltoall"));
    CHECK_EQ(occurrences(run->out, "all-to-all of 1 is right"), 7);
    CHECK_CONTAINS(run->out, "abort gave 7\n");
    CHECK_CONTAINS(run->out, "kill gave 137\n");
}

Test(srun, runs_several_programs_of_mpich_4_in_one_task)
{
    several_programs_in_one_task(MPICH_4);
}

Test(srun, runs_several_programs_of_mpich_5_in_one_task)
{
    several_programs_in_one_task(MPICH_5);
}

Test(srun, serves_libpmi2_twice_in_one_task)
{
    struct command *run =
        SLURM_OK(AS_NOBODY " srun -n1 --mpi=pmix sh -c '$0 keys ring attributes && $0 keys' %s",
                 libpmi2_program());

    CHECK_STR(run->out, "keys: ranks=1\nring: ranks=1\nattributes: ranks=1\nkeys: ranks=1\n");
}

Test(srun, serves_the_port_of_one_task_to_its_user_alone)
{
    write_text("init", "exec 3<>/dev/tcp/${PMI_PORT/://} || exit\n"
                       "echo cmd=init pmi_version=1 pmi_subversion=1 >&3\n"
                       "read -r reply <&3\n"
                       "echo \"$(id -u) got ${reply%% *}.\"\n");

    struct command *run =
        SLURM_OK("srun -n1 --mpi=pmix sh -c 'bash init; " AS_NOBODY " bash init'");
    CHECK_STR(run->out, "0 got cmd=response_to_init.\n65534 got .\n");
}

Test(srun, offers_no_pmi_if_told_so)
{
    const char *line = "srun --mpi=pmix sh -c 'echo ${PMI_SIZE-none} $PMIX_RANK'";

    CHECK_STR(SLURM_OK("%s", line)->out, "1 0\n");
    setenv("UVPMIX_PMI", "0", 1);
    CHECK_STR(SLURM_OK("%s", line)->out, "none 0\n");
}
