/* What the jobs of one pmixrun share: a name that no other run has, and two private folders for
 * their temporary files and their shared memory. */
#include "job/session.h"

#include "cleanup/descendants.h"
#include "cleanup/files.h"
#include "cleanup/watchdog.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct session session;

/* In memory that the watchdog shares. */
static struct {
    pid_t pid;
    uint32_t highest_job;
    time_t server_unnamed_since; /* 0 once the watchdog has the name of the server's folder */
} * shared;

void session_name_job(uint32_t number, pmix_nspace_t nspace)
{
    snprintf(nspace, sizeof(pmix_nspace_t), "%s@%u", session.name, number);
    if (number > shared->highest_job)
        shared->highest_job = number;
}

static bool is_hash_of_a_job(unsigned long wanted)
{
    for (uint32_t number = 1; number <= shared->highest_job; number++) {
        pmix_nspace_t nspace;
        uint32_t hash = 2166136261U;

        session_name_job(number, nspace);
        for (const char *c = nspace; *c; c++)
            hash = (hash ^ (unsigned char)*c) * 16777619U;
        if (hash == wanted)
            return true;
    }
    return false;
}

/* MPICH 5 cannot be given a folder. It names its segments after the FNV-1a hash of the job's name,
 * and a rank that is killed leaves them there. */
static void remove_mpich_segments(void)
{
    static const char prefix[] = "mpich_shm_";
    DIR *folder = opendir("/dev/shm");

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            is_hash_of_a_job(strtoul(entry->d_name + strlen(prefix), NULL, 16)))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static const char *folder_from(const char *variable, const char *otherwise)
{
    const char *folder = getenv(variable);

    return folder && *folder ? folder : otherwise;
}

/* The library names its folder as it starts, so a pmixrun that died then could not tell the
 * watchdog. An older folder with our pid is that of a server in another pid namespace. */
static void remove_unnamed_server_folder(void)
{
    if (!shared->server_unnamed_since)
        return;

    DIR *folder = opendir(session.server_tmpdir);
    if (!folder)
        return;

    char *prefix = text_format("uvpmix.%d.", (int)shared->pid);

    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;

        char *path = text_format("%s/%s", session.server_tmpdir, entry->d_name);
        struct stat status;

        if (lstat(path, &status) == 0 && status.st_uid == geteuid() &&
            status.st_mtime >= shared->server_unnamed_since)
            remove_tree(path);
        free(path);
    }
    closedir(folder);
    free(prefix);
}

static void clear_up_after_death(void)
{
    remove_unnamed_server_folder();
    remove_mpich_segments();
}

void session_guard_server(const char *folder)
{
    watchdog_guard(folder);
    shared->server_unnamed_since = 0;
}

/* The watchdog hears of it first, so that there is no instant at which it could be left behind. */
static char *make_folder(const char *parent)
{
    char *absolute = realpath(parent, NULL);

    if (!absolute)
        return NULL;

    char *path = text_format("%s/pmixrun.%d.%016" PRIx64, absolute, (int)getpid(), session.id);

    free(absolute);
    watchdog_guard(path);
    if (mkdir(path, S_IRWXU) == 0)
        return path;
    free(path);
    return NULL;
}

/* A batch job's TMPDIR is often carried to where it does not exist, as into a container. */
static const char *choose_tmpdir(void)
{
    const char *choices[] = {folder_from("TMPDIR", "/tmp"), "/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        struct stat status;

        if (stat(choices[i], &status) == 0 && S_ISDIR(status.st_mode) &&
            access(choices[i], W_OK | X_OK) == 0)
            return choices[i];
    }
    return choices[0];
}

void session_open(char **argv)
{
    const char *tmpdir = choose_tmpdir();

    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || getrandom(&session.id, sizeof(session.id), 0) < 0 ||
        gethostname(session.hostname, sizeof(session.hostname) - 1) < 0)
        die(EXIT_FAILURE, "cannot name the session: %s", strerror(errno));
    /* Programs build keys from a job's name, and keys that start with "pmix" are reserved. */
    snprintf(session.name, sizeof(session.name), "run-%d-%06" PRIx64, (int)getpid(),
             session.id & 0xffffff);
    session.started = time(NULL);
    session.server_tmpdir = folder_from("PMIX_SERVER_TMPDIR", tmpdir);

    shared->pid = getpid();
    shared->server_unnamed_since = session.started;
    descendants_init(session.id);
    watchdog_start(argv, clear_up_after_death);
    session.folder = make_folder(tmpdir);
    if (!session.folder)
        die(EXIT_FAILURE, "cannot make a folder in %s: %s", tmpdir, strerror(errno));
    session.shm_folder = make_folder("/dev/shm");
}

void session_close(void)
{
    remove_tree(session.folder);
    if (session.shm_folder)
        remove_tree(session.shm_folder);
    remove_mpich_segments();
    watchdog_dismiss();
    free(session.folder);
    free(session.shm_folder);
}
