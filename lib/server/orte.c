#include "server/orte.h"

#include "server/roll.h"

#include <string.h>

bool orte_is_host(void)
{
    const char *name = server.proc.nspace;

    return *name && !name[strspn(name, "0123456789")];
}

void fence_upcall(const struct procset *set, struct infos directives, struct buf blob, void *ticket)
{
    struct procset members = *set;
    struct roll ranks = {0};

    if (procset_next_nspace(set, 0) < set->count && orte_is_host() &&
        roll_add(&ranks, set->procs, set->count, 0) == PMIX_SUCCESS)
        members = (struct procset){ranks.procs, ranks.count};
    upcall_returned(ticket, server.host.fence_nb(members.procs, members.count, directives.items,
                                                 directives.count, blob.bytes, blob.size,
                                                 upcall_modex, ticket));
    roll_free(&ranks); /* orted has copied them */
}
