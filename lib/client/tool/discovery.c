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

/* A dead server's socket refuses the probe. */
static void consider(struct discovery *discovery, const char *address)
{
    struct server_entry seen = {0};
    size_t at = 0;

    if (!address_probe(address, &seen.owner) || seen.owner.pid == getpid())
        return;
    while (at < discovery->count && discovery->servers[at].owner.pid < seen.owner.pid)
        at++;
    if (at < discovery->count && seen.owner.pid &&
        discovery->servers[at].owner.pid == seen.owner.pid)
        return;

    struct server_entry *grown =
        reallocarray(discovery->servers, discovery->count + 1, sizeof seen);
    if (grown)
        discovery->servers = grown;
    if (!grown || !(seen.address = strdup(address))) {
        discovery->error = PMIX_ERR_NOMEM;
        return;
    }
    memmove(grown + at + 1, grown + at, (discovery->count++ - at) * sizeof seen);
    grown[at] = seen;
}

/* The folder may be all of /tmp, so `*folders_left` bounds the descent. */
static void scan_folder(struct discovery *discovery, const char *folder, int depth,
                        int *folders_left)
{
    DIR *entries = opendir(folder);
    char *path;

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        bool ours = strncmp(name, PREFIX, strlen(PREFIX)) == 0;

        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) || strcmp(name, ".") == 0 ||
            strcmp(name, "..") == 0 || (!ours && (depth == 0 || *folders_left == 0)))
            continue;
        if (asprintf(&path, "%s/%s%s", folder, name, ours ? "/socket" : "") < 0) {
            discovery->error = PMIX_ERR_NOMEM;
            break;
        }
        if (ours) {
            consider(discovery, path);
        } else {
            --*folders_left;
            scan_folder(discovery, path, depth - 1, folders_left);
        }
        free(path);
    }
    if (entries)
        closedir(entries);
}

/* A listening socket has the flag 00010000. Each of its connections has a line with its name too.
 */
static void scan_abstract_names(struct discovery *discovery)
{
    FILE *table = fopen("/proc/net/unix", "re");
    char line[512], flags[16], name[128];

    while (table && fgets(line, sizeof line, table)) {
        if (sscanf(line, "%*s %*s %*s %15s %*s %*s %*s %127s", flags, name) == 2 &&
            strcmp(flags, "00010000") == 0 && strncmp(name, "@" PREFIX, strlen("@" PREFIX)) == 0)
            consider(discovery, name);
    }
    if (table)
        fclose(table);
}

struct discovery discovery_scan(struct infos directives)
{
    const char *given = infos_string(directives, PMIX_SERVER_TMPDIR);
    const char *inherited = getenv("PMIX_SERVER_TMPDIR");
    struct discovery discovery = {0};
    char folder[PATH_MAX];

    if (realpath(temporary_folder(given, "PMIX_SERVER_TMPDIR"), folder))
        scan_folder(&discovery, folder, LIMIT_SEARCH_DEPTH, &(int){LIMIT_SEARCH_FOLDERS});
    if (!(given && *given) && !(inherited && *inherited))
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
