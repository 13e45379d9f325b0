/* A set is announced only to the user whose it is, or else to its members. */
#include "server/nspace/pset_events.h"

#include "event/event.h"
#include "server/core/access.h"
#include "server/core/procset.h"
#include "server/event/event.h"
#include "server/event/subscriber.h"
#include "server/nspace/job_psets.h"

#include <stdlib.h>

/* The sets of one user's launches whose end is yet to be told. Users may choose the same names. */
struct announced_psets {
    uid_t user; /* first, as its key */
    struct name_set names;
};

static struct map announcements; /* by user */

/* To one user's processes or, for ANY_USER, to the set's members. */
static void announce(pmix_status_t code, struct pset *pset, uid_t user)
{
    pmix_value_t members = {PMIX_DATA_ARRAY, .data.darray = &pset->members};
    pmix_info_t infos[4] = {
        {PMIX_PSET_NAME, .value = {PMIX_STRING, .data.string = pset->name}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
    };
    size_t count = 2;

    if (code == PMIX_PROCESS_SET_DEFINE)
        infos[count++] = (pmix_info_t){PMIX_PSET_MEMBERS, .value = members};
    if (user == ANY_USER)
        infos[count++] = (pmix_info_t){PMIX_EVENT_CUSTOM_RANGE, .value = members};
    server_raise_to(user, code, NULL, PMIX_RANGE_LOCAL, (struct infos){infos, count});
}

/* Who hears of a set that the host has defined. */
static uid_t user_of_set(const struct pset *pset)
{
    const struct procset members = {pset->members.array, pset->members.size};
    uid_t owner;

    if (procset_spans_users(&members))
        return ANY_USER;
    for (size_t i = 0; i < members.count; i++) {
        if (jobs_owner(members.procs[i].nspace, &owner) && owner != UNKNOWN_USER)
            return owner;
    }
    return server.uid;
}

void pset_announce(pmix_status_t code, struct pset *pset)
{
    announce(code, pset, user_of_set(pset));
}

/* Who hears of a job's sets. */
static uid_t user_of_job(const struct job *job)
{
    if (job->uid == UNKNOWN_USER)
        return server.uid;
    return job->uid;
}

void pset_announce_launched(const struct job *job, char *name)
{
    uid_t user = user_of_job(job);
    struct announced_psets *announced =
        map_ensure(&announcements, &user, sizeof user, sizeof *announced);
    struct buf members = {0};

    if (!announced || name_set_has(&announced->names, name))
        return;
    if (job_pset_members_briefly(&members, job, name) == PMIX_SUCCESS) {
        struct pset pset = {name, {PMIX_PROC, members.size / sizeof(pmix_proc_t), members.bytes}};

        name_set_add(&announced->names, name);
        announce(PMIX_PROCESS_SET_DEFINE, &pset, user);
    }
    buf_free(&members);
}

/* A set ends with the last of its user's jobs that is in it. */
static void announce_ends_of(struct announced_psets *announced)
{
    struct name_set living = {0};
    struct name_set before = announced->names;
    size_t cursor = 0;

    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (user_of_job(job) == announced->user)
            job_psets(&living, job);
    }
    announced->names = (struct name_set){0};
    cursor = 0;
    for (char *name; (name = map_next(&before.copies, &cursor));) {
        if (living.error != PMIX_SUCCESS || name_set_has(&living, name))
            name_set_add(&announced->names, name);
        else
            announce(PMIX_PROCESS_SET_DELETE, &(struct pset){.name = name}, announced->user);
    }
    name_set_free(&before);
    name_set_free(&living);
}

void pset_events_job_ended(struct job *job)
{
    uid_t user = user_of_job(job);
    struct announced_psets *announced = map_get(&announcements, &user, sizeof user);

    if (announced && announced->names.copies.count)
        announce_ends_of(announced);
}

void pset_events_client_gone(struct local_client *client)
{
    if (announcements.count && !job_is_running(client->job))
        pset_events_job_ended(client->job);
}

static void announced_free(void *value)
{
    struct announced_psets *announced = value;

    name_set_free(&announced->names);
    free(announced);
}

void pset_events_free(void)
{
    map_free(&announcements, announced_free);
}
