/* The list of a tool's servers, and the PMIx_tool_* calls that change it. */
#include "client/tool/servers.h"

#include "base/section.h"
#include "client/core/call.h"
#include "client/core/session.h"
#include "client/data/cache.h"
#include "event/listen.h"
#include "types/support.h"

#include <pmix_tool.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct attached_server {
    struct list node;
    struct link *link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list servers; /* in order of attachment */

static bool is_named(struct link *link, const pmix_proc_t *server)
{
    return server->nspace[0] && PMIx_Check_procid(link_server(link), server);
}

/* A reference to the live link to that server, or NULL. */
static struct link *find(const pmix_proc_t *server)
{
    struct link *found = NULL;

    section_lock(&lock);
    struct list_walk walk = LIST_WALK(&servers, struct attached_server, node);
    for (struct attached_server *attached; !found && (attached = list_walk_next(&walk));) {
        if (is_named(attached->link, server) && !link_lost(attached->link))
            found = link_ref(attached->link);
    }
    section_unlock(&lock);
    return found;
}

static bool is_held(const pmix_proc_t *server)
{
    struct link *link = find(server);

    link_unref(link);
    return link != NULL;
}

/* Takes one out of the list, and returns its link: the server of that name, or any for NULL. */
static struct link *take(const pmix_proc_t *server)
{
    struct link *link = NULL;

    section_lock(&lock);
    struct list_walk walk = LIST_WALK(&servers, struct attached_server, node);
    for (struct attached_server *attached; !link && (attached = list_walk_next(&walk));) {
        if (server && !is_named(attached->link, server))
            continue;
        link = attached->link;
        list_remove(&attached->node);
        free(attached);
    }
    section_unlock(&lock);
    return link;
}

static void close_all(void)
{
    for (struct link *link; (link = take(NULL));)
        link_close(link);
}

/* Takes the caller's reference. NULL is no server. */
static void make_primary(struct link *link)
{
    struct link *old = self_swap_link(link);

    if (old != link)
        cache_forget_others();
    link_unref(old);
    if (!link || !self.proc.nspace[0])
        return;

    pmix_proc_t *server = link_server(link);
    PMIx_Store_internal(&self.proc, PMIX_SERVER_NSPACE,
                        &(pmix_value_t){PMIX_STRING, .data.string = server->nspace});
    PMIx_Store_internal(&self.proc, PMIX_SERVER_RANK,
                        &(pmix_value_t){PMIX_PROC_RANK, .data.rank = server->rank});
}

static bool is_primary(const struct link *link)
{
    struct link *primary = self_link();

    link_unref(primary);
    return primary == link;
}

/* Consumes the link. */
static pmix_status_t leave(struct link *link)
{
    if (is_primary(link))
        make_primary(link_ref(self.home));
    listen_detach(link);

    pmix_status_t status = PMIX_SUCCESS;
    if (!link_lost(link))
        status = client_disconnect(link);
    link_close(link);
    return status;
}

/* Consumes the link. Listening to it makes its loss known at once. */
static pmix_status_t add(struct link *link)
{
    static struct cleanup cleanup = {.on_thread = close_all, .after_thread = close_all};
    struct link *lost = take(link_server(link));
    struct attached_server *attached = calloc(1, sizeof *attached);

    if (lost)
        leave(lost);

    pmix_status_t status = PMIX_ERR_NOMEM;
    if (attached)
        status = listen_attach(link);
    if (status != PMIX_SUCCESS) {
        free(attached);
        leave(link);
        return status;
    }
    attached->link = link;
    self_add_cleanup(&cleanup);
    section_lock(&lock);
    list_append(&servers, &attached->node);
    section_unlock(&lock);
    return PMIX_SUCCESS;
}

pmix_status_t servers_adopt(void)
{
    return add(self_link());
}

pmix_status_t servers_attach(struct attach_request *request, bool primary)
{
    request->name = self.proc;
    request->is_held = is_held;

    pmix_status_t status = PMIX_SUCCESS;
    if (self.home) /* a host goes on hearing its own server */
        status = listen_attach(self.home);
    if (status == PMIX_SUCCESS)
        status = search_and_join(request);
    if (status == PMIX_SUCCESS && request->link)
        status = add(request->link);
    if (status != PMIX_SUCCESS)
        return status;
    if (!self.proc.nspace[0])
        self.proc = request->name;
    if (primary)
        make_primary(find(&request->server));
    return PMIX_SUCCESS;
}

void servers_leave(void)
{
    for (struct link *link; (link = take(NULL));)
        leave(link);
}

static pmix_status_t check_call(const char *function, struct infos directives)
{
    if (!self_ready() || (!self.is_tool && self.role != ROLE_HOST))
        return PMIX_ERR_INIT;
    return support_check(function, directives);
}

bool PMIx_tool_is_connected(void)
{
    return self_is_connected();
}

static pmix_status_t attach(pmix_proc_t *proc, pmix_proc_t *server, struct infos directives,
                            bool primary)
{
    struct attach_request request = {.directives = directives};
    pmix_status_t status = check_call("PMIx_tool_attach_to_server", directives);

    if (status != PMIX_SUCCESS)
        return status;
    /* A host's calls stay with its own server until it says otherwise. */
    if (infos_flag(directives, PMIX_PRIMARY_SERVER) || (self.is_tool && !self_is_connected()))
        primary = true;
    status = servers_attach(&request, primary);
    if (status == PMIX_SUCCESS && proc)
        *proc = self.proc;
    if (status == PMIX_SUCCESS && server)
        *server = request.server;
    return status;
}

pmix_status_t PMIx_tool_attach_to_server(pmix_proc_t *proc, pmix_proc_t *server, pmix_info_t info[],
                                         size_t ninfo)
{
    return attach(proc, server, (struct infos){info, ninfo}, false);
}

pmix_status_t PMIx_tool_connect_to_server(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo)
{
    return attach(proc, NULL, (struct infos){info, ninfo}, true);
}

pmix_status_t PMIx_tool_disconnect(const pmix_proc_t *server)
{
    pmix_status_t status = check_call("PMIx_tool_disconnect", (struct infos){0});

    if (status != PMIX_SUCCESS)
        return status;
    if (!server)
        return PMIX_ERR_BAD_PARAM;

    struct link *link = take(server);
    if (!link)
        return PMIX_ERR_NOT_FOUND;
    return leave(link);
}

/* A launcher that the tool has started is a server too, and is found like any other. */
static pmix_status_t await_server(const pmix_proc_t *server, struct infos directives)
{
    struct info_array search = {0};

    info_array_copy(&search, directives);
    info_array_add(&search, PMIX_SERVER_NSPACE, server->nspace, PMIX_STRING);

    pmix_status_t status = search.error;
    if (status == PMIX_SUCCESS)
        status =
            servers_attach(&(struct attach_request){.directives = info_array_view(&search)}, true);
    info_array_free(&search);
    return status;
}

pmix_status_t PMIx_tool_set_server(const pmix_proc_t *server, pmix_info_t info[], size_t ninfo)
{
    struct infos directives = {info, ninfo};
    pmix_status_t status = check_call("PMIx_tool_set_server", directives);

    if (status != PMIX_SUCCESS)
        return status;
    if (!server)
        return PMIX_ERR_BAD_PARAM;

    struct link *link;
    if (self.home && is_named(self.home, server))
        link = link_ref(self.home);
    else
        link = find(server);

    if (link) {
        make_primary(link);
        return PMIX_SUCCESS;
    }
    if (infos_flag(directives, PMIX_WAIT_FOR_CONNECTION))
        return await_server(server, directives);
    return PMIX_ERR_UNREACH;
}

/* Appends the primary server, or else the others. False if memory is short. */
static bool list_servers_locked(bool primary, struct buf *names)
{
    struct list_walk walk = LIST_WALK(&servers, struct attached_server, node);

    for (struct attached_server *attached; (attached = list_walk_next(&walk));) {
        if (link_lost(attached->link) || is_primary(attached->link) != primary)
            continue;
        if (!buf_append(names, link_server(attached->link), sizeof(pmix_proc_t)))
            return false;
    }
    return true;
}

pmix_status_t PMIx_tool_get_servers(pmix_proc_t *procs[], size_t *count)
{
    pmix_status_t status = check_call("PMIx_tool_get_servers", (struct infos){0});
    struct buf found = {0};

    if (status != PMIX_SUCCESS)
        return status;
    if (!procs || !count)
        return PMIX_ERR_BAD_PARAM;
    section_lock(&lock);
    if (!list_servers_locked(true, &found) || !list_servers_locked(false, &found))
        status = PMIX_ERR_NOMEM;
    section_unlock(&lock);
    if (status != PMIX_SUCCESS)
        buf_free(&found);
    *procs = (pmix_proc_t *)(void *)found.bytes;
    *count = found.size / sizeof(pmix_proc_t);
    return status;
}
