/* Process sets: those that the host defines, which are kept here, and the queries about those and
 * the sets of launches (job_psets.h). */
#include "server/nspace/pset.h"

#include "event/event.h"
#include "server/core/access.h"
#include "server/core/procset.h"
#include "server/modules.h"
#include "server/nspace/job_psets.h"
#include "server/nspace/pset_events.h"

#include <stdlib.h>
#include <string.h>

static struct map psets; /* by name */

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Consumes the names. */
static pmix_status_t answer_sorted(const struct question *question, struct name_set *names)
{
    char **list = calloc(names->copies.count + 1, sizeof *list);
    size_t count = 0;
    size_t cursor = 0;

    if (list) {
        info_array_fail(question->results, names->error);
        for (char *name; (name = map_next(&names->copies, &cursor));)
            list[count++] = name;
        qsort(list, count, sizeof *list, compare_names);
        answer_names(question, list, count);
    } else {
        info_array_fail(question->results, PMIX_ERR_NOMEM);
    }
    free(list);
    name_set_free(names);
    return PMIX_SUCCESS;
}

/* By putting jobs of several users in one set, the host shows the set to each of them. */
static bool may_see_set(const struct peer *peer, const struct pset *pset)
{
    const pmix_proc_t *members = pset->members.array;

    for (size_t i = 0; i < pset->members.size; i++) {
        if (peer_may_see_nspace(peer, members[i].nspace))
            return true;
    }
    return false;
}

static struct name_set names_in_sight(const struct peer *peer)
{
    struct name_set names = {0};
    size_t cursor = 0;

    for (const struct pset *pset; (pset = map_next(&psets, &cursor));) {
        if (may_see_set(peer, pset))
            name_set_add(&names, pset->name);
    }
    cursor = 0;
    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (peer_may_see(peer, job))
            job_psets(&names, job);
    }
    return names;
}

pmix_status_t pset_count(const struct question *question)
{
    struct name_set names = names_in_sight(question->peer);

    info_array_fail(question->results, names.error);
    info_array_add(question->results, question->key, &names.copies.count, PMIX_SIZE);
    name_set_free(&names);
    return PMIX_SUCCESS;
}

pmix_status_t pset_names(const struct question *question)
{
    struct name_set names = names_in_sight(question->peer);

    return answer_sorted(question, &names);
}

pmix_status_t psets_of_proc(const struct question *question)
{
    const struct job *job = jobs_find(question->proc.nspace);
    struct name_set names = {0};
    size_t cursor = 0;

    if (!peer_may_see_nspace(question->peer, question->proc.nspace))
        return PMIX_ERR_NOT_FOUND;
    if (job)
        job_psets_of_rank(&names, job, question->proc.rank);
    for (const struct pset *pset; (pset = map_next(&psets, &cursor));) {
        if (procs_overlap(pset->members.array, pset->members.size, &question->proc, 1))
            name_set_add(&names, pset->name);
    }
    if (names.copies.count || names.error != PMIX_SUCCESS)
        return answer_sorted(question, &names);
    return PMIX_ERR_NOT_FOUND;
}

pmix_status_t pset_membership(const struct question *question)
{
    const char *name = infos_string(question->qualifiers, PMIX_PSET_NAME);
    struct buf members = {0};
    size_t cursor = 0;

    if (!name)
        return PMIX_ERR_BAD_PARAM;

    const struct pset *pset = map_get(&psets, name, strlen(name));
    if (pset && !may_see_set(question->peer, pset))
        return PMIX_ERR_NOT_FOUND;
    if (pset) {
        answer_procs(question, pset->members.array, pset->members.size);
        return PMIX_SUCCESS;
    }
    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (peer_may_see(question->peer, job))
            info_array_fail(question->results, job_pset_members(&members, job, name));
    }

    size_t count = members.size / sizeof(pmix_proc_t);
    if (count) {
        procs_sort((pmix_proc_t *)members.bytes, count);
        answer_procs(question, (pmix_proc_t *)members.bytes, count);
    }
    buf_free(&members);
    if (count > 0)
        return PMIX_SUCCESS;
    if (server.host.query)
        return ASK_HOST;
    return PMIX_ERR_NOT_FOUND;
}

pmix_status_t pset_members(const struct question *question)
{
    const struct job *job = jobs_find(question->proc.nspace);
    const struct local_client *asker = question->peer->client;
    pmix_rank_t rank = question->proc.rank;
    pmix_info_t name = {.key = PMIX_PSET_NAME};

    if (infos_find(question->qualifiers, PMIX_PSET_NAME))
        return pset_membership(question);
    if (!job || !peer_may_see(question->peer, job))
        return PMIX_ERR_NOT_FOUND;
    if (rank == PMIX_RANK_WILDCARD)
        rank = asker && asker->job == job ? asker->rank : 0;

    pmix_status_t status = job_datum(job, rank, PMIX_PSET_NAME, &name.value);
    if (status != PMIX_SUCCESS)
        return status;
    if (name.value.type == PMIX_STRING && name.value.data.string)
        name.value.data.string[strcspn(name.value.data.string, ",")] = '\0';

    struct question named = *question;
    named.qualifiers = (struct infos){&name, 1};
    status = pset_membership(&named);
    PMIx_Info_destruct(&name);
    return status;
}

static void pset_free(void *value)
{
    struct pset *pset = value;

    free(pset->name);
    free(pset->members.array);
    free(pset);
}

/* Keeps the set, if it succeeds. */
static pmix_status_t define(void *argument)
{
    struct pset *pset = argument;

    if (!server.running || !server.host_peer)
        return PMIX_ERR_INIT;

    struct name_set names = names_in_sight(server.host_peer);
    bool taken = name_set_has(&names, pset->name) || jobs_find(pset->name);

    name_set_free(&names);
    if (taken)
        return PMIX_ERR_EXISTS;
    if (names.error != PMIX_SUCCESS || !map_put(&psets, pset->name, strlen(pset->name), pset))
        return PMIX_ERR_NOMEM;
    pset_announce(PMIX_PROCESS_SET_DEFINE, pset);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_server_define_process_set(const pmix_proc_t *members, size_t nmembers,
                                             const char *name)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!members || nmembers == 0 || !name || !*name || strchr(name, ','))
        return PMIX_ERR_BAD_PARAM;

    struct pset *pset = malloc(sizeof *pset);
    if (!pset)
        return PMIX_ERR_NOMEM;
    *pset = (struct pset){strdup(name), {PMIX_PROC, nmembers, calloc(nmembers, sizeof *members)}};

    pmix_status_t status = PMIX_ERR_NOMEM;
    if (pset->name && pset->members.array) {
        memcpy(pset->members.array, members, nmembers * sizeof *members);
        status = progress_call(define, pset);
    }
    if (status != PMIX_SUCCESS)
        pset_free(pset);
    return status;
}

static pmix_status_t forget(void *name)
{
    struct pset *pset = map_remove(&psets, name, strlen(name));

    if (!pset)
        return PMIX_ERR_NOT_FOUND;
    pset_announce(PMIX_PROCESS_SET_DELETE, pset);
    pset_free(pset);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_server_delete_process_set(const char *name)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!name)
        return PMIX_ERR_BAD_PARAM;
    return progress_call(forget, (char *)name);
}

static void on_job_changed(struct job *job)
{
    struct name_set names = {0};
    size_t cursor = 0;

    if (!job->data || job->sets_read == job->data->id)
        return;
    if (job->uid == UNKNOWN_USER && job->local_count > 0)
        return; /* its first client will tell whose it is */
    job->sets_read = job->data->id;
    job_psets(&names, job);
    for (char *name; (name = map_next(&names.copies, &cursor));) {
        if (!map_get(&psets, name, strlen(name)))
            pset_announce_launched(job, name);
    }
    name_set_free(&names);
}

static void stop(void)
{
    map_free(&psets, pset_free);
    pset_events_free();
}

const struct module pset_module = {
    .stop = stop,
    .client_gone = pset_events_client_gone,
    .job_changed = on_job_changed,
    .job_removed = pset_events_job_ended,
};
