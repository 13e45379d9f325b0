/* What the jobs of one pmixrun share: a name that no other run has, and two private folders for
 * their temporary files and their shared memory. */
#include "job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

struct session session;

/* The warden hears of it first, so that there is no instant at which it could be left behind. */
static char *make_folder(const char *parent)
{
    char *absolute = realpath(parent, NULL);

    if (!absolute)
        return NULL;

    char *path = text_format("%s/pmixrun.%d.%016" PRIx64, absolute, (int)getpid(), session.id);

    free(absolute);
    warden_guard(path);
    if (mkdir(path, S_IRWXU) == 0)
        return path;
    free(path);
    return NULL;
}

void session_open(void)
{
    const char *tmpdir = getenv("TMPDIR");

    if (!tmpdir || !*tmpdir)
        tmpdir = "/tmp";
    if (getrandom(&session.id, sizeof(session.id), 0) < 0 ||
        gethostname(session.hostname, sizeof(session.hostname) - 1) < 0)
        die(EXIT_FAILURE, "cannot name the session: %s", strerror(errno));
    snprintf(session.name, sizeof(session.name), "pmixrun-%d-%06" PRIx64, (int)getpid(),
             session.id & 0xffffff);

    warden_start(session.id);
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
    warden_dismiss();
    free(session.folder);
    free(session.shm_folder);
}
