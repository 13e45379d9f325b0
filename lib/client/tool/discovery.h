/* The live servers of this machine, found by their sockets: in the temporary folder, and among the
 * abstract names, which also shows those whose folders lie elsewhere, as Slurm's do. */
#ifndef CLIENT_TOOL_DISCOVERY_H
#define CLIENT_TOOL_DISCOVERY_H

#include "types/types.h"

#include <sys/socket.h>

struct server_entry {
    char *address;
    struct ucred owner; /* the kernel's word; the pid is 0 if this process cannot see it */
};

struct discovery {
    struct server_entry *servers; /* each once, by rising pid */
    size_t count;
    pmix_status_t error;
};

/* PMIX_SERVER_TMPDIR, as a directive or a variable, confines it to that folder. */
struct discovery discovery_scan(struct infos directives);
void discovery_free(struct discovery *discovery);

#endif
