/* The live servers of this machine, found by their sockets: in the temporary folder, and among the
 * abstract names, which also shows those whose folders lie elsewhere, as Slurm's do. */
#ifndef CLIENT_CENSUS_H
#define CLIENT_CENSUS_H

#include "types/types.h"

#include <sys/socket.h>

struct sighting {
    char *address;
    struct ucred owner; /* the kernel's word; the pid is 0 if this process cannot see it */
};

struct census {
    struct sighting *servers; /* each once, by rising pid */
    size_t count;
    pmix_status_t error;
};

/* PMIX_SERVER_TMPDIR, as a directive or a variable, confines it to that folder. */
struct census census_take(struct infos directives);
void census_free(struct census *census);

#endif
