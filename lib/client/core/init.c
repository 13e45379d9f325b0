/* The client part of a process (runtime/life.h): finding and leaving its server, and Abort. */
#include "base/diag.h"
#include "client/api/event.h"
#include "client/core/call.h"
#include "client/data/cache.h"
#include "progress/progress.h"
#include "runtime/life.h"
#include "types/support.h"
#include "wire/address.h"
#include "wire/environment.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ABORT_DEADLINE_MS = 5000
};

static pmix_status_t read_name(pmix_proc_t *proc)
{
    const char *nspace = getenv("PMIX_NAMESPACE");
    const char *rank = getenv("PMIX_RANK");
    char *end = NULL;
    unsigned long number = rank ? strtoul(rank, &end, 10) : 0;

    if (!nspace || !*nspace || strlen(nspace) > PMIX_MAX_NSLEN || end == rank || *end ||
        number >= PMIX_RANK_VALID) {
        diag("PMIX_NAMESPACE and PMIX_RANK do not name a process: \"%s\" and \"%s\"",
             nspace ? nspace : "", rank ? rank : "");
        return PMIX_ERR_BAD_PARAM;
    }
    PMIx_Load_procid(proc, nspace, (pmix_rank_t)number);
    return PMIX_SUCCESS;
}

static pmix_status_t join_server(const struct server_contact *contact)
{
    struct handshake handshake = {.role = ROLE_CLIENT, .secret = contact->secret};
    const char *abstract = contact->abstract;
    const char *path = contact->path;
    struct link *link = NULL;
    int error = 0;
    pmix_status_t status = read_name(&handshake.proc);

    if (status != PMIX_SUCCESS)
        return status;
    if (abstract && *abstract)
        status = client_connect(abstract, &handshake, &link, &error);
    if (!link && (error || status == PMIX_SUCCESS || status == PMIX_ERR_INVALID_CRED))
        status = client_connect(path, &handshake, &link, &error);
    if (error)
        diag("cannot connect to the server at %s: %s", path, strerror(error));
    if (status == PMIX_SUCCESS)
        self_become_rank(&handshake.proc, link);
    return status;
}

/* With no server, the process is a job of its own. */
static pmix_status_t become_singleton(void)
{
    char hostname[200] = "";
    pmix_proc_t proc = {.rank = 0};
    struct buf bytes = {0};

    gethostname(hostname, sizeof hostname - 1);
    snprintf(proc.nspace, sizeof proc.nspace, "singleton.%s.%d", hostname, (int)getpid());

    const pmix_info_t infos[] = {
        {PMIX_NODE_MAP, .value = {PMIX_STRING, .data.string = hostname}},
        {PMIX_PROC_MAP, .value = {PMIX_STRING, .data.string = (char[]){"0"}}},
    };
    struct job_source source = {proc.nspace, hostname, 1, .infos = {infos, COUNT_OF(infos)}};
    pmix_status_t status = job_build(&source, &bytes);
    if (status == PMIX_SUCCESS)
        status = cache_set_job(proc.nspace, segment_copy(1, bytes.bytes, bytes.size));
    buf_free(&bytes);
    if (status == PMIX_SUCCESS)
        self_become_rank(&proc, NULL);
    return status;
}

pmix_status_t client_join(void)
{
    struct server_contact contact;

    switch (contact_import(&contact)) {
    case LAUNCHER_NONE:
        return become_singleton();
    case LAUNCHER_UVPMIX:
        return join_server(&contact);
    case LAUNCHER_OPENPMIX:
        diag("this process has loaded uvpmix " UVPMIX_VERSION
             ", but its server is OpenPMIx: both must use the same libpmix.so.2");
        return PMIX_ERR_NOT_SUPPORTED;
    case LAUNCHER_UNKNOWN:
        break;
    }
    diag("this process is a rank of %s, but has no PMIX_UVPMIX_SERVER: pass on all PMIX_* "
         "variables, or unset PMIX_NAMESPACE to run alone",
         getenv("PMIX_NAMESPACE"));
    return PMIX_ERR_INIT;
}

static pmix_status_t declare(struct init_call *call)
{
    declare_model(call->directives);
    return PMIX_SUCCESS;
}

static pmix_status_t start(struct init_call *call)
{
    pmix_status_t status = client_join();

    /* That status tells Open MPI 5 that it is a singleton, and it would go on and hang. */
    if (status == PMIX_ERR_UNREACH)
        return PMIX_ERR_INIT;
    if (status != PMIX_SUCCESS)
        return status;
    call->became_singleton = client_is_singleton();
    status = hold_for_debugger();
    if (status != PMIX_SUCCESS)
        return status;
    return declare(call);
}

/* A server that is lost is no reason to fail: all is released either way. */
static pmix_status_t stop(struct infos directives)
{
    pmix_status_t status = PMIX_SUCCESS;

    if (infos_flag(directives, PMIX_EMBED_BARRIER))
        status = PMIx_Fence(NULL, 0, NULL, 0);

    struct link *link = self_rank_link();
    if (link)
        client_disconnect(link);
    link_unref(link);
    return status;
}

const struct part part_client = {PART_CLIENT, .start = start, .init_again = declare, .stop = stop};

pmix_status_t PMIx_Init(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo)
{
    struct init_call call = {.directives = {info, ninfo}, .name = proc};
    pmix_status_t status = support_check("PMIx_Init", call.directives);

    if (status != PMIX_SUCCESS)
        return status;
    status = life_init(&part_client, &call);
    /* Open MPI 5 expects this of a singleton, and a library that works all the same. */
    if (status == PMIX_SUCCESS && call.became_singleton)
        return PMIX_ERR_UNREACH;
    return status;
}

int PMIx_Initialized(void)
{
    return self_ready();
}

pmix_status_t PMIx_Finalize(const pmix_info_t info[], size_t ninfo)
{
    struct infos directives = {info, ninfo};
    pmix_status_t status = support_check("PMIx_Finalize", directives);

    if (status != PMIX_SUCCESS)
        return status;
    return life_finalize(&part_client, directives);
}

/* Our own thread makes all progress, so a caller that polls only needs to let it run. */
void PMIx_Progress(void)
{
    sched_yield();
}

void PMIx_Progress_thread_stop(const pmix_info_t *info, size_t ninfo)
{
    if (self_ready() &&
        support_check("PMIx_Progress_thread_stop", (struct infos){info, ninfo}) == PMIX_SUCCESS)
        progress_park();
}

pmix_status_t PMIx_Abort(int status, const char msg[], pmix_proc_t procs[], size_t nprocs)
{
    struct msg request = {.command = CMD_ABORT, .deadline_ms = ABORT_DEADLINE_MS};

    put_int(&request.out, status);
    put_str(&request.out, msg);
    put_items(&request.out, PMIX_PROC, procs, procs ? nprocs : 0);
    return client_wait_op(&request);
}
