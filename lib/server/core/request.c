#include "server/core/request.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

pmix_status_t request_create(struct peer *peer, enum command command, uint64_t id,
                             struct request **created)
{
    struct budget budget = {.limit = SIZE_MAX, .parent = &peer->budget};

    if (!budget_charge(&budget, sizeof(struct request)))
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct request *req = calloc(1, sizeof *req);
    if (!req) {
        budget_refund(&budget, budget.used);
        return PMIX_ERR_NOMEM;
    }
    req->peer = peer;
    peer->references++;
    list_append(&peer->requests, &req->node);
    req->command = command;
    req->id = id;
    req->began = now_ms();
    req->holds = 1; /* until it is settled */
    req->budget = budget;
    req->arena.budget = &req->budget;
    *created = req;
    return PMIX_SUCCESS;
}

bool request_index(struct request *req)
{
    assert(!req->settled);
    return map_put(&req->peer->indexed, &req->id, sizeof req->id, req);
}

struct request *request_find(const struct peer *peer, uint64_t id)
{
    return map_get(&peer->indexed, &id, sizeof id);
}

static void remove_from_index(const struct request *req)
{
    struct map *indexed = &req->peer->indexed;

    if (request_find(req->peer, req->id) != req)
        return;
    map_remove(indexed, &req->id, sizeof req->id);
    if (indexed->count == 0)
        map_free(indexed, NULL);
}

void request_hold(struct request *req)
{
    assert(req->holds > 0);
    req->holds++;
}

void request_release(struct request *req)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot tell that each caller has a hold */
    if (!req || --req->holds > 0)
        return;
    assert(req->settled && !req->wait && !req->upcall.ticket);
    arena_free(&req->arena);
    free(req->reason);
    budget_refund(&req->budget, req->budget.used);
    peer_unref(req->peer);
    free(req);
}

union results *request_results(struct request *req)
{
    req->has_results = true;
    return &req->results;
}

static const char *reason_for(const struct request *req)
{
    if (req->reason)
        return req->reason;
    if (req->status == PMIX_ERR_NOMEM)
        return shortage_reason(req->status);
    if (req->status == PMIX_ERR_OUT_OF_RESOURCE && req->arena.error == req->status)
        return shortage_reason(req->status);
    return NULL;
}

static void send_reply(const struct request *req)
{
    struct reply reply = {req->command, req->id, req->status, reason_for(req), .args = &req->args};

    if (req->id == QUIET_ID && req->status == PMIX_SUCCESS)
        return;
    if (req->has_results)
        reply.results = &req->results;
    peer_reply(req->peer, &reply);
}

void request_reply(struct request *req, pmix_status_t status)
{
    struct wait *wait = req->wait;

    if (req->settled)
        return;
    if (status == PMIX_OPERATION_SUCCEEDED)
        status = PMIX_SUCCESS;
    if (req->has_results && req->arena.error != PMIX_SUCCESS) { /* they are not whole */
        status = req->arena.error;
        req->has_results = false;
    }
    req->settled = true;
    req->status = status;
    list_remove(&req->node);
    remove_from_index(req);
    timer_stop(&req->timer);
    if (req->resume)
        progress_cancel(&req->resuming);
    if (wait)
        wait_end(wait);

    send_reply(req);
    if (req->command == CMD_HELLO && status != PMIX_SUCCESS)
        peer_turn_away(req->peer);
    if (wait && wait->ops->cancel)
        wait->ops->cancel(wait, status);
    request_release(req);
}

pmix_status_t request_refuse(struct request *req, pmix_status_t status, const char *format, ...)
{
    va_list args;

    free(req->reason);
    va_start(args, format);
    if (vasprintf(&req->reason, format, args) < 0)
        req->reason = NULL;
    va_end(args);
    return status;
}

void request_run(struct request *req, handler_fn *handler)
{
    assert(progress_is_current());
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

pmix_status_t request_relay_status(struct request *req)
{
    if (req->upcall.status == PMIX_SUCCESS)
        return PMIX_OPERATION_SUCCEEDED;
    return req->upcall.status;
}

pmix_status_t request_relay(struct request *req)
{
    if (req->upcall.has_results)
        request_results(req)->results = infos_even_if_none(upcall_given_infos(&req->upcall));
    return request_relay_status(req);
}

static void on_upcall_done(struct upcall *upcall)
{
    struct request *req = CONTAINER_OF(upcall, struct request, upcall);

    if (!req->settled)
        request_run(req, req->on_answer);
    request_release(req);
}

void *request_ticket_then(struct request *req, handler_fn *then)
{
    assert(!req->upcall.ticket);
    req->on_answer = then;
    request_hold(req);
    return upcall_begin(&req->upcall, on_upcall_done);
}

void *request_ticket(struct request *req)
{
    return request_ticket_then(req, request_relay);
}

static void run_resumed(struct task *task)
{
    struct request *req = CONTAINER_OF(task, struct request, resuming);

    request_run(req, req->resume);
}

void request_resume(struct request *req, handler_fn *handler)
{
    req->resume = handler;
    progress_post(&req->resuming, run_resumed);
}

static void on_timer(struct timer *timer)
{
    struct request *req = CONTAINER_OF(timer, struct request, timer);

    req->expire(req);
}

pmix_status_t request_on_timeout(struct request *req, uint64_t ms,
                                 void (*expire)(struct request *req))
{
    if (ms == 0)
        return PMIX_SUCCESS;
    req->expire = expire;
    return timer_start(&req->timer, ms, on_timer);
}

static void time_out(struct request *req)
{
    request_reply(req, PMIX_ERR_TIMEOUT);
}

void request_set_timeout(struct request *req, uint64_t ms)
{
    if (request_on_timeout(req, ms, time_out) != PMIX_SUCCESS)
        arena_fail(&req->arena, PMIX_ERR_NOMEM);
}

void request_clear_timeout(struct request *req)
{
    timer_stop(&req->timer);
}
