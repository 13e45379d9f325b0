/* Anyone can make a socket that looks like a server's. So a search heeds only root's servers and
 * the user's own, while one that the user has named by file, URI or pid may be anybody's. A server
 * is first visited as a guest, which tells its name and does not trouble its host. */
#include "client/tool/search.h"

#include "base/diag.h"
#include "base/limits.h"
#include "client/core/call.h"
#include "client/core/session.h"
#include "client/tool/discovery.h"
#include "progress/progress.h"
#include "wire/address.h"
#include "wire/rendezvous.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uvpmix.h>

struct attempt {
    struct attach_request *request;
    struct infos directives;
    char problem[512]; /* why the latest try failed; empty if the server has said so itself */
};

static const pmix_info_t read_only = {UVPMIX_TOOL_READ_ONLY,
                                      .value = {PMIX_BOOL, .data.flag = true}};

__attribute__((format(printf, 3, 4))) static pmix_status_t
fail(struct attempt *attempt, pmix_status_t status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(attempt->problem, sizeof attempt->problem, format, args);
    va_end(args);
    return status;
}

static bool is_trusted(uid_t uid, bool only_looking)
{
    return uid == 0 || uid == geteuid() || (only_looking && geteuid() == 0);
}

static uint64_t deadline_of(struct infos directives, uint64_t seconds)
{
    return timeout_ms(directives) ? timeout_ms(directives) : seconds * 1000;
}

static pmix_status_t ask_name(const struct server_entry *seen, struct infos directives,
                              pmix_proc_t *server)
{
    struct native_handshake handshake = {
        ROLE_TOOL, .infos = {&read_only, 1}, .server_uid = seen->owner.uid,
        .deadline_ms = deadline_of(directives, LIMIT_SEARCH_SECONDS)};
    struct link *link;
    pmix_status_t status = client_connect(seen->address, &handshake, &link);

    if (status == PMIX_SUCCESS)
        *server = *link_server(link);
    link_close(link);
    return status;
}

static pmix_status_t explain_refusal(struct attempt *attempt, pmix_status_t status, pid_t pid)
{
    if (status == PMIX_ERR_TIMEOUT)
        return fail(attempt, status, "the server of pid %d does not answer", pid);
    if (status == PMIX_ERR_NOT_SUPPORTED)
        return fail(attempt, status, "the host of pid %d admits no tools", pid);
    if (status == PMIX_ERR_NO_PERMISSIONS)
        return fail(attempt, status, "the server of pid %d does not admit uid %u", pid, geteuid());
    return fail(attempt, status, "the server of pid %d has refused this tool: %s", pid,
                PMIx_Error_string(status));
}

/* With a `wanted` namespace, any other server gives PMIX_ERR_NOT_FOUND. */
static pmix_status_t join(struct attempt *attempt, const struct server_entry *seen,
                          const char *wanted)
{
    struct attach_request *request = attempt->request;
    struct native_handshake handshake = {
        ROLE_TOOL, request->name, .infos = attempt->directives, .server_uid = seen->owner.uid,
        .deadline_ms = deadline_of(attempt->directives, LIMIT_HELLO_SECONDS)};
    pmix_status_t status = ask_name(seen, attempt->directives, &request->server);

    if (wanted && (status != PMIX_SUCCESS || strcmp(wanted, request->server.nspace) != 0))
        return PMIX_ERR_NOT_FOUND;
    if (status == PMIX_SUCCESS && request->is_held(&request->server))
        return PMIX_SUCCESS;
    /* A system server's host may admit a user who has no job, and so cannot be a guest. */
    if (status != PMIX_ERR_TIMEOUT)
        status = client_connect(seen->address, &handshake, &request->link);
    if (status != PMIX_SUCCESS)
        return explain_refusal(attempt, status, seen->owner.pid);
    request->server = *link_server(request->link);
    if (!request->name.nspace[0])
        request->name = handshake.name;
    if (request->is_held(&request->server)) {
        client_disconnect(request->link);
        link_close(request->link);
        request->link = NULL;
    }
    return PMIX_SUCCESS;
}

static pmix_status_t by_uri(struct attempt *attempt, const char *uri, bool named)
{
    struct server_entry seen = {(char *)uri_address(uri), {0}};

    if (!seen.address)
        return fail(attempt, PMIX_ERR_BAD_PARAM,
                    "\"%s\" is not the URI of a uvpmix server, which starts with " URI_SCHEME, uri);
    if (!address_probe(seen.address, &seen.owner))
        return fail(attempt, PMIX_ERR_UNREACH, "cannot connect to the server at %s: %s",
                    seen.address, strerror(errno));
    if (!named && !is_trusted(seen.owner.uid, false))
        return fail(attempt, PMIX_ERR_INVALID_CRED, "the system server at %s runs as uid %u",
                    seen.address, seen.owner.uid);
    return join(attempt, &seen, NULL);
}

static pmix_status_t by_file(struct attempt *attempt, const char *path, bool named)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct rendezvous found;

    if (fd < 0)
        return fail(attempt, errno == EACCES ? PMIX_ERR_NO_PERMISSIONS : PMIX_ERR_UNREACH,
                    "cannot open the rendezvous file %s: %s", path, strerror(errno));

    const char *problem = rendezvous_read(fd, &found);
    close(fd);
    return problem ? fail(attempt, PMIX_ERR_BAD_PARAM, "cannot use %s: %s", path, problem)
                   : by_uri(attempt, found.uri, named);
}

static pmix_status_t by_system(struct attempt *attempt)
{
    char *path = rendezvous_system_path(infos_string(attempt->directives, PMIX_SYSTEM_TMPDIR));
    pmix_status_t status = path ? by_file(attempt, path, false) : PMIX_ERR_NOMEM;

    free(path);
    return status;
}

/* The first server that fits and admits the tool. A pid of 0 and a NULL namespace fit all. */
static pmix_status_t by_discovery(struct attempt *attempt, pid_t pid, const char *nspace)
{
    struct discovery discovery = discovery_scan(attempt->directives);
    bool only_looking = infos_flag(attempt->directives, UVPMIX_TOOL_READ_ONLY);
    pmix_status_t status = PMIX_ERR_UNREACH;

    if (pid)
        fail(attempt, status, "found no server with pid %d", pid);
    else
        fail(attempt, status, "found no server%s%s", nspace ? " named " : "", nspace ? nspace : "");
    for (size_t i = 0; i < discovery.count && status != PMIX_SUCCESS; i++) {
        const struct server_entry *seen = &discovery.servers[i];

        if (pid ? seen->owner.pid != pid : !is_trusted(seen->owner.uid, only_looking))
            continue;
        status = join(attempt, seen, nspace);
        if (pid || nspace ? status == PMIX_ERR_NOT_FOUND : !attempt->request->link)
            status = PMIX_ERR_UNREACH;
        else
            break;
    }
    if (status != PMIX_SUCCESS && discovery.error != PMIX_SUCCESS)
        status = discovery.error;
    discovery_free(&discovery);
    return status;
}

static pmix_status_t try_once(struct attempt *attempt)
{
    struct infos directives = attempt->directives;
    const char *file = infos_string(directives, PMIX_TOOL_ATTACHMENT_FILE);
    const char *uri = infos_string(directives, PMIX_SERVER_URI);
    const char *nspace = infos_string(directives, PMIX_SERVER_NSPACE);
    int64_t pid = infos_integer(directives, PMIX_SERVER_PIDINFO, 0);

    if (file)
        return by_file(attempt, file, true);
    if (infos_find(directives, PMIX_TCP_URI))
        return fail(attempt, uri ? PMIX_ERR_BAD_PARAM : PMIX_ERR_NOT_SUPPORTED,
                    "uvpmix does not speak TCP: give PMIX_SERVER_URI alone");
    if (uri)
        return by_uri(attempt, uri, true);
    if (pid > 0 && pid <= INT_MAX)
        return by_discovery(attempt, (pid_t)pid, NULL);
    if (nspace && !pid)
        return by_discovery(attempt, 0, nspace);
    if (infos_flag(directives, PMIX_CONNECT_TO_SYSTEM) && !pid)
        return by_system(attempt);
    if (search_is_directed(directives))
        return fail(attempt, PMIX_ERR_BAD_PARAM, "the choice of a server has a bad type or value");
    if (infos_flag(directives, PMIX_CONNECT_SYSTEM_FIRST) && by_system(attempt) == PMIX_SUCCESS &&
        attempt->request->link)
        return PMIX_SUCCESS;
    return by_discovery(attempt, 0, NULL);
}

bool search_is_directed(struct infos directives)
{
    static const char keys[][20] = {PMIX_TOOL_ATTACHMENT_FILE, PMIX_SERVER_URI, PMIX_TCP_URI,
                                    PMIX_SERVER_PIDINFO, PMIX_SERVER_NSPACE};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (infos_find(directives, keys[i]))
            return true;
    }
    return infos_flag(directives, PMIX_CONNECT_TO_SYSTEM);
}

/* With no delay given, the tries come quickly, for a server that is just starting. */
enum {
    RETRY_MS = 20
};

pmix_status_t search_and_join(struct attach_request *request)
{
    struct infos directives = request->directives;
    struct attempt attempt = {request, directives, ""};
    bool waits = infos_flag(directives, PMIX_WAIT_FOR_CONNECTION);
    uint64_t deadline = timeout_ms(directives) ? now_ms() + timeout_ms(directives) : UINT64_MAX;
    int64_t retries = infos_integer(directives, PMIX_CONNECT_MAX_RETRIES, 0);
    int64_t delay = infos_integer(directives, PMIX_CONNECT_RETRY_DELAY, waits ? 0 : 1);
    pmix_status_t status;

    while ((status = try_once(&attempt)) == PMIX_ERR_UNREACH && (waits || retries-- > 0)) {
        uint64_t now = now_ms();
        uint64_t pause = delay > 0 && delay < INT_MAX / 1000 ? (uint64_t)delay * 1000 : RETRY_MS;

        if (now >= deadline) {
            status = PMIX_ERR_TIMEOUT;
            break;
        }
        pause = pause < deadline - now ? pause : deadline - now;
        nanosleep(&(struct timespec){(time_t)(pause / 1000), (long)(pause % 1000) * 1000000}, NULL);
    }
    if (status != PMIX_SUCCESS && !request->quiet && attempt.problem[0])
        diag("%s", attempt.problem);
    return status;
}

/* A server that does not answer is listed without a name: it may be the one that is stuck. */
static void describe(struct info_array *list, const struct server_entry *seen,
                     struct infos qualifiers)
{
    pmix_proc_t server = {0};
    pmix_status_t status = ask_name(seen, qualifiers, &server);
    struct info_array facts = {0};
    struct buf uri = {0};

    if (status != PMIX_SUCCESS && status != PMIX_ERR_TIMEOUT)
        return;
    if (!buf_printf(&uri, URI_SCHEME "%s", seen->address))
        info_array_fail(&facts, PMIX_ERR_NOMEM);
    info_array_add(&facts, PMIX_NSPACE, server.nspace, PMIX_STRING);
    info_array_add(&facts, PMIX_RANK, &server.rank, PMIX_PROC_RANK);
    info_array_add(&facts, PMIX_SERVER_URI, uri.bytes, PMIX_STRING);
    info_array_add(&facts, PMIX_SERVER_PIDINFO, &seen->owner.pid, PMIX_PID);
    info_array_add(&facts, PMIX_USERID, &(uint32_t){seen->owner.uid}, PMIX_UINT32);
    info_array_nest(list, PMIX_SERVER_INFO_ARRAY, &facts);
    buf_free(&uri);
}

void search_list(struct infos qualifiers, struct info_array *answers)
{
    struct discovery discovery = discovery_scan(qualifiers);
    struct info_array list = {.error = discovery.error};
    int64_t pid = infos_integer(qualifiers, PMIX_SERVER_PIDINFO, 0);

    for (const struct server_entry *seen = discovery.servers;
         seen && seen < discovery.servers + discovery.count; seen++) {
        if (pid ? seen->owner.pid == pid : is_trusted(seen->owner.uid, true))
            describe(&list, seen, qualifiers);
    }
    discovery_free(&discovery);
    info_array_nest(answers, PMIX_QUERY_AVAIL_SERVERS, &list);
}
