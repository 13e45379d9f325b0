/* Finding a PMI-1 launcher in the environment. A process that has both kinds of variables has
 * inherited one kind, unless its server is one of ours, which offers both. */
#include "link/pmi/join.h"

#include "base/diag.h"
#include "base/limits.h"
#include "link/pmi/handshake.h"
#include "link/singleton.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SERVER_FOLDER "/uvpmix."
#define SLURM_STEP "slurm.pmix."

/* -1 unless the variable is a number. */
static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    char *end;

    if (!text || !isdigit((unsigned char)*text))
        return -1;

    long number = strtol(text, &end, 10);
    return *end || number > INT_MAX ? -1 : number;
}

/* Who has made the PMI socket. -1 if the descriptor is none, and 0 if that is out of sight. */
static pid_t maker_of_socket(void)
{
    struct ucred maker;
    socklen_t size = sizeof maker;

    if (getsockopt((int)number_in("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &maker, &size) != 0)
        return -1;
    return maker.pid;
}

static bool is_our_server(const struct launch_environment *environment, pid_t pid)
{
    char folder[sizeof SERVER_FOLDER "-2147483648."];

    snprintf(folder, sizeof folder, SERVER_FOLDER "%d.", pid);
    return environment->launcher == LAUNCHER_UVPMIX && environment->contact.path &&
           strstr(environment->contact.path, folder);
}

static bool was_started_in(pid_t pid, const char *nspace)
{
    static const char name[] = "PMIX_NAMESPACE=";
    char path[sizeof "/proc/-2147483648/environ"];
    char *entry = NULL;
    size_t room = 0;
    bool found = false;

    snprintf(path, sizeof path, "/proc/%d/environ", pid);

    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    while (!found && getdelim(&entry, &room, '\0', file) > 0)
        found =
            strncmp(entry, name, strlen(name)) == 0 && strcmp(entry + strlen(name), nspace) == 0;
    free(entry);
    fclose(file);
    return found;
}

static bool is_of_an_outer_step(const char *nspace)
{
    char step[64];

    if (strncmp(nspace, SLURM_STEP, strlen(SLURM_STEP)) != 0 || number_in("SLURM_STEP_ID") < 0)
        return false;
    snprintf(step, sizeof step, SLURM_STEP "%ld.%ld", number_in("SLURM_JOB_ID"),
             number_in("SLURM_STEP_ID"));
    return strcmp(nspace, step) != 0;
}

struct lineage {
    char name[sizeof "fifteen letters"];
    pid_t parent; /* 0 if unknown */
};

static struct lineage lineage_of(pid_t pid)
{
    char path[sizeof "/proc/-2147483648/status"];
    char line[128];
    struct lineage lineage = {0};

    snprintf(path, sizeof path, "/proc/%d/status", pid);

    FILE *file = fopen(path, "re");
    if (!file)
        return lineage;
    while (lineage.parent == 0 && fgets(line, sizeof line, file)) {
        sscanf(line, "Name: %15s", lineage.name);
        if (strncmp(line, "PPid:", strlen("PPid:")) == 0)
            lineage.parent = (pid_t)strtol(line + strlen("PPid:"), NULL, 10);
    }
    fclose(file);
    return lineage;
}

/* Hydra and srun hand their caller's environment to daemons that are no descendants of it. If such
 * a daemon cannot have made the namespace, but its child began with it, it is from further out. */
static bool was_passed_on_by(pid_t daemon, const char *nspace)
{
    struct lineage lineage = lineage_of(daemon);
    bool is_slurms = strncmp(nspace, SLURM_STEP, strlen(SLURM_STEP)) == 0;

    if (strcmp(lineage.name, "hydra_pmi_proxy") != 0 &&
        (strcmp(lineage.name, "slurmstepd") != 0 || is_slurms))
        return false;
    for (pid_t pid = getpid(); pid > 0; pid = lineage.parent) {
        lineage = lineage_of(pid);
        if (lineage.parent == daemon)
            return was_started_in(pid, nspace);
    }
    return false;
}

bool pmi_link_is_offered(const struct launch_environment *environment)
{
    const char *setting = getenv("UVPMIX_PMI_LINK");
    const char *nspace = getenv("PMIX_NAMESPACE");

    if (number_in("PMI_FD") < 0 || (setting && strcmp(setting, "0") == 0))
        return false;
    if (environment->launcher == LAUNCHER_NONE)
        return true;

    pid_t maker = maker_of_socket();
    if (maker <= 0 || is_our_server(environment, maker))
        return false;
    return was_started_in(maker, nspace) || is_of_an_outer_step(nspace) ||
           was_passed_on_by(maker, nspace);
}

pmix_status_t pmi_link_join(const struct launch_environment *environment,
                            struct link_admission *admission)
{
    static bool was_joined; /* the descriptor's number may be another socket's since */
    int fd = (int)number_in("PMI_FD");
    long rank = number_in("PMI_RANK");
    long size = number_in("PMI_SIZE");

    if (size == 1)
        return singleton_join(environment, admission);
    if (rank < 0 || rank >= size || size > LIMIT_RANKS) {
        diag("PMI_FD is set, but PMI_RANK and PMI_SIZE do not name a rank of a job");
        return PMIX_ERR_BAD_PARAM;
    }
    if (was_joined) {
        diag("a launcher that speaks only PMI-1 cannot be joined again after PMIx_Finalize");
        return PMIX_ERR_NOT_SUPPORTED;
    }
    if (maker_of_socket() < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) {
        diag("PMI_FD is %d, which is no open socket: set UVPMIX_PMI_LINK=0 to run alone", fd);
        return PMIX_ERR_INIT;
    }
    was_joined = true;
    return pmi_link_open(fd, (pmix_rank_t)rank, (uint32_t)size, admission);
}
