/* A server's hello brings the process's name, and the first jobs for its cache. */
#include "client/core/session.h"

#include "client/data/cache.h"
#include "runtime/self.h"

/* A server that is stopped, as under a debugger, finds a tool's farewell when it goes on. */
enum {
    TOOL_FINALIZE_DEADLINE_MS = 2000
};

/* Consumes the admission. */
static pmix_status_t take_admission(struct link_admission *admission, pmix_proc_t *name,
                                    struct link **link)
{
    const struct hello_results *hello = &admission->hello.results.hello;
    pmix_status_t status = cache_update(hello->jobs);

    if (status == PMIX_SUCCESS) {
        *name = hello->name;
        *link = admission->link;
        admission->link = NULL;
    }
    link_admission_free(admission);
    return status;
}

pmix_status_t client_join(void)
{
    struct link_admission admission;
    struct link *link = NULL;
    pmix_proc_t name;
    pmix_status_t status = link_join(&admission);

    if (status == PMIX_SUCCESS)
        status = take_admission(&admission, &name, &link);
    if (status == PMIX_SUCCESS)
        self_become_rank(&name, link);
    return status;
}

pmix_status_t client_connect(const char *address, struct native_handshake *handshake,
                             struct link **link)
{
    struct link_admission admission;
    pmix_status_t status = native_connect(address, handshake, &admission);

    *link = NULL;
    if (status != PMIX_SUCCESS)
        return status;
    return take_admission(&admission, &handshake->name, link);
}

pmix_status_t client_disconnect(struct link *link)
{
    struct link_request request = {.command = CMD_FINALIZE};
    struct link_reply reply;

    /* A rank waits as long as it takes, since the host has a say. */
    if (self.role != ROLE_CLIENT)
        request.deadline_ms = TOOL_FINALIZE_DEADLINE_MS;
    link_expect_end(link);

    pmix_status_t status = link_wait(link, &request, &reply);
    link_reply_free(&reply);
    if (status == PMIX_ERR_TIMEOUT)
        return PMIX_SUCCESS;
    return status;
}
