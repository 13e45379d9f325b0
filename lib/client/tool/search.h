/* Finding a server for a tool, and being admitted by it. */
#ifndef CLIENT_TOOL_SEARCH_H
#define CLIENT_TOOL_SEARCH_H

#include "link/link.h"
#include "types/info_array.h"

struct attach_request {
    struct infos directives;
    pmix_proc_t name;                           /* the tool's, if it has one; then the one given */
    bool quiet;                                 /* a failure is no news to the user */
    bool (*is_held)(const pmix_proc_t *server); /* whether the tool has that server already */

    /* The outcome. The link is the caller's, and stays NULL if `server` is held already. */
    struct link *link;
    pmix_proc_t server;
};

/* Whether the directives choose a server, or leave that to a search. */
bool search_is_directed(struct infos directives);
/* Follows the Standard's order of precedence, and tries again as often as the directives say. */
pmix_status_t search_and_join(struct attach_request *request);
/* Adds the answer to PMIX_QUERY_AVAIL_SERVERS. */
void search_list(struct infos qualifiers, struct info_array *answers);

#endif
