/* Calling the host for a group's construct or destruct. */
#include "server/group/upcall.h"

#include "server/group/contribution.h"

bool group_host_can(void)
{
    return server.host.group;
}

static pmix_status_t call_group(pmix_group_operation_t operation, const struct collective *round,
                                struct infos directives, void *ticket)
{
    return server.host.group(operation, (char *)round->label, round->set.procs, round->set.count,
                             directives.items, directives.count, upcall_infos, ticket);
}

static pmix_status_t call_construct(struct collective *round, struct infos directives, void *ticket)
{
    return call_group(PMIX_GROUP_CONSTRUCT, round, directives, ticket);
}

static pmix_status_t call_destruct(struct collective *round, struct infos directives, void *ticket)
{
    return call_group(PMIX_GROUP_DESTRUCT, round, directives, ticket);
}

const struct exchange_route exchange_by_construct = {
    .call = call_construct,
    .data_key = PMIX_GROUP_ENDPT_DATA,
    .wrap = contribution_of_blob,
    .survey = contributions_survey,
};

const struct exchange_route exchange_by_destruct = {
    .call = call_destruct,
    .data_key = PMIX_GROUP_ENDPT_DATA,
    .wrap = contribution_of_blob,
    .survey = contributions_survey,
};
