/* Every request that is not settled waits for something, and its wait describes itself. Waits with
 * the same cause are shown as one, with all their ranks. Collectives are attendance.c's. */
#include "server/query/waits.h"

#include "server/query/attendance.h"
#include "server/query/inspect.h"
#include "server/query/rank_lists.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

struct info_array shown_wait_attributes(const struct shown_wait *wait)
{
    struct info_array attributes = {0};
    double seconds = (double)(now_ms() - wait->began) / 1000;

    info_array_add(&attributes, UVPMIX_WAIT_CALL, wait->call, PMIX_STRING);
    if (wait->key && *wait->key)
        info_array_add(&attributes, UVPMIX_WAIT_KEY, wait->key, PMIX_STRING);
    info_array_add(&attributes, UVPMIX_WAIT_SECONDS, &seconds, PMIX_DOUBLE);
    info_array_add(&attributes, UVPMIX_WAIT_ON_HOST, &wait->on_host, PMIX_BOOL);
    return attributes;
}

/* NULL comes first. */
static int compare_procs(const pmix_proc_t *a, const pmix_proc_t *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);

    int order = strcmp(a->nspace, b->nspace);
    if (order != 0)
        return order;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static const char *key_of(const struct shown_wait *wait)
{
    if (!wait->key)
        return "";
    return wait->key;
}

/* 0 for waits that one line can describe. */
static int compare_causes(const struct shown_wait *a, const struct shown_wait *b)
{
    int order = strcmp(a->call, b->call);

    if (order == 0)
        order = strcmp(key_of(a), key_of(b));
    if (order == 0)
        order = compare_procs(a->awaited, b->awaited);
    return order;
}

static int compare_waits(const void *left, const void *right)
{
    const struct shown_wait *a = left;
    const struct shown_wait *b = right;
    int order = compare_causes(a, b);

    if (order == 0)
        order = compare_procs(a->waiter, b->waiter);
    return order;
}

/* Like the next function, it appends to an array of shown_wait, and fails if memory is short. */
static bool collect_request(struct buf *waits, const struct request *req)
{
    struct wait_description description = wait_describe(req);
    struct shown_wait wait = {
        .call = command_spec(req->command)->name,
        .key = description.key,
        .waiter = &req->peer->proc,
        .awaited = description.awaited,
        .began = req->began,
        .on_host = description.on_host,
    };

    if (description.in_collective)
        return true;
    /* A query that is not with the host is the one being answered. */
    if (req->command == CMD_QUERY && !description.on_host)
        return true;
    return buf_append(waits, &wait, sizeof wait);
}

static bool collect_peer(struct buf *waits, const struct peer *peer)
{
    if (peer->held_since) {
        struct shown_wait held = {
            .call = "init",
            .key = "a debugger's release",
            .waiter = &peer->proc,
            .began = peer->held_since,
        };

        if (!buf_append(waits, &held, sizeof held))
            return false;
    }

    struct list_walk walk = LIST_WALK(&peer->requests, struct request, node);
    for (const struct request *req; (req = list_walk_next(&walk));) {
        if (!collect_request(waits, req))
            return false;
    }
    return true;
}

/* Describes the first wait and those with the same cause, and returns their number. */
static size_t add_alike(struct info_array *list, const struct shown_wait *waits, size_t count)
{
    const struct shown_wait *oldest = waits;
    struct rank_lists waiters = {0};
    struct rank_lists awaited = {0};
    size_t alike = 0;

    for (; alike < count && compare_causes(waits, &waits[alike]) == 0; alike++) {
        const struct shown_wait *wait = &waits[alike];

        rank_lists_add(&waiters, wait->waiter->nspace, wait->waiter->rank);
        if (wait->began < oldest->began)
            oldest = wait;
    }
    if (oldest->awaited)
        rank_lists_add(&awaited, oldest->awaited->nspace, oldest->awaited->rank);

    struct info_array attributes = shown_wait_attributes(oldest);
    rank_lists_end(&waiters, &attributes, UVPMIX_WAIT_RANKS);
    rank_lists_end(&awaited, &attributes, UVPMIX_WAIT_MISSING);
    info_array_nest(list, UVPMIX_WAIT_ARRAY, &attributes);
    return alike;
}

static void add_by_cause(struct info_array *list, struct shown_wait *waits, size_t count)
{
    if (count == 0)
        return;
    qsort(waits, count, sizeof *waits, compare_waits);
    for (size_t done = 0; done < count;)
        done += add_alike(list, waits + done, count - done);
}

pmix_status_t inspect_waiting(const struct question *question)
{
    struct info_array list = {0};
    struct buf waits = {0};

    attendance_list(&list, question);

    struct list_walk walk = LIST_WALK(&server.peers, struct peer, node);
    for (const struct peer *peer; (peer = list_walk_next(&walk));) {
        if (!peer->client || !inspect_is_asked_about(question, peer->client->job))
            continue;
        if (!collect_peer(&waits, peer))
            info_array_fail(&list, PMIX_ERR_NOMEM);
    }
    add_by_cause(&list, (void *)waits.bytes, waits.size / sizeof(struct shown_wait));
    buf_free(&waits);
    info_array_nest(question->results, question->key, &list);
    return PMIX_SUCCESS;
}
