/* Process sets. Those that the host defines are kept here. Those of a launch are read from the
 * jobs' data when they are asked for, so they come and go with their jobs. */
#include "server/nspace/pset.h"

#include "event/event.h"
#include "server/core/access.h"
#include "server/core/procset.h"
#include "server/event/event.h"
#include "server/event/subscriber.h"
#include "server/modules.h"

#include <stdlib.h>
#include <string.h>

struct pset {
    char *name;
    pmix_data_array_t members; /* as the host gave them */
};

/* Names, each once. */
struct name_set {
    struct map copies;
    pmix_status_t error;
};

/* The sets of one user's launches whose end is yet to be told. Users may choose the same names. */
struct announced_psets {
    uid_t user; /* first, as its key */
    struct name_set names;
};

static struct map psets;         /* by name */
static struct map announcements; /* by user */

static bool name_set_has(const struct name_set *names, const char *name)
{
    return map_get(&names->copies, name, strlen(name));
}

static void name_set_add(struct name_set *names, const char *name)
{
    if (!name || name_set_has(names, name))
        return;

    char *copy = strdup(name);
    if (!copy || !map_put(&names->copies, copy, strlen(copy), copy)) {
        free(copy);
        names->error = PMIX_ERR_NOMEM;
    }
}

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

    info_array_fail(question->results, list ? names->error : PMIX_ERR_NOMEM);
    while (list && (list[count] = map_next(&names->copies, &cursor)))
        count++;
    if (list)
        qsort(list, count, sizeof *list, compare_names);
    answer_names(question, list, count);
    free(list);
    map_free(&names->copies, free);
    return PMIX_SUCCESS;
}

/* A host may keep a job registered after it has ended. */
static bool is_running(const struct job *job)
{
    size_t cursor = 0;

    if (job->clients.count < job_rank_count(job))
        return true;
    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        if (!local_client_gone(client))
            return true;
    }
    return false;
}

static void add_sets_of_rank(struct name_set *names, const struct job *job, pmix_rank_t rank)
{
    pmix_value_t value;

    if (job_datum(job, rank, PMIX_PSET_NAMES, &value) != PMIX_SUCCESS)
        return;

    const pmix_data_array_t *array = value.type == PMIX_DATA_ARRAY ? value.data.darray : NULL;
    for (size_t i = 0; array && array->type == PMIX_STRING && i < array->size; i++)
        name_set_add(names, ((char **)array->array)[i]);
    char *rest = value.type == PMIX_STRING ? value.data.string : NULL;
    while (rest && *rest)
        name_set_add(names, strsep(&rest, ","));
    PMIx_Value_destruct(&value);
}

/* How many ranks from this one on are of its application. */
static uint32_t app_extent(const struct job *job, pmix_rank_t rank)
{
    pmix_value_t value;
    int64_t size = 0;

    if (job_datum(job, rank, PMIX_APP_SIZE, &value) == PMIX_SUCCESS) {
        value_integer(&value, &size);
        PMIx_Value_destruct(&value);
    }
    return size > 0 && size < job_rank_count(job) ? (uint32_t)size : job_rank_count(job);
}

static void add_sets_of_job(struct name_set *names, const struct job *job)
{
    uint32_t size = is_running(job) ? job_rank_count(job) : 0;

    for (pmix_rank_t rank = 0; rank < size; rank += app_extent(job, rank))
        add_sets_of_rank(names, job, rank);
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
            add_sets_of_job(&names, job);
    }
    return names;
}

pmix_status_t pset_count(const struct question *question)
{
    struct name_set names = names_in_sight(question->peer);

    info_array_fail(question->results, names.error);
    info_array_add(question->results, question->key, &names.copies.count, PMIX_SIZE);
    map_free(&names.copies, free);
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
        add_sets_of_rank(&names, job, question->proc.rank);
    for (const struct pset *pset; (pset = map_next(&psets, &cursor));) {
        if (procs_overlap(pset->members.array, pset->members.size, &question->proc, 1))
            name_set_add(&names, pset->name);
    }
    if (names.copies.count || names.error != PMIX_SUCCESS)
        return answer_sorted(question, &names);
    return PMIX_ERR_NOT_FOUND;
}

/* `briefly` asks only the first rank of each application, and gives a whole job as its wildcard. */
static pmix_status_t add_launched(struct buf *members, const struct job *job, const char *name,
                                  bool briefly)
{
    uint32_t size = is_running(job) ? job_rank_count(job) : 0;
    pmix_status_t status = PMIX_SUCCESS;
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, job->name, 0);
    for (uint32_t rank = 0, step; rank < size && status == PMIX_SUCCESS; rank += step) {
        struct name_set names = {0};

        step = briefly ? app_extent(job, rank) : 1;
        add_sets_of_rank(&names, job, rank);
        status = names.error;

        bool whole = briefly && rank == 0 && step == size;
        uint32_t count = !name_set_has(&names, name) ? 0 : whole ? 1 : step;
        for (uint32_t i = 0; i < count && rank + i < size; i++) {
            proc.rank = whole ? PMIX_RANK_WILDCARD : rank + i;
            if (!buf_append(members, &proc, sizeof proc))
                status = PMIX_ERR_NOMEM;
        }
        map_free(&names.copies, free);
    }
    return status;
}

pmix_status_t pset_membership(const struct question *question)
{
    const char *name = infos_string(question->qualifiers, PMIX_PSET_NAME);
    const struct pset *pset = name ? map_get(&psets, name, strlen(name)) : NULL;
    struct buf members = {0};
    size_t cursor = 0;

    if (!name)
        return PMIX_ERR_BAD_PARAM;
    if (pset && !may_see_set(question->peer, pset))
        return PMIX_ERR_NOT_FOUND;
    if (pset) {
        answer_procs(question, pset->members.array, pset->members.size);
        return PMIX_SUCCESS;
    }
    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (peer_may_see(question->peer, job))
            info_array_fail(question->results, add_launched(&members, job, name, false));
    }

    size_t count = members.size / sizeof(pmix_proc_t);
    if (count) {
        procs_sort((pmix_proc_t *)members.bytes, count);
        answer_procs(question, (pmix_proc_t *)members.bytes, count);
    }
    buf_free(&members);
    return count ? PMIX_SUCCESS : server.host.query ? ASK_HOST : PMIX_ERR_NOT_FOUND;
}

static void pset_free(void *value)
{
    struct pset *pset = value;

    free(pset->name);
    free(pset->members.array);
    free(pset);
}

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

/* Keeps the set, if it succeeds. */
static pmix_status_t define(void *argument)
{
    struct pset *pset = argument;

    if (!server.running || !server.host_peer)
        return PMIX_ERR_INIT;

    struct name_set names = names_in_sight(server.host_peer);
    bool taken = name_set_has(&names, pset->name) || jobs_find(pset->name);

    map_free(&names.copies, free);
    if (taken)
        return PMIX_ERR_EXISTS;
    if (names.error != PMIX_SUCCESS || !map_put(&psets, pset->name, strlen(pset->name), pset))
        return PMIX_ERR_NOMEM;
    announce(PMIX_PROCESS_SET_DEFINE, pset, user_of_set(pset));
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
    announce(PMIX_PROCESS_SET_DELETE, pset, user_of_set(pset));
    pset_free(pset);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_server_delete_process_set(const char *name)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    return name ? progress_call(forget, (char *)name) : PMIX_ERR_BAD_PARAM;
}

/* Who hears of a job's sets. */
static uid_t user_of_job(const struct job *job)
{
    return job->uid == UNKNOWN_USER ? server.uid : job->uid;
}

static void announce_launched(const struct job *job, char *name)
{
    uid_t user = user_of_job(job);
    struct announced_psets *announced =
        map_ensure(&announcements, &user, sizeof user, sizeof *announced);
    struct buf members = {0};

    if (!announced || name_set_has(&announced->names, name))
        return;
    if (add_launched(&members, job, name, true) == PMIX_SUCCESS) {
        struct pset pset = {name, {PMIX_PROC, members.size / sizeof(pmix_proc_t), members.bytes}};

        name_set_add(&announced->names, name);
        announce(PMIX_PROCESS_SET_DEFINE, &pset, user);
    }
    buf_free(&members);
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
    add_sets_of_job(&names, job);
    for (char *name; (name = map_next(&names.copies, &cursor));) {
        if (!map_get(&psets, name, strlen(name)))
            announce_launched(job, name);
    }
    map_free(&names.copies, free);
}

/* A set ends with the last of its user's jobs that is in it. */
static void announce_ends_of(struct announced_psets *announced)
{
    struct name_set living = {0};
    struct name_set before = announced->names;
    size_t cursor = 0;

    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (user_of_job(job) == announced->user)
            add_sets_of_job(&living, job);
    }
    announced->names = (struct name_set){0};
    cursor = 0;
    for (char *name; (name = map_next(&before.copies, &cursor));) {
        if (living.error != PMIX_SUCCESS || name_set_has(&living, name))
            name_set_add(&announced->names, name);
        else
            announce(PMIX_PROCESS_SET_DELETE, &(struct pset){.name = name}, announced->user);
    }
    map_free(&before.copies, free);
    map_free(&living.copies, free);
}

static void on_job_ended(struct job *job)
{
    uid_t user = user_of_job(job);
    struct announced_psets *announced = map_get(&announcements, &user, sizeof user);

    if (announced && announced->names.copies.count)
        announce_ends_of(announced);
}

static void on_client_gone(struct local_client *client)
{
    if (announcements.count && !is_running(client->job))
        on_job_ended(client->job);
}

static void announced_free(void *value)
{
    struct announced_psets *announced = value;

    map_free(&announced->names.copies, free);
    free(announced);
}

static void stop(void)
{
    map_free(&psets, pset_free);
    map_free(&announcements, announced_free);
}

const struct module pset_module = {
    .stop = stop,
    .client_gone = on_client_gone,
    .job_changed = on_job_changed,
    .job_removed = on_job_ended,
};
