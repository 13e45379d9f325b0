/* Files and folders that ranks have registered for removal. */
#ifndef SERVER_SERVICES_CLEANUP_H
#define SERVER_SERVICES_CLEANUP_H

#include "server/core/request.h"

/* Takes the clean-up directives of a job control request by a rank. They are for that rank's end if
 * it is the only target, and otherwise for its job's. */
pmix_status_t cleanup_register(struct request *req, struct procs targets);

#endif
