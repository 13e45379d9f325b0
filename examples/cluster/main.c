/* Reads the command line, and starts a process with a folder of its own for each node. */
#include "cluster.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct job job;

static bool read_arguments(char **argv)
{
    job.keep_going = argv[0] && strcmp(argv[0], "--keep-going") == 0;
    if (job.keep_going)
        argv++;
    if (!argv[0] || !argv[1] || !argv[2])
        return false;
    job.nodes = atoi(argv[0]);
    job.ranks_per_node = atoi(argv[1]);
    job.argv = argv + 2;
    return job.nodes >= 1 && job.nodes <= MOST_NODES && job.ranks_per_node >= 1 &&
           job.ranks_per_node <= MOST_RANKS_PER_NODE;
}

static bool start_node(int number, const char *top, int sockets[])
{
    char folder[4200];
    int pair[2];

    snprintf(folder, sizeof folder, "%s/%d", top, number);
    if (mkdir(folder, 0700) != 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    sockets[number] = pair[0];

    pid_t pid = fork();
    if (pid == 0) {
        for (int i = 0; i <= number; i++)
            close(sockets[i]);
        exit(run_node(number, pair[1], folder));
    }
    close(pair[1]);
    return pid > 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

int main(int argc, char **argv)
{
    const char *tmpdir = getenv("TMPDIR");
    int sockets[MOST_NODES];
    char top[4096];

    if (argc < 1 || !read_arguments(argv + 1)) {
        fprintf(stderr,
                "usage: cluster [--keep-going] NODES RANKS_PER_NODE PROGRAM [ARGUMENT...], "
                "with up to %d nodes of %d ranks\n",
                MOST_NODES, MOST_RANKS_PER_NODE);
        return 2;
    }
    /* Open MPI wants a name of the form base@number, and makes file names from it. */
    snprintf(job.name, sizeof job.name, "cluster.%d@1", (int)getpid());
    snprintf(top, sizeof top, "%s/cluster.XXXXXX", tmpdir && *tmpdir ? tmpdir : "/tmp");

    bool started = mkdtemp(top) != NULL;
    for (int number = 0; number < job.nodes && started; number++)
        started = start_node(number, top, sockets);
    if (!started) {
        perror("cluster: cannot start the nodes");
        return EXIT_FAILURE; /* those that run see their sockets close */
    }

    int status = run_head(sockets);
    while (wait(NULL) > 0)
        continue;
    nftw(top, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return status;
}
