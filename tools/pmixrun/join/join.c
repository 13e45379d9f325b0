/* What this pmixrun answers when another calls. Jobs find each other by ports.c or shared_names.c,
 * learn of each other by remote_jobs.c, and connect and fence by rounds.c. */
#include "join/join.h"

#include "join/ports.h"
#include "join/remote_jobs.h"
#include "join/rounds.h"
#include "join/rpc.h"
#include "join/shared_names.h"

static rpc_handler_fn *const handlers[RPC_METHOD_COUNT] = {
    [RPC_PORT_PUBLISH] = on_port_publish, [RPC_PORT_LOOKUP] = on_port_lookup,
    [RPC_FIND_NAMES] = on_find_names,     [RPC_DESCRIBE_JOB] = on_describe_job,
    [RPC_WATCH_JOB] = on_watch_job,       [RPC_DMODEX] = on_dmodex,
    [RPC_CONTRIBUTE] = on_contribute,
};

void join_start(bool share_names)
{
    shared_names_init(share_names);
    rpc_listen(handlers);
}

void join_job_done(const struct job *job)
{
    remote_jobs_tell_watchers(job);
    rounds_review();
}
