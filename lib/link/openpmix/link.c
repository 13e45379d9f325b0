/* Each command has a first step (pending.h), and each frame from the server goes to the call that
 * awaits it. Steps only queue frames: those are written once the lock has been released. */
#include "link/openpmix/link.h"

#include "base/diag.h"
#include "link/openpmix/collective.h"
#include "link/openpmix/commit.h"
#include "link/openpmix/facts.h"
#include "link/openpmix/frames.h"
#include "link/openpmix/get.h"
#include "link/openpmix/group.h"
#include "link/openpmix/hello.h"
#include "link/openpmix/job_data.h"
#include "link/openpmix/pushes.h"
#include "link/openpmix/query.h"
#include "wire/loopback.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KEPT_INPUT_BYTES = 64 << 10
};

static struct openpmix_link *openpmix_of(struct link *link)
{
    return CONTAINER_OF(link, struct openpmix_link, link);
}

static pmix_status_t begin_finalize(struct pending_call *call)
{
    commit_at_least_once(call->link); /* the farewell matters more than a failure here */
    return pending_forward(call);
}

static pmix_status_t begin_monitor(struct pending_call *call)
{
    struct openpmix_link *link = call->link;

    if (!PMIx_Check_key(call->args.monitor.monitor.items->key, PMIX_SEND_HEARTBEAT))
        return pending_forward(call);

    struct openpmix_writer out = openpmix_frame_start(link->dialect);
    openpmix_frame_finish(&out, link->index, OPENPMIX_TAG_HEARTBEAT, 0);
    return frames_queue(link, &out);
}

static const struct {
    step_fn *begin;  /* NULL for a command that the wire lacks */
    bool keeps_args; /* later steps read them */
    unsigned since;  /* the first major release that has it */
} commands[CMD_COUNT] = {
    [CMD_HELLO] = {.begin = hello_begin},
    [CMD_FINALIZE] = {.begin = begin_finalize},
    [CMD_ABORT] = {.begin = pending_forward},
    [CMD_COMMIT] = {.begin = commit_begin},
    [CMD_GET] = {.begin = get_begin, .keeps_args = true},
    [CMD_FENCE] = {.begin = collective_fence},
    [CMD_JOBS] = {.begin = job_data_list, .keeps_args = true},
    [CMD_PUBLISH] = {.begin = pending_forward},
    [CMD_LOOKUP] = {.begin = pending_forward},
    [CMD_UNPUBLISH] = {.begin = pending_forward},
    [CMD_EVENT_REGISTER] = {.begin = pending_forward},
    [CMD_EVENT_DEREGISTER] = {.begin = pending_tell},
    [CMD_EVENT_NOTIFY] = {.begin = pending_forward},
    [CMD_SPAWN] = {.begin = collective_spawn},
    [CMD_CONNECT] = {.begin = collective_connect},
    [CMD_DISCONNECT] = {.begin = collective_disconnect},
    [CMD_GROUP_CONSTRUCT] = {.begin = group_begin_construct, .keeps_args = true, .since = 4},
    [CMD_GROUP_DESTRUCT] = {.begin = group_begin_destruct, .since = 4},
    [CMD_QUERY] = {.begin = query_begin, .keeps_args = true},
    [CMD_JOB_CONTROL] = {.begin = pending_forward},
    [CMD_ALLOCATE] = {.begin = pending_forward},
    [CMD_MONITOR] = {.begin = begin_monitor},
    [CMD_LOG] = {.begin = pending_forward},
    [CMD_GET_CREDENTIAL] = {.begin = pending_forward},
    [CMD_VALIDATE_CREDENTIAL] = {.begin = pending_forward},
    [CMD_FABRIC] = {.begin = pending_forward, .since = 4},
    [CMD_IOF_PULL] = {.begin = pushes_pull},
    [CMD_IOF_DEREGISTER] = {.begin = pushes_end_pull, .since = 4},
    [CMD_IOF_PUSH] = {.begin = pending_forward},
};

static pmix_status_t check_request(struct link *generic, const struct link_request *request)
{
    const struct openpmix_link *link = openpmix_of(generic);
    enum command command = request->command;

    if (!commands[command].begin || release_is_before(link, commands[command].since))
        return PMIX_ERR_NOT_SUPPORTED;
    if (host_must_be_spared(&link->host, request))
        return PMIX_ERR_NOT_SUPPORTED;
    return PMIX_SUCCESS;
}

static pmix_status_t send_request(struct link *generic, struct link_outgoing *outgoing)
{
    struct openpmix_link *link = openpmix_of(generic);
    enum command command = outgoing->request->command;
    struct pending_call *call = pending_create(link, command, outgoing->id);

    if (!call)
        return PMIX_ERR_NOMEM;
    call->args = outgoing->request->args;
    if (commands[command].keeps_args)
        args_keep(command, &call->args, &call->reply.arena);

    pthread_mutex_lock(&link->lock);
    pmix_status_t status = call->reply.arena.error;
    if (status == PMIX_SUCCESS)
        status = commands[command].begin(call);
    if (status == PMIX_SUCCESS)
        pending_settle(call, status);
    else
        pending_free(call);
    pthread_mutex_unlock(&link->lock);

    /* If time is up, the caller finds that out while it waits. */
    link_flush(generic, outgoing->deadline);
    return status;
}

static bool take_frame(struct openpmix_link *link, struct openpmix_header header, const char *body)
{
    struct openpmix_reader in = openpmix_reader_of(link->dialect, body, header.size);

    in.budget = &(struct budget){.limit = LIMIT_PEER_BYTES};
    if (header.tag >= OPENPMIX_FIRST_TAG) {
        pending_take_reply(link, header.tag, &in);
        return true;
    }
    if (header.tag == OPENPMIX_TAG_EVENT)
        pushes_take_event(link, &in);
    else if (header.tag == OPENPMIX_TAG_OUTPUT)
        pushes_take_output(link, &in);
    return false;
}

/* A frame that nothing awaits is a sign that the stream has lost its place. */
static bool is_expected(const struct openpmix_link *link, struct openpmix_header header)
{
    if (header.size > LIMIT_PEER_BYTES)
        return false;
    if (header.tag == OPENPMIX_TAG_EVENT || header.tag == OPENPMIX_TAG_OUTPUT)
        return true;
    if (header.tag == OPENPMIX_TAG_HEARTBEAT) /* an error, while nobody monitors this process */
        return true;
    return map_get(&link->pending, &header.tag, sizeof header.tag) != NULL;
}

/* False if the connection is of no more use. */
static bool take_frames(struct openpmix_link *link)
{
    struct buf *input = &link->input;
    bool last_was_reply = false;
    size_t taken = 0;

    while (input->size - taken >= OPENPMIX_HEADER_SIZE) {
        struct openpmix_header header = openpmix_header_read(input->bytes + taken);
        size_t body = taken + OPENPMIX_HEADER_SIZE;

        if (!is_expected(link, header)) {
            diag("the OpenPMIx server has sent bytes that are no reply (tag %u, size %u)",
                 header.tag, header.size);
            link->has_told_failure = true;
            return false;
        }
        if (input->size - body < header.size)
            break;
        last_was_reply = take_frame(link, header, input->bytes + body);
        taken = body + header.size;
    }
    if (taken > 0)
        buf_consume(input, taken);

    /* The server holds back its next write until this one is acknowledged. */
    if (!last_was_reply || input->size > 0 || link->pending.count > 0)
        loopback_acknowledge(link->link.fd);
    if (input->size == 0 && input->capacity > KEPT_INPUT_BYTES)
        buf_free(input);
    return true;
}

static bool read_input(struct link *generic)
{
    struct openpmix_link *link = openpmix_of(generic);
    pmix_status_t status = link_receive(generic, &link->input);
    bool is_sound = true;

    if (status != PMIX_SUCCESS)
        return status == PMIX_ERR_WOULD_BLOCK;

    pthread_mutex_lock(&link->lock);
    if (!link->is_admitted)
        is_sound = hello_take_answer(link);
    if (is_sound && link->is_admitted)
        is_sound = take_frames(link);
    pthread_mutex_unlock(&link->lock);

    link_flush(generic, 0);
    return is_sound;
}

static void free_members(struct link *generic)
{
    struct openpmix_link *link = openpmix_of(generic);

    frames_free(link);
    buf_free(&link->input);
    map_free(&link->pending, pending_free);
    known_jobs_free(link);
    facts_free(link);
    known_groups_free(link);
    map_free(&link->pulls, free);
    pthread_mutex_destroy(&link->lock);
}

static const struct link_ops ops = {
    .size = sizeof(struct openpmix_link),
    .abilities = LINK_REMOTE | LINK_FETCHES | LINK_EVENTS | LINK_SERVICES | LINK_TRACED |
                 LINK_PIECEMEAL | LINK_NO_ECHO,
    .check = check_request,
    .check_entry = commit_check_entry,
    .send = send_request,
    .read = read_input,
    .flush = frames_flush,
    .free = free_members,
};

struct link *openpmix_link_open(int fd, const struct openpmix_contact *contact)
{
    struct link *generic = link_create(&ops, fd);

    if (!generic)
        return NULL;

    struct openpmix_link *link = openpmix_of(generic);
    generic->server = contact->server;
    link->dialect = contact->dialect;
    link->host = host_traits_of(contact->self.nspace, contact->dialect.release);
    link->self = contact->self;
    snprintf(link->hostname, sizeof link->hostname, "%s", contact->hostname);
    pthread_mutex_init(&link->lock, NULL);
    return generic;
}

bool openpmix_link_has_told_failure(struct link *link)
{
    return openpmix_of(link)->has_told_failure;
}
