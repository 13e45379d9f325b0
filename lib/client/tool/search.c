/* Anyone can make a socket that looks like a server's. So a search heeds only root's servers and
 * the user's own, while one that the user has named by file, URI or pid may be anybody's. A server
 * is first visited as a read-only tool, which tells its name and does not trouble its host. */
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
#include <sys/param.h>
#include <time.h>
#include <unistd.h>
#include <uvpmix.h>

struct search_attempt {
    struct attach_request *request;
    struct infos directives;
    char problem[512]; /* why the latest try failed; empty if the server has said so itself */
};

static const pmix_info_t read_only = {UVPMIX_TOOL_READ_ONLY,
                                      .value = {PMIX_BOOL, .data.flag = true}};

__attribute__((format(printf, 3, 4))) static pmix_status_t
fail(struct search_attempt *attempt, pmix_status_t status, const char *format, ...)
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

static uint64_t hello_deadline_ms(struct infos directives, uint64_t default_seconds)
{
    uint64_t timeout = timeout_ms(directives);

    if (timeout > 0)
        return timeout;
    return default_seconds * 1000;
}

static pmix_status_t ask_name(const struct server_entry *seen, struct infos directives,
                              pmix_proc_t *server)
{
    struct native_handshake handshake = {
        .role = ROLE_TOOL,
        .infos = {&read_only, 1},
        .server_uid = seen->owner.uid,
        .deadline_ms = hello_deadline_ms(directives, LIMIT_SEARCH_SECONDS),
    };
    struct link *link;
    pmix_status_t status = client_connect(seen->address, &handshake, &link);

    if (status == PMIX_SUCCESS)
        *server = *link_server(link);
    link_close(link);
    return status;
}

static pmix_status_t explain_refusal(struct search_attempt *attempt, pmix_status_t status,
                                     pid_t pid)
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
static pmix_status_t join(struct search_attempt *attempt, const struct server_entry *seen,
                          const char *wanted)
{
    struct attach_request *request = attempt->request;
    struct native_handshake handshake = {
        .role = ROLE_TOOL,
        .name = request->name,
        .infos = attempt->directives,
        .server_uid = seen->owner.uid,
        .deadline_ms = hello_deadline_ms(attempt->directives, LIMIT_HELLO_SECONDS),
    };
    pmix_status_t status = ask_name(seen, attempt->directives, &request->server);

    if (wanted && (status != PMIX_SUCCESS || strcmp(wanted, request->server.nspace) != 0))
        return PMIX_ERR_NOT_FOUND;
    if (status == PMIX_SUCCESS && request->is_held(&request->server))
        return PMIX_SUCCESS;
    /* A system server's host may admit a user who has no job, and so cannot just look. */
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

static pmix_status_t by_uri(struct search_attempt *attempt, const char *uri, bool named)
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

static pmix_status_t by_file(struct search_attempt *attempt, const char *path, bool named)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct rendezvous found;

    if (fd < 0) {
        pmix_status_t status = PMIX_ERR_UNREACH;

        if (errno == EACCES)
            status = PMIX_ERR_NO_PERMISSIONS;
        return fail(attempt, status, "cannot open the rendezvous file %s: %s", path,
                    strerror(errno));
    }

    const char *problem = rendezvous_read(fd, &found);
    close(fd);
    if (problem)
        return fail(attempt, PMIX_ERR_BAD_PARAM, "cannot use %s: %s", path, problem);
    return by_uri(attempt, found.uri, named);
}

static pmix_status_t by_system(struct search_attempt *attempt)
{
    char *path = rendezvous_system_path(infos_string(attempt->directives, PMIX_SYSTEM_TMPDIR));

    if (!path)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = by_file(attempt, path, false);
    free(path);
    return status;
}

/* A pid of 0 leaves the choice to trust. */
static bool is_candidate(const struct server_entry *seen, int64_t pid, bool only_looking)
{
    if (pid)
        return seen->owner.pid == pid;
    return is_trusted(seen->owner.uid, only_looking);
}

static pmix_status_t join_first(struct search_attempt *attempt, const struct discovery *discovery,
                                pid_t pid, const char *nspace)
{
    bool only_looking = infos_flag(attempt->directives, UVPMIX_TOOL_READ_ONLY);
    bool is_named = pid || nspace;

    for (size_t i = 0; i < discovery->count; i++) {
        const struct server_entry *seen = &discovery->servers[i];

        if (!is_candidate(seen, pid, only_looking))
            continue;

        /* The server that was named has the last word. Otherwise any new one will do. */
        pmix_status_t status = join(attempt, seen, nspace);
        if (is_named && status != PMIX_ERR_NOT_FOUND)
            return status;
        if (attempt->request->link)
            return status;
    }
    return PMIX_ERR_UNREACH;
}

/* The first server that fits and admits the tool. A pid of 0 and a NULL namespace fit all. */
static pmix_status_t by_discovery(struct search_attempt *attempt, pid_t pid, const char *nspace)
{
    struct discovery discovery = discovery_scan(attempt->directives);

    /* A server that refuses the tool puts its own reason in the place of this one. */
    if (pid)
        fail(attempt, PMIX_ERR_UNREACH, "found no server with pid %d", pid);
    else if (nspace)
        fail(attempt, PMIX_ERR_UNREACH, "found no server named %s", nspace);
    else
        fail(attempt, PMIX_ERR_UNREACH, "found no server");

    pmix_status_t status = join_first(attempt, &discovery, pid, nspace);
    if (status != PMIX_SUCCESS && discovery.error != PMIX_SUCCESS)
        status = discovery.error;
    discovery_free(&discovery);
    return status;
}

static pmix_status_t refuse_tcp(struct search_attempt *attempt, bool has_server_uri)
{
    pmix_status_t status = PMIX_ERR_NOT_SUPPORTED;

    if (has_server_uri) /* the Standard allows only one of the two */
        status = PMIX_ERR_BAD_PARAM;
    return fail(attempt, status, "uvpmix does not speak TCP: give PMIX_SERVER_URI alone");
}

static pmix_status_t try_once(struct search_attempt *attempt)
{
    struct infos directives = attempt->directives;
    const char *file = infos_string(directives, PMIX_TOOL_ATTACHMENT_FILE);
    const char *uri = infos_string(directives, PMIX_SERVER_URI);
    const char *nspace = infos_string(directives, PMIX_SERVER_NSPACE);
    int64_t pid = infos_integer(directives, PMIX_SERVER_PIDINFO, 0);

    if (file)
        return by_file(attempt, file, true);
    if (infos_find(directives, PMIX_TCP_URI))
        return refuse_tcp(attempt, uri != NULL);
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

static uint64_t retry_delay_ms(struct infos directives, bool waits)
{
    int64_t default_seconds = 1;

    if (waits)
        default_seconds = 0;

    int64_t seconds = infos_integer(directives, PMIX_CONNECT_RETRY_DELAY, default_seconds);
    if (seconds <= 0 || seconds >= INT_MAX / 1000)
        return RETRY_MS;
    return (uint64_t)seconds * 1000;
}

static void sleep_ms(uint64_t ms)
{
    struct timespec pause = {.tv_sec = (time_t)(ms / 1000), .tv_nsec = (long)(ms % 1000) * 1000000};

    nanosleep(&pause, NULL);
}

static pmix_status_t try_repeatedly(struct search_attempt *attempt)
{
    struct infos directives = attempt->directives;
    bool waits = infos_flag(directives, PMIX_WAIT_FOR_CONNECTION);
    int64_t retries = infos_integer(directives, PMIX_CONNECT_MAX_RETRIES, 0);
    uint64_t deadline = UINT64_MAX;

    if (timeout_ms(directives) > 0)
        deadline = now_ms() + timeout_ms(directives);
    for (int64_t retried = 0;; retried++) {
        pmix_status_t status = try_once(attempt);
        if (status != PMIX_ERR_UNREACH || (!waits && retried >= retries))
            return status;

        uint64_t now = now_ms();
        if (now >= deadline)
            return PMIX_ERR_TIMEOUT;
        sleep_ms(MIN(retry_delay_ms(directives, waits), deadline - now));
    }
}

pmix_status_t search_and_join(struct attach_request *request)
{
    struct search_attempt attempt = {request, request->directives, ""};
    pmix_status_t status = try_repeatedly(&attempt);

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
    struct info_array attributes = {0};
    struct buf uri = {0};

    if (status != PMIX_SUCCESS && status != PMIX_ERR_TIMEOUT)
        return;
    if (!buf_printf(&uri, URI_SCHEME "%s", seen->address))
        info_array_fail(&attributes, PMIX_ERR_NOMEM);
    info_array_add(&attributes, PMIX_NSPACE, server.nspace, PMIX_STRING);
    info_array_add(&attributes, PMIX_RANK, &server.rank, PMIX_PROC_RANK);
    info_array_add(&attributes, PMIX_SERVER_URI, uri.bytes, PMIX_STRING);
    info_array_add(&attributes, PMIX_SERVER_PIDINFO, &seen->owner.pid, PMIX_PID);
    info_array_add(&attributes, PMIX_USERID, &(uint32_t){seen->owner.uid}, PMIX_UINT32);
    info_array_nest(list, PMIX_SERVER_INFO_ARRAY, &attributes);
    buf_free(&uri);
}

void search_list(struct infos qualifiers, struct info_array *answers)
{
    struct discovery discovery = discovery_scan(qualifiers);
    struct info_array list = {.error = discovery.error};
    int64_t pid = infos_integer(qualifiers, PMIX_SERVER_PIDINFO, 0);

    for (size_t i = 0; i < discovery.count; i++) {
        if (is_candidate(&discovery.servers[i], pid, true))
            describe(&list, &discovery.servers[i], qualifiers);
    }
    discovery_free(&discovery);
    info_array_nest(answers, PMIX_QUERY_AVAIL_SERVERS, &list);
}
