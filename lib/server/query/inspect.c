/* What the server itself knows of its jobs: their ranks, and what each of those waits for. None of
 * it needs the host, so it is there under any host, and for guests. */
#include "server/query/inspect.h"

#include "base/limits.h"
#include "server/collective/collective.h"
#include "server/core/access.h"
#include "wire/rendezvous.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

/* Ranks of several jobs, on their way to one text for each job. They are added in order. */
struct ranks {
    struct info_array jobs;
    const char *nspace;
    struct buf text;
    pmix_rank_t first, last;
};

/* A call that waits outside any collective. */
struct shown_wait {
    const char *call, *key;
    const pmix_proc_t *waiter, *awaited;
    uint64_t began;
    bool on_host;
};

/* Stricter than a Get: a connection does not show what another user's ranks are doing. */
static bool may_inspect(const struct question *question, const struct job *job)
{
    const struct peer *peer = question->peer;

    return job && (user_sees_all(peer->uid) || peer->uid == job->uid);
}

static bool is_asked_about(const struct question *question, const struct job *job)
{
    return may_inspect(question, job) &&
           (!question->names_job || strcmp(job->name, question->proc.nspace) == 0);
}

pmix_status_t inspect_uri(const struct question *question)
{
    struct buf uri = {0};

    if (!buf_printf(&uri, URI_SCHEME "%s", server.socket_path))
        return PMIX_ERR_NOMEM;
    info_array_add(question->results, question->key, uri.bytes, PMIX_STRING);
    buf_free(&uri);
    return PMIX_SUCCESS;
}

static void describe_job(struct info_array *list, const struct job *job)
{
    struct info_array facts = {0};
    uint32_t left = job->local_count;
    size_t cursor = 0;

    for (const struct local_client *client; left && (client = map_next(&job->clients, &cursor));)
        left -= local_client_gone(client);
    info_array_add(&facts, PMIX_NSPACE, job->name, PMIX_STRING);
    info_array_add(&facts, PMIX_JOB_SIZE, &(uint32_t){job_rank_count(job)}, PMIX_UINT32);
    info_array_add(&facts, PMIX_LOCAL_SIZE, &job->local_count, PMIX_UINT32);
    info_array_add(&facts, UVPMIX_RANKS_LEFT, &left, PMIX_UINT32);
    if (job->clients.count)
        info_array_add(&facts, PMIX_USERID, &(uint32_t){job->uid}, PMIX_UINT32);
    info_array_nest(list, PMIX_JOB_INFO_ARRAY, &facts);
}

pmix_status_t inspect_jobs(const struct question *question)
{
    struct info_array list = {0};
    size_t cursor = 0;

    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (job->registered && is_asked_about(question, job))
            describe_job(&list, job);
    }
    info_array_nest(question->results, question->key, &list);
    return PMIX_SUCCESS;
}

static const char *state_of(const struct local_client *client)
{
    static const char names[][12] = {
        [CLIENT_EXPECTED] = "before-init",
        [CLIENT_CONNECTED] = "connected",
        [CLIENT_FINALIZED] = "finalized",
        [CLIENT_LOST] = "lost",
    };

    if (client->deregistered && client->state != CLIENT_LOST)
        return "ended";
    if (client->peer && client->peer->held_since)
        return "held";
    if (client->peer && !list_empty(&client->peer->requests))
        return "waiting";
    return names[client->state];
}

pmix_status_t inspect_ranks(const struct question *question)
{
    const struct job *job = jobs_find(question->proc.nspace);
    struct info_array list = {0};
    size_t cursor = 0;

    if (!may_inspect(question, job))
        return PMIX_ERR_NOT_FOUND;
    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        struct info_array facts = {0};

        info_array_add(&facts, PMIX_RANK, &client->rank, PMIX_PROC_RANK);
        info_array_add(&facts, UVPMIX_RANK_STATE, state_of(client), PMIX_STRING);
        if (client->pid)
            info_array_add(&facts, PMIX_PROC_PID, &client->pid, PMIX_PID);
        info_array_nest(&list, PMIX_PROC_INFO_ARRAY, &facts);
    }
    info_array_nest(question->results, question->key, &list);
    return PMIX_SUCCESS;
}

static void end_run(struct ranks *ranks)
{
    const char *comma = ranks->text.size ? "," : "";
    bool written;

    if (ranks->first >= PMIX_RANK_VALID)
        written = buf_printf(&ranks->text, "%s*", comma);
    else if (ranks->first == ranks->last)
        written = buf_printf(&ranks->text, "%s%u", comma, ranks->first);
    else
        written = buf_printf(&ranks->text, "%s%u-%u", comma, ranks->first, ranks->last);
    if (!written)
        info_array_fail(&ranks->jobs, PMIX_ERR_NOMEM);
}

static void end_job(struct ranks *ranks)
{
    if (!ranks->nspace)
        return;
    end_run(ranks);
    info_array_add(&ranks->jobs, ranks->nspace, ranks->text.bytes, PMIX_STRING);
    buf_free(&ranks->text);
}

static void ranks_add(struct ranks *ranks, const char *nspace, pmix_rank_t rank)
{
    bool same_job = ranks->nspace && strcmp(ranks->nspace, nspace) == 0;

    if (!same_job || rank - ranks->last > 1) {
        (same_job ? end_run : end_job)(ranks);
        ranks->first = rank;
    }
    ranks->nspace = nspace;
    ranks->last = rank;
}

/* Consumes the ranks, and adds nothing if there are none. */
static void add_ranks(struct info_array *facts, const char *key, struct ranks *ranks)
{
    end_job(ranks);
    if (ranks->nspace)
        info_array_nest(facts, key, &ranks->jobs);
}

static struct info_array describe_wait(const struct shown_wait *wait)
{
    struct info_array facts = {0};

    info_array_add(&facts, UVPMIX_WAIT_CALL, wait->call, PMIX_STRING);
    if (wait->key && *wait->key)
        info_array_add(&facts, UVPMIX_WAIT_KEY, wait->key, PMIX_STRING);
    info_array_add(&facts, UVPMIX_WAIT_SECONDS, &(double){(double)(now_ms() - wait->began) / 1000},
                   PMIX_DOUBLE);
    info_array_add(&facts, UVPMIX_WAIT_ON_HOST, &wait->on_host, PMIX_BOOL);
    return facts;
}

/* Who of a collective's members is where. */
struct roll {
    const struct question *question;
    const struct collective *collective;
    struct shown_wait wait;
    struct ranks arrived, missing, elsewhere;
    bool concerns_asker;
};

static void note_arrival(struct roll *roll, const struct request *req)
{
    if (req->began < roll->wait.began)
        roll->wait.began = req->began;
    roll->concerns_asker |=
        req->peer->client && is_asked_about(roll->question, req->peer->client->job);
}

static void call_rank(struct roll *roll, const struct job *job, pmix_rank_t rank)
{
    const struct local_client *client = job_client(job, rank);
    const struct request *req = client ? collective_arrival(roll->collective, client) : NULL;

    if (req)
        note_arrival(roll, req);
    if (req || (client && collective_has_round(roll->collective) && !local_client_gone(client)))
        ranks_add(&roll->arrived, job->name, rank);
    else if (job_place(job, rank) == PLACE_ELSEWHERE)
        ranks_add(&roll->elsewhere, job->name, rank);
    else
        ranks_add(&roll->missing, job->name, rank);
}

/* A host need not say how large a job is. */
static uint32_t rank_bound(const struct job *job)
{
    uint32_t bound = job_rank_count(job);
    size_t cursor = 0;

    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        if (client->rank >= bound && client->rank < LIMIT_RANKS)
            bound = client->rank + 1;
    }
    return bound;
}

static void call_proc(struct roll *roll, const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (job && job->clients.count && !may_inspect(roll->question, job))
        return;
    if (!job || !job->clients.count) {
        ranks_add(roll->collective->crosses_nodes ? &roll->elsewhere : &roll->missing, proc->nspace,
                  proc->rank);
    } else if (proc->rank != PMIX_RANK_WILDCARD) {
        call_rank(roll, job, proc->rank);
    } else {
        for (uint32_t rank = 0, bound = rank_bound(job); rank < bound; rank++)
            call_rank(roll, job, rank);
    }
}

static void add_collective(struct info_array *list, const struct question *question,
                           const struct collective *collective)
{
    struct roll roll = {
        .question = question,
        .collective = collective,
        .wait = {collective->kind->name, collective->label, .began = now_ms(),
                 .on_host = collective_has_round(collective)},
    };

    for (struct list *node = list_first(&collective->present); node;
         node = list_next(&collective->present, node))
        note_arrival(&roll, CONTAINER_OF(node, struct request, waiting));
    for (size_t i = 0; i < collective->set.count; i++)
        call_proc(&roll, &collective->set.procs[i]);

    struct info_array facts = describe_wait(&roll.wait);
    add_ranks(&facts, UVPMIX_WAIT_RANKS, &roll.arrived);
    add_ranks(&facts, UVPMIX_WAIT_MISSING, &roll.missing);
    add_ranks(&facts, UVPMIX_WAIT_ELSEWHERE, &roll.elsewhere);
    if (roll.concerns_asker)
        info_array_nest(list, UVPMIX_WAIT_ARRAY, &facts);
    info_array_free(&facts);
}

static int compare_procs(const pmix_proc_t *a, const pmix_proc_t *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);

    int order = strcmp(a->nspace, b->nspace);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

/* 0 for waits that one line can describe. */
static int compare_causes(const struct shown_wait *a, const struct shown_wait *b)
{
    int order = strcmp(a->call, b->call);

    if (!order)
        order = strcmp(a->key ? a->key : "", b->key ? b->key : "");
    return order ? order : compare_procs(a->awaited, b->awaited);
}

static int compare_waits(const void *left, const void *right)
{
    const struct shown_wait *a = left, *b = right;
    int order = compare_causes(a, b);

    return order ? order : compare_procs(a->waiter, b->waiter);
}

static bool collect_waits(struct buf *waits, const struct peer *peer)
{
    struct shown_wait held = {"init", "a debugger's release", &peer->proc,
                              .began = peer->held_since};
    bool collected = !peer->held_since || buf_append(waits, &held, sizeof held);

    for (struct list *node = list_first(&peer->requests); node && collected;
         node = list_next(&peer->requests, node)) {
        const struct request *req = CONTAINER_OF(node, struct request, node);
        struct wait_description description = wait_describe(req);
        struct shown_wait wait = {
            .call = command_spec(req->command)->name,
            .key = description.key,
            .waiter = &peer->proc,
            .awaited = description.awaited,
            .began = req->began,
            .on_host = description.on_host,
        };

        /* A query that is not with the host is the one being answered. */
        if (!collective_has(req) && (req->command != CMD_QUERY || wait.on_host))
            collected = buf_append(waits, &wait, sizeof wait);
    }
    return collected;
}

/* Describes the first wait and those with the same cause, and returns their number. */
static size_t add_alike(struct info_array *list, const struct shown_wait *waits, size_t count)
{
    struct ranks waiters = {0}, awaited = {0};
    struct shown_wait oldest = *waits;
    size_t alike = 0;

    for (; alike < count && compare_causes(waits, &waits[alike]) == 0; alike++) {
        ranks_add(&waiters, waits[alike].waiter->nspace, waits[alike].waiter->rank);
        if (waits[alike].began < oldest.began)
            oldest = waits[alike];
    }
    if (oldest.awaited)
        ranks_add(&awaited, oldest.awaited->nspace, oldest.awaited->rank);

    struct info_array facts = describe_wait(&oldest);
    add_ranks(&facts, UVPMIX_WAIT_RANKS, &waiters);
    add_ranks(&facts, UVPMIX_WAIT_MISSING, &awaited);
    info_array_nest(list, UVPMIX_WAIT_ARRAY, &facts);
    return alike;
}

pmix_status_t inspect_waiting(const struct question *question)
{
    struct info_array list = {0};
    struct buf waits = {0};
    size_t cursor = 0;

    for (const struct collective *collective; (collective = collectives_next(&cursor));)
        add_collective(&list, question, collective);
    for (struct list *node = list_first(&server.peers); node;
         node = list_next(&server.peers, node)) {
        const struct peer *peer = CONTAINER_OF(node, struct peer, node);

        if (peer->client && is_asked_about(question, peer->client->job) &&
            !collect_waits(&waits, peer))
            info_array_fail(&list, PMIX_ERR_NOMEM);
    }

    size_t count = waits.size / sizeof(struct shown_wait);
    if (count)
        qsort(waits.bytes, count, sizeof(struct shown_wait), compare_waits);
    for (size_t done = 0; done < count;)
        done +=
            add_alike(&list, (const struct shown_wait *)(void *)waits.bytes + done, count - done);
    buf_free(&waits);
    info_array_nest(question->results, question->key, &list);
    return PMIX_SUCCESS;
}
