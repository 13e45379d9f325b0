/* Looking through all of /proc takes milliseconds. But the ranks of a job have pids that are close
 * together, and their sockets mostly one descriptor number. So the search first tries that number
 * in the processes around the one that it found last, at one system call each. */
#include "server/transport/openpmix/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NEARBY_PIDS = 1024,
    TEXT_SIZE = 64, /* of a path in /proc, or of a socket's name there */
};

struct descriptor {
    pid_t pid; /* may be a thread's id */
    int fd;
};

static struct descriptor last_found;

static bool is_socket(struct descriptor descriptor, const char *socket_name)
{
    char path[TEXT_SIZE];
    char target[TEXT_SIZE] = "";

    snprintf(path, sizeof path, "/proc/%d/fd/%d", descriptor.pid, descriptor.fd);
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, socket_name) == 0;
}

static bool search_nearby(const char *socket_name, struct descriptor *found)
{
    if (last_found.pid == 0)
        return false;
    found->fd = last_found.fd;
    for (pid_t distance = 0; distance < NEARBY_PIDS; distance++) {
        found->pid = last_found.pid + distance + 1;
        if (is_socket(*found, socket_name))
            return true;
        found->pid = last_found.pid - distance;
        if (is_socket(*found, socket_name))
            return true;
    }
    return false;
}

/* The next entry whose name is a number, or -1. */
static int next_number(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *end;
        long number = strtol(entry->d_name, &end, 10);

        if (*end == '\0')
            return (int)number;
    }
    return -1;
}

static bool search_process(const char *socket_name, uid_t uid, struct descriptor *found)
{
    char path[TEXT_SIZE];
    struct stat process;

    snprintf(path, sizeof path, "/proc/%d/fd", found->pid);
    if (stat(path, &process) != 0 || process.st_uid != uid)
        return false;

    DIR *descriptors = opendir(path);
    if (!descriptors)
        return false;
    do
        found->fd = next_number(descriptors);
    while (found->fd >= 0 && !is_socket(*found, socket_name));
    closedir(descriptors);
    return found->fd >= 0;
}

/* From the highest pid down, since a rank is young. */
static bool search_all(const char *socket_name, uid_t uid, struct descriptor *found)
{
    DIR *processes = opendir("/proc");
    struct buf pids = {0};
    bool has_found = false;

    if (!processes)
        return false;
    for (pid_t pid; (pid = next_number(processes)) >= 0;) {
        if (!buf_append(&pids, &pid, sizeof pid))
            break;
    }
    closedir(processes);

    while (pids.size > 0 && !has_found) {
        pids.size -= sizeof found->pid;
        memcpy(&found->pid, pids.bytes + pids.size, sizeof found->pid);
        has_found = search_process(socket_name, uid, found);
    }
    buf_free(&pids);
    return has_found;
}

/* What follows the label, or NULL if the line has another. */
static char *after_label(char *line, const char *label)
{
    if (strncmp(line, label, strlen(label)) != 0)
        return NULL;
    return line + strlen(label);
}

/* The real id comes first. */
static uint32_t effective_id(char *ids)
{
    strtoul(ids, &ids, 10);
    return (uint32_t)strtoul(ids, NULL, 10);
}

static bool read_groups(char *text, struct buf *groups)
{
    for (char *end;; text = end) {
        gid_t group = (gid_t)strtoul(text, &end, 10);

        if (end == text)
            return true;
        if (!buf_append(groups, &group, sizeof group))
            return false;
    }
}

/* The kernel writes the lines in this order. The user is checked since a pid may be used again. */
static bool read_status(FILE *status, uid_t uid, struct socket_holder *holder)
{
    char *line = NULL;
    size_t capacity = 0;
    bool is_users = false;
    bool is_whole = false;

    while (getline(&line, &capacity, status) > 0) {
        char *text;

        if ((text = after_label(line, "Tgid:"))) {
            holder->pid = (pid_t)strtol(text, NULL, 10);
        } else if ((text = after_label(line, "Uid:"))) {
            is_users = effective_id(text) == uid;
        } else if ((text = after_label(line, "Gid:"))) {
            holder->gid = effective_id(text);
        } else if ((text = after_label(line, "Groups:"))) {
            is_whole = read_groups(text, &holder->groups);
            break;
        }
    }
    free(line);
    return is_users && is_whole;
}

bool socket_holder_find(ino_t inode, uid_t uid, struct socket_holder *holder)
{
    char socket_name[TEXT_SIZE];
    char path[TEXT_SIZE];
    struct descriptor found;
    struct socket_holder read = {0};

    snprintf(socket_name, sizeof socket_name, "socket:[%ju]", (uintmax_t)inode);
    if (!search_nearby(socket_name, &found) && !search_all(socket_name, uid, &found))
        return false;
    last_found = found;

    snprintf(path, sizeof path, "/proc/%d/status", found.pid);
    FILE *status = fopen(path, "re");
    if (!status)
        return false;

    bool is_known = read_status(status, uid, &read);
    fclose(status);
    if (is_known)
        *holder = read;
    else
        buf_free(&read.groups);
    return is_known;
}
