/* Real consumers for the tests in test/consumers. test/peers installs them. Each function skips
 * the test, with the reason, if something that it needs is missing. */
#ifndef SUPPORT_PEERS_H
#define SUPPORT_PEERS_H

#include "support/command.h"

#include <criterion/criterion.h>

#define REDIRECT BUILD_DIR "/lib/libuvpmix-redirect.so"

enum mpi {
    OPEN_MPI_4,          /* Debian's */
    OPEN_MPI_4_EMBEDDED, /* conda-forge's, with OpenPMIx 3.2 built in */
    OPEN_MPI_5,          /* conda-forge's, which finds its own OpenPMIx by RPATH */
    MPICH_4,             /* Debian's */
    MPICH_5,             /* conda-forge's */
};

void need_root(void);
/* Both skip unless the shell command succeeds. The second is for what test/peers installs. */
void need(const char *what, const char *probe);
void need_package(const char *what, const char *probe);
/* A folder of conda-forge's packages: "ompi5", "ompi4e", "pmix6" or "mpich5". */
const char *conda_prefix(const char *name);

/* If the test runs as root, gives it a network of its own, with only the loopback interface. */
void isolate_network(void);

/* Has the test's hosts make their ranks load our library, whatever their RPATH says. */
void ask_for_redirect(void);

/* Isolates the network, and spares the MPI its search for fast interconnects. */
void use_mpi(enum mpi mpi);
/* use_mpi, and builds test/consumers/programs/NAME.c. Returns a command such as "./NAME-ompi4". */
const char *mpi_program(enum mpi mpi, const char *name);
/* The same for a program without MPI; `flags` are the compiler's, such as "-lpmi2". */
const char *plain_program(const char *name, const char *flags);

/* Builds examples/NAME.c through `pkg-config pmix`, and returns "./NAME". */
const char *example_program(const char *name);

/* Starts a shell command on the head of a private Slurm cluster with the nodes n1, n2 and n3,
 * whose daemons load this build's library. `options` are for test/slurm-cluster. */
struct command *slurm_start(const char *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Runs a line to its end on a cluster whose daemons are on the system's OpenPMIx. */
struct command *on_stock_slurm(const char *line);
#define SLURM(...) command_wait(slurm_start("", __VA_ARGS__))
#define SLURM_OK(...) check_success_at(HERE, SLURM(__VA_ARGS__))
/* Put before srun to run it as a user who is not root. */
#define AS_NOBODY "setpriv --reuid=nobody --regid=nogroup --clear-groups"
/* A copy of the library and the redirect that every user can read. The cluster loads this one. */
const char *public_library_folder(void);

/* Checks what programs/libraries.h printed: that `ranks` processes had our library and no other
 * libpmix, and that `hosts` of them saw the same of their parent. */
#define CHECK_OURS(command, ranks, hosts) check_ours_at(HERE, command, ranks, hosts)
void check_ours_at(const char *file, int line, const struct command *command, int ranks, int hosts);

/* The same for ranks on OpenPMIx, from a path that starts with `folder`, whose parents have ours.
 */
#define CHECK_THEIRS(command, folder, ranks) check_theirs_at(HERE, command, folder, ranks)
void check_theirs_at(const char *file, int line, const struct command *command, const char *folder,
                     int ranks);

/* Checks that standard error has nothing from this project, and no error of PMIx's that a consumer
 * reports. The rest is the consumer's own, and may depend on the machine or on a race. */
#define CHECK_NO_COMPLAINT(command) check_no_complaint_at(HERE, command)
void check_no_complaint_at(const char *file, int line, const struct command *command);

#endif
