/* The host's part in a group. The library gathers the members and keeps the group; what is left is
 * a context id that no other group of the session has. */
#include "host/groups.h"

#include "host/upcall.h"
#include "io/sink.h"
#include "join/remote_jobs.h"

static bool reaches_another_pmixrun(const struct upcall *call)
{
    for (size_t i = 0; i < call->proc_count; i++) {
        if (remote_job_state(call->procs[i].nspace) != REMOTE_UNKNOWN)
            return true;
    }
    return false;
}

void serve_group(const struct upcall *call)
{
    /* All but the first are the library's. */
    static const char *const known[] = {
        PMIX_GROUP_ASSIGN_CONTEXT_ID,  PMIX_TIMEOUT,          PMIX_GROUP_LEADER,
        PMIX_GROUP_OPTIONAL,           PMIX_GROUP_LOCAL_ONLY, PMIX_GROUP_FT_COLLECTIVE,
        PMIX_GROUP_NOTIFY_TERMINATION, PMIX_GROUP_INFO,       NULL};
    static size_t last_id;
    struct infos results = {0};

    if (upcall_demands_more(call, known)) {
        upcall_answer_infos(call, PMIX_ERR_NOT_SUPPORTED, &results);
        return;
    }
    if (reaches_another_pmixrun(call)) {
        say("cannot make a group with the ranks of another pmixrun");
        upcall_answer_infos(call, PMIX_ERR_NOT_SUPPORTED, &results);
        return;
    }
    /* The library takes a job that it does not know to be on another node, and we have none. */
    if (!info_true(upcall_info(call, PMIX_GROUP_LOCAL_ONLY))) {
        upcall_answer_infos(call, PMIX_ERR_NOT_FOUND, &results);
        return;
    }
    if (call->code == PMIX_GROUP_CONSTRUCT &&
        info_true(upcall_info(call, PMIX_GROUP_ASSIGN_CONTEXT_ID))) {
        last_id++;
        infos_add(&results, PMIX_GROUP_CONTEXT_ID, &last_id, PMIX_SIZE);
    }
    upcall_answer_infos(call, PMIX_SUCCESS, &results);
}
