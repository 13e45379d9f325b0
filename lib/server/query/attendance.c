/* A collective is shown once, for all its calls. Each process of its set has arrived, is missing,
 * or is on another node, where this server cannot see it. */
#include "server/query/attendance.h"

#include "base/limits.h"
#include "server/collective/collective.h"
#include "server/query/inspect.h"
#include "server/query/rank_lists.h"
#include "server/query/waits.h"

#include <uvpmix.h>

struct attendance {
    const struct question *question;
    const struct collective *collective;
    uint64_t began; /* its oldest call did, by now_ms */
    struct rank_lists arrived, missing, elsewhere;
    bool concerns_asker;
};

static void note_call(struct attendance *attendance, const struct request *req)
{
    const struct local_client *client = req->peer->client;

    if (req->began < attendance->began)
        attendance->began = req->began;
    if (client && inspect_is_asked_about(attendance->question, client->job))
        attendance->concerns_asker = true;
}

static bool note_arrival(struct attendance *attendance, const struct local_client *client)
{
    const struct request *req = collective_arrival(attendance->collective, client);

    if (req) {
        note_call(attendance, req);
        return true;
    }
    /* A round has taken the call of every rank that lives. */
    return collective_has_round(attendance->collective) && !local_client_gone(client);
}

static void note_rank(struct attendance *attendance, const struct job *job, pmix_rank_t rank)
{
    const struct local_client *client = job_client(job, rank);

    if (client && note_arrival(attendance, client))
        rank_lists_add(&attendance->arrived, job->name, rank);
    else if (job_place(job, rank) == PLACE_ELSEWHERE)
        rank_lists_add(&attendance->elsewhere, job->name, rank);
    else
        rank_lists_add(&attendance->missing, job->name, rank);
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

static void note_proc(struct attendance *attendance, const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (!job || job->clients.count == 0) {
        if (attendance->collective->crosses_nodes)
            rank_lists_add(&attendance->elsewhere, proc->nspace, proc->rank);
        else
            rank_lists_add(&attendance->missing, proc->nspace, proc->rank);
        return;
    }
    if (!inspect_may_see(attendance->question, job))
        return;
    if (proc->rank != PMIX_RANK_WILDCARD) {
        note_rank(attendance, job, proc->rank);
        return;
    }

    uint32_t bound = rank_bound(job);
    for (uint32_t rank = 0; rank < bound; rank++)
        note_rank(attendance, job, rank);
}

static void add_collective(struct info_array *list, const struct question *question,
                           const struct collective *collective)
{
    struct attendance attendance = {question, collective, .began = now_ms()};
    struct list_walk walk = collective_walk(collective);

    for (const struct collective_call *call; (call = list_walk_next(&walk));)
        note_call(&attendance, call->wait.req);
    for (size_t i = 0; i < collective->set.count; i++)
        note_proc(&attendance, &collective->set.procs[i]);

    struct shown_wait wait = {
        .call = collective->kind->name,
        .key = collective->label,
        .began = attendance.began,
        .on_host = collective_has_round(collective),
    };
    struct info_array attributes = shown_wait_attributes(&wait);
    rank_lists_end(&attendance.arrived, &attributes, UVPMIX_WAIT_RANKS);
    rank_lists_end(&attendance.missing, &attributes, UVPMIX_WAIT_MISSING);
    rank_lists_end(&attendance.elsewhere, &attributes, UVPMIX_WAIT_ELSEWHERE);
    if (attendance.concerns_asker)
        info_array_nest(list, UVPMIX_WAIT_ARRAY, &attributes);
    info_array_free(&attributes);
}

void attendance_list(struct info_array *list, const struct question *question)
{
    size_t cursor = 0;

    for (const struct collective *collective; (collective = collectives_next(&cursor));)
        add_collective(list, question, collective);
}
