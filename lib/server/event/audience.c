/* Whom an event is for. Its range is the Standard's rule (event/event.h). On top of that, an event
 * stays with the user who has sent it, and one of the host's with those who may see its job. */
#include "server/event/audience.h"

#include "server/collective/connection.h"
#include "server/core/access.h"
#include "server/core/job.h"

#include <string.h>

enum {
    NO_SESSION = -1
};

uid_t user_addressed_by(uid_t sender)
{
    if (sender == 0)
        return ANY_USER;
    return sender;
}

/* False if the name is no job's, or that of the host's daemons. */
static bool take_as_subject(struct event_audience *audience, const char *nspace)
{
    uid_t owner;

    if (!nspace || strcmp(nspace, server.proc.nspace) == 0 || !jobs_owner(nspace, &owner))
        return false;
    PMIx_Load_nspace(audience->subject, nspace);
    audience->owner = owner;
    return true;
}

/* An event tells of its source's job or, if it has none, of the first that it names. */
static void find_subject(struct event_audience *audience, const struct event *event)
{
    static const char *const keys[] = {PMIX_EVENT_AFFECTED_PROC, PMIX_EVENT_AFFECTED_PROCS,
                                       PMIX_PROCID};

    if (take_as_subject(audience, event->source.nspace))
        return;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t count;
        const pmix_proc_t *procs = value_procs(infos_find(event->infos, keys[i]), &count);

        if (count > 0 && take_as_subject(audience, procs->nspace))
            return;
    }
    take_as_subject(audience, infos_string(event->infos, PMIX_NSPACE));
}

pmix_status_t audience_init(struct event_audience *audience, const struct event *event, uid_t user)
{
    size_t count;

    *audience = (struct event_audience){.head = *event, .user = user, .owner = server.uid};
    if (event_targets(event, &count)) {
        const pmix_value_t *range = infos_find(event->infos, PMIX_EVENT_CUSTOM_RANGE);
        pmix_info_t targets = {PMIX_EVENT_CUSTOM_RANGE, .value = *range};

        info_array_copy(&audience->targets, (struct infos){&targets, 1});
    }
    audience->head.flags = event_flags(event);
    audience->head.infos = info_array_view(&audience->targets);
    find_subject(audience, event);
    return audience->targets.error;
}

void audience_free(struct event_audience *audience)
{
    info_array_free(&audience->targets);
}

static bool has_targets(const struct event_audience *audience)
{
    return audience->targets.count > 0;
}

static int64_t session_of(const char *nspace)
{
    const struct job *job = jobs_find(nspace);
    pmix_value_t value;
    int64_t id = NO_SESSION;

    if (job && job_datum(job, PMIX_RANK_WILDCARD, PMIX_SESSION_ID, &value) == PMIX_SUCCESS) {
        value_integer(&value, &id);
        PMIx_Value_destruct(&value);
    }
    return id;
}

/* False unless both sessions are known. */
static bool sessions_differ(const char *one, const char *other)
{
    int64_t first = session_of(one);

    if (first < 0)
        return false;

    int64_t second = session_of(other);
    return second >= 0 && second != first;
}

/* The owner may have become known since the event was raised. */
static uid_t subject_owner(const struct event_audience *audience)
{
    if (audience->owner != UNKNOWN_USER)
        return audience->owner;

    const struct job *job = jobs_find(audience->subject);
    if (!job)
        return UNKNOWN_USER;
    return job->uid;
}

/* Whether the peer is a tool of the user whom the event concerns, or of one who sees all. */
static bool oversees(const struct event_audience *audience, const struct peer *peer)
{
    if (peer->role != ROLE_TOOL)
        return false;
    if (user_sees_all(peer->uid))
        return true;
    if (audience->user == ANY_USER)
        return peer->uid == subject_owner(audience);
    return peer->uid == audience->user;
}

/* Whether the rules between users let the peer have it. */
static bool may_hear(const struct event_audience *audience, const struct peer *peer)
{
    if (audience->user == peer->uid)
        return true;
    /* Another user speaks only for a job of its own, and only to ranks connected with that. */
    if (audience->user != ANY_USER)
        return audience->owner == audience->user && peer->client &&
               is_connected_with(&peer->proc, audience->subject);
    /* Whom the host or root has addressed is meant to know. */
    if (has_targets(audience) || !audience->subject[0])
        return true;
    return peer_may_see_owned(peer, audience->subject, subject_owner(audience));
}

bool audience_includes(const struct event_audience *audience, const struct peer *peer)
{
    const struct event *event = &audience->head;

    if (peer->role == ROLE_HOST)
        return event_reaches(event, &peer->proc, true);

    bool is_overseer = oversees(audience, peer);
    if (peer->read_only) /* it is there to watch, whoever is addressed */
        return is_overseer;
    if (!is_overseer && !may_hear(audience, peer))
        return false;
    if (!has_targets(audience)) {
        if (event->range == PMIX_RANGE_SESSION &&
            sessions_differ(event->source.nspace, peer->proc.nspace))
            return false;
        /* A tool is in no job, and follows those of its user. */
        if (event->range == PMIX_RANGE_NAMESPACE && is_overseer)
            return true;
    }
    return event_reaches(event, &peer->proc, false);
}

bool audience_is_within(const struct event_audience *audience, const char *nspace)
{
    const struct event *event = &audience->head;
    size_t count;
    const pmix_proc_t *targets = event_targets(event, &count);

    if (!targets)
        return event->range == PMIX_RANGE_NAMESPACE && strcmp(event->source.nspace, nspace) == 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(targets[i].nspace, nspace) != 0)
            return false;
    }
    return true;
}

bool audience_may_exceed(const struct event_audience *audience, size_t count)
{
    size_t target_count;
    const pmix_proc_t *targets = event_targets(&audience->head, &target_count);

    if (!targets || target_count > count)
        return true;
    for (size_t i = 0; i < target_count; i++) {
        if (targets[i].rank == PMIX_RANK_WILDCARD)
            return true;
    }
    return false;
}
