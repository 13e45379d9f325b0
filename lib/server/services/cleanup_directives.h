/* The clean-up directives of one job control request. */
#ifndef SERVER_SERVICES_CLEANUP_DIRECTIVES_H
#define SERVER_SERVICES_CLEANUP_DIRECTIVES_H

#include "server/core/request.h"
#include "server/services/path_list.h"

/* All zeros is none. */
struct cleanup_paths {
    struct path_list removed; /* with the flags of remove_tree.h */
    struct path_list ignored;
};

bool is_cleanup_directive(const pmix_info_t *info);

/* Reads a rank's request. The paths are the caller's even after a failure. */
pmix_status_t cleanup_paths_read(struct cleanup_paths *paths, struct request *req);
size_t cleanup_paths_count(const struct cleanup_paths *paths);
void cleanup_paths_free(struct cleanup_paths *paths);

#endif
