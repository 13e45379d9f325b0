/* The rendezvous files that this server writes. A search needs none, since it finds the sockets
 * themselves; so a host that does not ask for tools pays nothing here. */
#include "wire/rendezvous.h"

#include "base/diag.h"
#include "server/modules.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_NAME "rendezvous"

/* A file outside our folder, where another may take its place. */
struct rendezvous_file {
    char *path;
    struct stat identity;
};

static struct rendezvous_file for_system, for_launcher;
static bool in_own_folder;

static pmix_status_t failed(const char *path, int error)
{
    const char *cause = strerror(error);
    pmix_status_t status = status_of_errno(error);

    if (error == EEXIST) {
        cause = "it belongs to a live server, or to another program";
        status = PMIX_ERR_EXISTS;
    }
    diag("cannot write the rendezvous file %s: %s", path, cause);
    return status;
}

/* Closes the file. Returns 0 or an errno. */
static int fill(int fd, struct stat *identity)
{
    struct rendezvous ours = {server.proc, server.pid, URI_SCHEME};
    struct buf text = {0};

    if (fd < 0)
        return errno;
    snprintf(ours.uri, sizeof ours.uri, URI_SCHEME "%s", server.socket_path);

    int error = ENOMEM;
    if (rendezvous_format(&ours, &text))
        error = write_quietly(fd, text.bytes, text.size);
    if (!error && (fchmod(fd, 0644) != 0 || fstat(fd, identity) != 0))
        error = errno;
    close(fd);
    buf_free(&text);
    return error;
}

static bool is_at(const char *path, const struct stat *identity)
{
    struct stat now;

    return lstat(path, &now) == 0 && now.st_dev == identity->st_dev &&
           now.st_ino == identity->st_ino;
}

static bool is_dead(const struct rendezvous *other)
{
    if (address_probe(uri_address(other->uri), &(struct ucred){0}))
        return false;
    return errno == ENOENT || errno == ECONNREFUSED;
}

/* The lock keeps two servers from both finding it stale, and one removing the other's new file. */
static void remove_if_stale(const char *path)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct rendezvous other;
    struct stat identity;

    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &identity) == 0 &&
        !rendezvous_read(fd, &other) && is_dead(&other) && is_at(path, &identity))
        unlink(path);
    close(fd);
}

/* A tool that polls for the file sees it whole or not at all. */
static int put_in_place(struct rendezvous_file *file, const char *path)
{
    char temporary[PATH_MAX];

    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary)
        return ENAMETOOLONG;

    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;

    int error = fill(fd, &file->identity);
    remove_if_stale(path);
    if (!error && link(temporary, path) != 0)
        error = errno;
    unlink(temporary);
    if (error)
        return error;

    file->path = realpath(path, NULL); /* the host may change its folder */
    if (!file->path) {
        error = errno;
        unlink(path);
    }
    return error;
}

static pmix_status_t announce_system(struct infos directives)
{
    char *path = rendezvous_system_path(infos_string(directives, PMIX_SYSTEM_TMPDIR));

    if (!path)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = PMIX_SUCCESS;
    int error = put_in_place(&for_system, path);
    if (error)
        status = failed(path, error);
    free(path);
    return status;
}

static pmix_status_t announce_launcher(struct infos directives)
{
    const char *asked = infos_string(directives, PMIX_LAUNCHER_RENDEZVOUS_FILE);
    char *inherited = rendezvous_take_variable(PMIX_LAUNCHER_RNDZ_FILE);
    pmix_status_t status = PMIX_SUCCESS;

    if (asked) {
        int error = put_in_place(&for_launcher, asked);

        if (error)
            status = failed(asked, error);
    } else if (inherited) {
        int error = put_in_place(&for_launcher, inherited);

        /* If the variable names a file that exists, that is there for a tool to read. */
        if (error && error != EEXIST)
            status = failed(inherited, error);
    }
    free(inherited);
    return status;
}

static pmix_status_t announce_in_own_folder(void)
{
    int fd = openat(server.folder, OWN_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int error = fill(fd, &(struct stat){0});

    in_own_folder = true;
    if (error)
        return failed(server.folder_path, error);
    return PMIX_SUCCESS;
}

static pmix_status_t start(struct infos directives)
{
    pmix_status_t status = announce_launcher(directives);

    if (status == PMIX_SUCCESS && infos_flag(directives, PMIX_SERVER_SYSTEM_SUPPORT))
        status = announce_system(directives);
    if (status == PMIX_SUCCESS && infos_flag(directives, PMIX_SERVER_TOOL_SUPPORT))
        status = announce_in_own_folder();
    return status;
}

static void withdraw(struct rendezvous_file *file)
{
    if (file->path && is_at(file->path, &file->identity))
        unlink(file->path);
    free(file->path);
    file->path = NULL;
}

static void stop(void)
{
    withdraw(&for_system);
    withdraw(&for_launcher);
    if (in_own_folder)
        unlinkat(server.folder, OWN_NAME, 0);
    in_own_folder = false;
}

const struct module rendezvous_module = {.start = start, .stop = stop};
