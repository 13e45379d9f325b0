#include "support/peers.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define PROGRAMS SOURCE_DIR "/test/consumers/programs"

static const struct {
    const char *name, *conda, *compiler, *transports;
} mpis[] = {
    [OPEN_MPI_4] = {"ompi4", NULL, "mpicc.openmpi", "self,vader,tcp"},
    [OPEN_MPI_4_EMBEDDED] = {"ompi4e", "ompi4e", "mpicc", "self,vader,tcp"},
    [OPEN_MPI_5] = {"ompi5", "ompi5", "mpicc", "self,sm,tcp"},
    [MPICH_4] = {"mpich4", NULL, "mpicc.mpich", NULL},
    [MPICH_5] = {"mpich5", "mpich5", "mpicc", NULL},
};

static const char *library_folder = BUILD_DIR "/lib";

void need_root(void)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
}

void need(const char *what, const char *probe)
{
    if (RUN("%s", probe)->status != 0)
        cr_skip_test("needs %s", what);
}

void need_package(const char *what, const char *probe)
{
    need(textf("%s, which test/peers installs", what), probe);
}

const char *conda_prefix(const char *name)
{
    const char *peers = getenv("PMIX_PEERS"), *cache = getenv("XDG_CACHE_HOME");

    if (!peers)
        peers =
            cache ? textf("%s/pmix-peers", cache) : textf("%s/.cache/pmix-peers", getenv("HOME"));
    if (access(textf("%s/%s/lib", peers, name), R_OK) != 0)
        cr_skip_test("needs %s/%s, which test/peers installs if it finds micromamba", peers, name);
    return textf("%s/%s", peers, name);
}

void isolate_network(void)
{
    static bool isolated;

    if (!isolated && unshare(CLONE_NEWNET) == 0)
        RUN_OK("ip link set lo up");
    isolated = true;
}

void ask_for_redirect(void)
{
    setenv("UVPMIX_REDIRECT", "1", 1);
}

static const char *compiler_of(enum mpi mpi)
{
    if (!mpis[mpi].conda)
        return mpis[mpi].compiler;
    return quoted(textf("%s/bin/%s", conda_prefix(mpis[mpi].conda), mpis[mpi].compiler));
}

void use_mpi(enum mpi mpi)
{
    need_package(mpis[mpi].name, textf("command -v %s", compiler_of(mpi)));
    isolate_network();
    if (mpis[mpi].transports) {
        setenv("OMPI_MCA_pml", "ob1", 1);
        setenv("OMPI_MCA_btl", mpis[mpi].transports, 1);
        setenv("OMPI_MCA_btl_tcp_if_include", "lo", 1);
        setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
        setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    }
}

static const char *build(const char *compiler, const char *source, const char *program,
                         const char *flags)
{
    RUN_OK("umask 022; %s -D_GNU_SOURCE -Wall -Wextra -Werror -o %s %s %s", compiler, program,
           quoted(source), flags);
    return textf("./%s", program);
}

const char *mpi_program(enum mpi mpi, const char *name)
{
    const char *conda = mpis[mpi].conda;

    use_mpi(mpi);
    /* conda-forge's wrappers would call conda-forge's compiler. */
    return build(textf("OMPI_CC=cc MPICH_CC=cc %s", compiler_of(mpi)),
                 textf("%s/%s.c", PROGRAMS, name), textf("%s-%s", name, mpis[mpi].name),
                 conda ? textf("-Wl,-rpath,%s/lib", quoted(conda_prefix(conda))) : "");
}

const char *plain_program(const char *name, const char *flags)
{
    return build("cc", textf("%s/%s.c", PROGRAMS, name), name, flags);
}

const char *example_program(const char *name)
{
    setenv("PKG_CONFIG_PATH", BUILD_DIR "/pkgconfig", 1);
    return build("cc", textf("%s/examples/%s.c", SOURCE_DIR, name), name,
                 RUN_OK("pkg-config --cflags --libs pmix")->out);
}

const char *public_library_folder(void)
{
    library_folder = textf("%s/lib", test_folder());
    if (access(library_folder, F_OK) != 0)
        RUN_OK("install -D -t %s %s/lib{pmix.so.2,uvpmix-redirect.so}", quoted(library_folder),
               quoted(BUILD_DIR "/lib"));
    return library_folder;
}

struct command *slurm_start(const char *options, const char *format, ...)
{
    va_list args;

    need_root();
    need_package("Slurm",
                 "command -v slurmd && command -v slurmctld && command -v srun && command -v ip");
    unsetenv("OMPI_MCA_btl_tcp_if_include");
    va_start(args, format);
    const char *line = vtextf(format, args);
    va_end(args);
    /* A deadline inside the cluster lets it show the daemons' logs. */
    return command_start("%s -L %s %s -- timeout -s KILL %.0f bash -c %s",
                         quoted(SOURCE_DIR "/test/slurm-cluster"), quoted(public_library_folder()),
                         options, patience * 0.9, quoted(line));
}

struct command *on_stock_slurm(const char *line)
{
    need_root();
    need_package("Slurm", "command -v slurmd && command -v slurmctld && command -v srun");
    unsetenv("OMPI_MCA_btl_tcp_if_include");
    return RUN("%s -W 50 -- timeout -s KILL %.0f bash -c %s",
               quoted(SOURCE_DIR "/test/slurm-cluster"), patience * 0.9, quoted(line));
}

static const char *our_library(void)
{
    return textf("%s/libpmix.so.2\n", (char *)keep(realpath(library_folder, NULL)));
}

static void check_libraries(const char *file, int line, const struct command *command,
                            const char *of_ranks, int ranks, int hosts)
{
    int in_ranks = occurrences(command->out, textf("rank loaded %s", of_ranks));
    int in_hosts = occurrences(command->out, textf("host loaded %s", our_library()));

    check_number_at(file, line, textf("the count of ranks with %s", of_ranks), in_ranks, ranks);
    check_number_at(file, line, "the count of hosts with our library", in_hosts, hosts);
    check_number_at(file, line, "the count of other copies of libpmix",
                    occurrences(command->out, " loaded /") - in_ranks - in_hosts, 0);
}

void check_ours_at(const char *file, int line, const struct command *command, int ranks, int hosts)
{
    check_libraries(file, line, command, our_library(), ranks, hosts);
}

void check_theirs_at(const char *file, int line, const struct command *command, const char *folder,
                     int ranks)
{
    check_libraries(file, line, command, folder, ranks, ranks);
}

void check_no_complaint_at(const char *file, int line, const struct command *command)
{
    static const char *const signs[] = {"uvpmix: ", "pmixrun: ", "PMIX_ERR", "PMIX ERROR",
                                        "ORTE_ERROR_LOG"};

    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        check_number_at(file, line, textf("the count of \"%s\" on standard error", signs[i]),
                        occurrences(command->err, signs[i]), 0);
}
