#include "client/census.h"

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
static void consider(struct census *census, const char *address)
{
    struct sighting seen = {0};
    size_t at = 0;

    if (!address_probe(address, &seen.owner) || seen.owner.pid == getpid())
        return;
    while (at < census->count && census->servers[at].owner.pid < seen.owner.pid)
        at++;
    if (at < census->count && seen.owner.pid && census->servers[at].owner.pid == seen.owner.pid)
        return;

    struct sighting *grown = reallocarray(census->servers, census->count + 1, sizeof seen);
    if (grown)
        census->servers = grown;
    if (!grown || !(seen.address = strdup(address))) {
        census->error = PMIX_ERR_NOMEM;
        return;
    }
    memmove(grown + at + 1, grown + at, (census->count++ - at) * sizeof seen);
    grown[at] = seen;
}

/* The folder may be all of /tmp, so `*folders_left` bounds the descent. */
static void scan_folder(struct census *census, const char *folder, int depth, int *folders_left)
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
            census->error = PMIX_ERR_NOMEM;
            break;
        }
        if (ours) {
            consider(census, path);
        } else {
            --*folders_left;
            scan_folder(census, path, depth - 1, folders_left);
        }
        free(path);
    }
    if (entries)
        closedir(entries);
}

/* A listening socket has the flag 00010000. Each of its connections has a line with its name too.
 */
static void scan_abstract_names(struct census *census)
{
    FILE *table = fopen("/proc/net/unix", "re");
    char line[512], flags[16], name[128];

    while (table && fgets(line, sizeof line, table)) {
        if (sscanf(line, "%*s %*s %*s %15s %*s %*s %*s %127s", flags, name) == 2 &&
            strcmp(flags, "00010000") == 0 && strncmp(name, "@" PREFIX, strlen("@" PREFIX)) == 0)
            consider(census, name);
    }
    if (table)
        fclose(table);
}

struct census census_take(struct infos directives)
{
    const char *given = infos_string(directives, PMIX_SERVER_TMPDIR);
    const char *inherited = getenv("PMIX_SERVER_TMPDIR");
    struct census census = {0};
    char folder[PATH_MAX];

    if (realpath(temporary_folder(given, "PMIX_SERVER_TMPDIR"), folder))
        scan_folder(&census, folder, LIMIT_SEARCH_DEPTH, &(int){LIMIT_SEARCH_FOLDERS});
    if (!(given && *given) && !(inherited && *inherited))
        scan_abstract_names(&census);
    return census;
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < census->count; i++)
        free(census->servers[i].address);
    free(census->servers);
    *census = (struct census){0};
}
