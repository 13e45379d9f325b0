#include "server/core/request.h"

#include "server/core/processed.h"
#include "server/group/group.h"
#include "server/handlers.h"
#include "wire/trace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A host that is given the timeout too should be the first to act on it. */
enum {
    HOST_HEAD_START_MS = 200
};

struct owned {
    struct owned *next;
    pmix_data_type_t type;
    void *items;
    size_t count;
};

void request_hold(struct request *req)
{
    req->holds++;
}

void request_release(struct request *req)
{
    if (!req || --req->holds > 0)
        return;
    while (req->owned) {
        struct owned *owned = req->owned;

        req->owned = owned->next;
        items_free(owned->type, owned->items, owned->count);
        free(owned);
    }
    msg_free(&req->msg);
    msg_free(&req->reply);
    budget_refund(&req->budget, req->budget.used);
    peer_unref(req->peer);
    free(req);
}

char *shortage_reason(pmix_status_t status)
{
    return strdup(status == PMIX_ERR_NOMEM
                      ? "the server is out of memory"
                      : "the request is past a limit of the server, on its size, depth or memory");
}

void request_reply(struct request *req, pmix_status_t status)
{
    if (req->settled)
        return;
    req->settled = true;
    list_remove(&req->node);
    list_remove(&req->waiting);
    timer_stop(&req->timer);
    if (req->resume)
        progress_cancel(&req->resuming);

    struct msg reply = msg_take(&req->reply);
    if (reply.out.error != PMIX_SUCCESS) {
        status = reply.out.error;
        msg_free(&reply);
    }
    if (!reply.reason && (status == PMIX_ERR_NOMEM ||
                          (status == PMIX_ERR_OUT_OF_RESOURCE && req->in.error == status)))
        reply.reason = shortage_reason(status);
    reply.command = req->msg.command;
    reply.id = req->msg.id;
    reply.status = status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
    req->reply.status = reply.status;
    if (reply.id == QUIET_ID && reply.status == PMIX_SUCCESS)
        msg_free(&reply);
    else
        peer_deliver(req->peer, &reply);
    if (req->on_settled)
        req->on_settled(req);
    request_release(req);
}

pmix_status_t request_refuse(struct request *req, pmix_status_t status, const char *format, ...)
{
    va_list args;

    free(req->reply.reason);
    va_start(args, format);
    if (vasprintf(&req->reply.reason, format, args) < 0)
        req->reply.reason = NULL;
    va_end(args);
    return status;
}

static void run_handler(struct request *req, handler_fn *handler)
{
    if (req->peer->closed)
        return; /* its job may be gone already, and a task is about to settle it */
    request_hold(req);
    pmix_status_t status = handler(req);
    if (req->upcall.ticket)
        upcall_returned(upcall_ticket(&req->upcall), status);
    else if (status != PMIX_SUCCESS)
        request_reply(req, status);
    request_release(req); /* NOLINT(clang-analyzer-unix.Malloc): held above */
}

pmix_status_t request_relay(struct request *req)
{
    const struct upcall *answer = &req->upcall;

    if (answer->results.error == PMIX_SUCCESS)
        put_raw(&req->reply.out, answer->results.buf.bytes, answer->results.buf.size);
    return answer->status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : answer->status;
}

static void on_upcall_done(struct upcall *upcall)
{
    struct request *req = CONTAINER_OF(upcall, struct request, upcall);

    if (!req->settled)
        run_handler(req, req->on_answer ? req->on_answer : request_relay);
    request_release(req);
}

void *request_ticket(struct request *req)
{
    request_hold(req);
    return upcall_begin(&req->upcall, on_upcall_done);
}

static void run_resumed(struct task *task)
{
    struct request *req = CONTAINER_OF(task, struct request, resuming);

    run_handler(req, req->resume);
}

void request_resume(struct request *req, handler_fn *handler)
{
    req->resume = handler;
    progress_post(&req->resuming, run_resumed);
}

static void on_timeout(struct timer *timer)
{
    request_reply(CONTAINER_OF(timer, struct request, timer), PMIX_ERR_TIMEOUT);
}

void request_set_timeout(struct request *req, uint64_t ms)
{
    if (ms && timer_start(&req->timer, ms, on_timeout) != PMIX_SUCCESS)
        reader_fail(&req->in, PMIX_ERR_NOMEM);
}

/* A failure goes to the message's error. */
static struct request *request_create(struct peer *peer, struct msg *msg)
{
    struct budget budget = {.limit = SIZE_MAX, .parent = &peer->budget};
    bool charged = budget_charge(&budget, sizeof(struct request) + msg->out.buf.capacity);
    struct request *req = charged ? calloc(1, sizeof *req) : NULL;

    if (!req) {
        writer_fail(&msg->out, charged ? PMIX_ERR_NOMEM : PMIX_ERR_OUT_OF_RESOURCE);
        budget_refund(&budget, budget.used);
        return NULL;
    }
    req->peer = peer;
    peer->references++;
    list_append(&peer->requests, &req->node);
    req->holds = 1; /* until it is settled */
    req->budget = budget;
    req->msg = msg_take(msg);
    req->in = msg_reader(&req->msg);
    req->in.budget = &req->budget;
    req->in.own_pointers = peer->role == ROLE_HOST;
    req->began = now_ms();
    return req;
}

void peer_dispatch(struct peer *peer, struct msg *request)
{
    bool is_hello = request->command == CMD_HELLO;
    bool in_order = is_hello ? !peer->greeted : peer->role != ROLE_NONE;

    trace_msg(FROM_PEER, &peer->proc, request);
    peer->greeted = true;
    if (!in_order || request->id == 0)
        peer_close(peer);

    struct request *req = NULL;
    if (!peer->closed && request->out.error == PMIX_SUCCESS)
        req = request_create(peer, request);
    if (req) {
        run_handler(req, route);
        return;
    }
    peer_deliver(peer, &(struct msg){request->command, request->id, request->out.error,
                                     .reason = shortage_reason(request->out.error)});
    msg_free(request);
}

void *request_own(struct request *req, pmix_data_type_t type, void *items, size_t count)
{
    struct owned *owned = items ? reader_alloc(&req->in, 1, sizeof *owned) : NULL;

    if (!owned) {
        items_free(type, items, count);
        return NULL;
    }
    *owned = (struct owned){req->owned, type, items, count};
    req->owned = owned;
    return items;
}

void *request_alloc(struct request *req, size_t count, size_t size)
{
    return request_own(req, PMIX_BYTE, reader_alloc(&req->in, count, size), 0);
}

struct infos request_overlay(struct request *req, struct infos infos, struct infos ours)
{
    pmix_info_t *all = request_alloc(req, infos.count + ours.count, sizeof *all);
    size_t count = 0;

    for (size_t i = 0; all && i < infos.count; i++) {
        if (!infos_find(ours, infos.items[i].key)) {
            all[count] = infos.items[i];
            all[count++].flags &= ~(pmix_info_directives_t)PMIX_INFO_ARRAY_END;
        }
    }
    for (size_t i = 0; all && i < ours.count; i++)
        all[count++] = ours.items[i];
    return (struct infos){all, count};
}

void *request_get_items(struct request *req, pmix_data_type_t type, size_t *count)
{
    void *items = get_items(&req->in, type, count);

    items = request_own(req, type, items, *count);
    if (!items)
        *count = 0;
    if (type == PMIX_INFO)
        mark_processed(req->msg.command, items, *count);
    return items;
}

char **request_get_argv(struct request *req)
{
    char **argv = get_argv(&req->in);

    return request_own(req, PMIX_STRING, argv, (size_t)PMIx_Argv_count(argv));
}

struct infos request_get_directives(struct request *req)
{
    size_t given_count;
    pmix_info_t *given = get_items(&req->in, PMIX_INFO, &given_count);
    pmix_info_t *infos = reader_alloc(&req->in, given_count + 2, sizeof *infos);
    size_t count = 0;

    for (size_t i = 0; infos && i < given_count; i++) {
        if (!PMIx_Check_key(given[i].key, PMIX_USERID) &&
            !PMIx_Check_key(given[i].key, PMIX_GRPID)) {
            infos[count] = given[i];
            infos[count++].flags &= ~(pmix_info_directives_t)PMIX_INFO_ARRAY_END;
            given[i].value.type = PMIX_UNDEF;
        }
    }
    items_free(PMIX_INFO, given, given_count);
    if (infos) {
        PMIx_Info_load(&infos[count++], PMIX_USERID, &(uint32_t){req->peer->uid}, PMIX_UINT32);
        PMIx_Info_load(&infos[count++], PMIX_GRPID, &(uint32_t){req->peer->gid}, PMIX_UINT32);
    }
    infos = request_own(req, PMIX_INFO, infos, count);
    req->directives = (struct infos){infos, infos ? count : 0};
    groups_translate_infos(req, infos, req->directives.count);
    mark_processed(req->msg.command, infos, req->directives.count);

    uint64_t timeout = timeout_ms(req->directives);
    request_set_timeout(req, timeout ? timeout + HOST_HEAD_START_MS : 0);
    return req->directives;
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

void request_get_holdings(struct request *req)
{
    uint64_t *ids = request_get_items(req, PMIX_UINT64, &req->holding_count);

    if (req->holding_count > 1)
        qsort(ids, req->holding_count, sizeof *ids, compare_ids);
    req->holdings = ids;
}

bool request_peer_holds(const struct request *req, const struct segment *segment)
{
    return req->holding_count &&
           bsearch(&segment->id, req->holdings, req->holding_count, sizeof(uint64_t), compare_ids);
}
