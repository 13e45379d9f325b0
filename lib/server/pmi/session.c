/* The one task of a job is often a shell, which runs many MPI programs: in turn, side by side, or
 * through a parent that closes descriptors. One PMI_FD cannot serve them, and MPICH 5 refuses to
 * run beside PMIx's variables without PMI. So such a task gets a PMI_PORT.
 *
 * Each connection is a session, a world of one rank with keys of its own. It needs nothing of the
 * host and is no client of the server, so a program that aborts or dies does not end the shell. */
#include "server/pmi/session.h"

#include "base/limits.h"
#include "pmi/pmi.h"
#include "server/pmi/port.h"
#include "wire/loopback.h"
#include "wire/trace.h"

#include <errno.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 4096
};

struct pmi_session {
    struct list node;
    int fd;
    struct watch watch;
    struct pmi_engine engine;
    struct buf output;
    struct budget budget;
    struct kv_table keys;       /* the values of both tables are plain text, with its NUL */
    struct kv_table attributes; /* of the node */
};

static struct task_port {
    pmix_proc_t proc;
    struct pmi_port *port; /* NULL while closed */
    uint16_t number;
    struct list sessions;
} task;

static void session_free(struct pmi_session *session)
{
    list_remove(&session->node);
    watch_stop(&session->watch);
    close(session->fd);
    pmi_engine_free(&session->engine);
    buf_free(&session->output);
    kv_table_free(&session->keys);
    kv_table_free(&session->attributes);
    free(session);
}

static struct pmi_reply failure(pmix_status_t status)
{
    return (struct pmi_reply){.error = PMIx_Error_string(status)};
}

static struct pmi_reply put(struct kv_table *table, const struct pmi_request *request)
{
    struct kv_entry entry = {PMIX_GLOBAL, request->key, request->value, strlen(request->value) + 1};
    pmix_status_t status = kv_table_set(table, &entry);

    if (status != PMIX_SUCCESS)
        return failure(status);
    return (struct pmi_reply){0};
}

static struct pmi_reply get(const struct kv_table *table, const char *key)
{
    const struct kv_entry *entry = kv_table_find(table, key);

    if (!entry)
        return (struct pmi_reply){.value = NULL};
    return (struct pmi_reply){.value = entry->value};
}

static const char *job_attribute(const char *key)
{
    if (strcmp(key, "PMI_process_mapping") == 0)
        return "(vector,(0,1,1))";
    if (strcmp(key, "universeSize") == 0)
        return "1";
    return NULL;
}

static struct pmi_reply answer(struct pmi_session *session, const struct pmi_request *request)
{
    if (request->problem[0])
        return (struct pmi_reply){0}; /* the engine words the error */

    switch (request->op) {
    case PMI_JOB_ID:
        return (struct pmi_reply){.value = task.proc.nspace};
    case PMI_RING:
        return (struct pmi_reply){.value = request->right, .right = request->value};
    case PMI_PUT:
        return put(&session->keys, request);
    case PMI_PUT_NODE:
        return put(&session->attributes, request);
    case PMI_GET:
        if (job_attribute(request->key))
            return (struct pmi_reply){.value = job_attribute(request->key)};
        return get(&session->keys, request->key);
    case PMI_GET_NODE:
        return get(&session->attributes, request->key);
    case PMI_GET_JOB:
        return (struct pmi_reply){.value = job_attribute(request->key)};
    case PMI_CONNECT:
    case PMI_PUBLISH:
    case PMI_UNPUBLISH:
    case PMI_LOOKUP:
    case PMI_SPAWN:
        return failure(PMIX_ERR_NOT_SUPPORTED);
    default:
        return (struct pmi_reply){.size = 1};
    }
}

/* This and the next two give false if the session is over. */
static bool flush(struct pmi_session *session)
{
    struct buf *output = &session->output;

    if (output->size == 0)
        return true;

    ssize_t sent = send(session->fd, output->bytes, output->size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0)
        return errno == EAGAIN || errno == EINTR;
    trace_pmi(TO_PEER, &task.proc, output->bytes, (size_t)sent);
    buf_consume(output, (size_t)sent);
    return true;
}

static bool receive(struct pmi_session *session)
{
    char bytes[READ_BYTES];
    ssize_t size = recv(session->fd, bytes, sizeof bytes, MSG_DONTWAIT);

    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR);
    loopback_acknowledge(session->fd);
    trace_pmi(FROM_PEER, &task.proc, bytes, (size_t)size);
    pmi_feed(&session->engine, bytes, (size_t)size);
    return true;
}

/* A program that does not read its replies is not served further. */
static bool serve(struct pmi_session *session)
{
    bool open = flush(session);

    while (open && session->output.size == 0) {
        struct pmi_request *request = pmi_next(&session->engine);

        if (!request)
            return !session->engine.problem[0];

        struct pmi_reply reply = answer(session, request);
        if (request->op == PMI_ABORT || !pmi_write_reply(request, &reply, &session->output))
            open = false;
        else
            open = flush(session);
        pmi_request_free(request);
    }
    return open;
}

static void on_session_ready(struct watch *watch, int events)
{
    struct pmi_session *session = CONTAINER_OF(watch, struct pmi_session, watch);
    bool open = true;

    if (events & UV_READABLE)
        open = receive(session);
    if (open)
        open = serve(session);

    if (!open)
        session_free(session);
    else if (session->output.size > 0)
        watch_set(watch, UV_WRITABLE);
    else
        watch_set(watch, UV_READABLE);
}

static void session_open(const struct local_client *client, int fd)
{
    struct pmi_session *session = calloc(1, sizeof *session);

    (void)client;
    if (!session) {
        close(fd);
        return;
    }
    session->fd = fd;
    session->budget = (struct budget){.limit = LIMIT_PEER_BYTES, .parent = &server.budget};
    session->engine.budget = &session->budget;
    session->keys.budget = &session->budget;
    session->attributes.budget = &session->budget;
    list_append(&task.sessions, &session->node);
    if (watch_start(&session->watch, fd, on_session_ready) != PMIX_SUCCESS)
        session_free(session);
}

void pmi_sessions_open(const struct job *job)
{
    uint16_t number;

    if (task.port)
        return;

    int listener = loopback_listen(&number);
    if (listener < 0)
        return;
    PMIx_Load_procid(&task.proc, job->name, 0);
    task.port = pmi_port_open(&task.proc, listener, session_open);
    if (task.port)
        task.number = number;
}

uint16_t pmi_sessions_port(const char *nspace)
{
    if (strcmp(nspace, task.proc.nspace) != 0)
        return 0;
    return task.number;
}

void pmi_sessions_close(void)
{
    if (!task.port)
        return;

    struct list_walk walk = LIST_WALK(&task.sessions, struct pmi_session, node);
    for (struct pmi_session *session; (session = list_walk_next(&walk));)
        session_free(session);
    pmi_port_close(task.port);
    task = (struct task_port){0};
}
