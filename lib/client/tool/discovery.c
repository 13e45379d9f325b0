/* Each socket that looks like a server's is probed, and the kernel says whose it is. */
#include "client/tool/discovery.h"

#include "base/limits.h"
#include "wire/address.h"
#include "wire/rendezvous.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "uvpmix."

static void insert(struct discovery *discovery, size_t at, const char *address, struct ucred owner)
{
    struct server_entry *servers =
        reallocarray(discovery->servers, discovery->count + 1, sizeof *servers);

    if (!servers) {
        discovery->error = PMIX_ERR_NOMEM;
        return;
    }
    discovery->servers = servers;

    char *copy = strdup(address);
    if (!copy) {
        discovery->error = PMIX_ERR_NOMEM;
        return;
    }
    memmove(servers + at + 1, servers + at, (discovery->count - at) * sizeof *servers);
    servers[at] = (struct server_entry){copy, owner};
    discovery->count++;
}

static void consider(struct discovery *discovery, const char *address)
{
    struct ucred owner;
    size_t at = 0;

    if (!address_probe(address, &owner)) /* a dead server's socket refuses it */
        return;
    if (owner.pid == getpid())
        return;
    while (at < discovery->count && discovery->servers[at].owner.pid < owner.pid)
        at++;

    /* A server has two sockets. Those in other pid namespaces all show as 0. */
    bool is_known = at < discovery->count && discovery->servers[at].owner.pid == owner.pid;
    if (!is_known || owner.pid == 0)
        insert(discovery, at, address, owner);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool may_be_subfolder(const struct dirent *entry)
{
    if (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
        return false;
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The folder may be all of /tmp, so `*folders_left` bounds the descent. */
static void scan_folder(struct discovery *discovery, const char *folder, int depth,
                        int *folders_left)
{
    DIR *entries = opendir(folder);

    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        bool is_ours = starts_with(entry->d_name, PREFIX);
        bool may_descend = depth > 0 && *folders_left > 0;
        struct buf path = {0};

        if (!may_be_subfolder(entry) || (!is_ours && !may_descend))
            continue;
        if (!buf_printf(&path, "%s/%s", folder, entry->d_name) ||
            (is_ours && !buf_printf(&path, "/socket"))) {
            discovery->error = PMIX_ERR_NOMEM;
        } else if (is_ours) {
            consider(discovery, path.bytes);
        } else {
            (*folders_left)--;
            scan_folder(discovery, path.bytes, depth - 1, folders_left);
        }
        buf_free(&path);
    }
    closedir(entries);
}

static void scan_abstract_names(struct discovery *discovery)
{
    /* Each connection of a socket has a line with its name too, but without this flag. */
    static const char listening[] = "00010000";
    FILE *table = fopen("/proc/net/unix", "re");
    char line[512];

    if (!table)
        return;
    while (fgets(line, sizeof line, table)) {
        char flags[16];
        char name[128];

        if (sscanf(line, "%*s %*s %*s %15s %*s %*s %*s %127s", flags, name) != 2)
            continue;
        if (strcmp(flags, listening) == 0 && starts_with(name, "@" PREFIX))
            consider(discovery, name);
    }
    fclose(table);
}

struct discovery discovery_scan(struct infos directives)
{
    const char *given = infos_string(directives, PMIX_SERVER_TMPDIR);
    const char *inherited = getenv("PMIX_SERVER_TMPDIR");
    bool is_confined = (given && *given) || (inherited && *inherited);
    struct discovery discovery = {0};
    int folders_left = LIMIT_SEARCH_FOLDERS;
    char folder[PATH_MAX];

    if (realpath(temporary_folder(given, "PMIX_SERVER_TMPDIR"), folder))
        scan_folder(&discovery, folder, LIMIT_SEARCH_DEPTH, &folders_left);
    if (!is_confined)
        scan_abstract_names(&discovery);
    return discovery;
}

void discovery_free(struct discovery *discovery)
{
    for (size_t i = 0; i < discovery->count; i++)
        free(discovery->servers[i].address);
    free(discovery->servers);
    *discovery = (struct discovery){0};
}
