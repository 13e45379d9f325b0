/* A socket on its way to becoming a rank's channel or port. It goes to the server's thread as a
 * host call, so that it stays behind the registrations that were made before it. */
#ifndef SERVER_PMI_OPENING_H
#define SERVER_PMI_OPENING_H

#include "server/core/host_call.h"

#include <sys/socket.h>

struct pmi_opening {
    struct host_call host_call; /* opening.c's */
    pmix_proc_t proc;
    int fd;             /* or -1 */
    bool listens;       /* it is the rank's port, and no channel yet */
    struct ucred maker; /* the host, or the process that has connected */
    struct buf input;   /* what has been read from the socket already */
    char **preput;
};

/* For any thread. Each consumes what the opening holds. */
pmix_status_t pmi_opening_send(struct pmi_opening *opening);
void pmi_opening_destruct(struct pmi_opening *opening);

#endif
