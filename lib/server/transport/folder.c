/* The server's own folder, which holds its socket and its rendezvous file. It is made before the
 * transports start, and removed once they have emptied it. */
#include "base/diag.h"
#include "server/modules.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pmix_status_t report_failure(const char *operation, const char *path, int error)
{
    diag("cannot %s %s: %s", operation, path, strerror(error));
    return status_of_errno(error);
}

static bool is_ours_alone(int fd)
{
    struct stat folder;

    if (fstat(fd, &folder) != 0)
        return false;
    return folder.st_uid == geteuid() && !(folder.st_mode & (S_IWGRP | S_IWOTH));
}

static pmix_status_t start(struct infos directives)
{
    char *path = NULL;

    (void)directives;
    if (asprintf(&path, "%s/uvpmix.%d.XXXXXX", server.tmpdir, server.pid) < 0)
        return PMIX_ERR_NOMEM;
    if (!mkdtemp(path)) {
        pmix_status_t status = report_failure("make a folder in", server.tmpdir, errno);

        free(path);
        return status;
    }
    server.folder_path = path;

    /* The job's user may own the folder above, and could have swapped ours for another. */
    int fd = descriptor_lift(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (fd < 0)
        return report_failure("open", path, errno);
    if (!is_ours_alone(fd)) {
        close(fd);
        return report_failure("trust", path, EPERM);
    }
    server.folder = fd;

    if (fchmod(fd, 0755) != 0)
        return report_failure("change the mode of", path, errno);
    return PMIX_SUCCESS;
}

static void stop(void)
{
    if (server.folder_path)
        rmdir(server.folder_path);
    free(server.folder_path);
    server.folder_path = NULL;

    if (server.folder >= 0)
        close(server.folder);
    server.folder = -1;
}

const struct module folder_module = {.start = start, .stop = stop};
