/* A Get that the client could not answer itself. The reply holds no value: it brings the client's
 * copy of the job up to date once that is worth looking at again, which get_rule.c decides. Until
 * then it is a *pending get*:
 *
 *   State      It waits for               It becomes due when
 *   due        its rank's next review     -
 *   unfetched  the host's first answer    a direct modex for its rank ends, or as below
 *   waiting    its key                    its key is committed or fetched; its grace ends; its rank
 *                                         commits for the first time, fences or goes; its job
 *                                         changes
 *
 * A review answers each due get, or puts it into one of the other two states. In any state a get
 * ends with its request, which may time out or lose its peer.
 *
 * Pending gets are indexed by rank and then by key, so that an event costs only the gets that it
 * concerns. Those for one key of a remote rank share a direct modex, and its answer serves all
 * keys. A host may hold the answer back until the key exists, or may answer without it. So for as
 * long as keys are missing they take turns, at growing intervals, at a direct modex of their own.
 */
#include "server/modex/get.h"

#include "base/limits.h"
#include "server/core/access.h"
#include "server/core/job_refs.h"
#include "server/group/group.h"
#include "server/modex/fence_history.h"
#include "server/modex/get_rule.h"
#include "server/modex/job_fetch.h"
#include "server/modex/modex.h"
#include "server/modules.h"
#include "wire/msg.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_INTERVAL_MS = 20,
    LAST_INTERVAL_MS = 250,
    KEYS_PER_MS_OF_DELAY = 256, /* see gets_commit_ended */
};

/* In job->awaited, while it has keys. */
struct awaited_rank {
    pmix_proc_t proc;
    struct job *job;                     /* NULL once that has been removed */
    struct map keys;                     /* by name */
    struct list due, unfetched, waiting; /* its gets, by state */
    struct task review;
    struct timer review_delay;

    struct list turns;       /* keys that need a direct modex */
    struct timer interval;   /* runs from the start of the latest one */
    uint64_t interval_ms;    /* its length */
    size_t fetches_out;      /* those that the host has */
    uint64_t fetches_begun;  /* which numbers them, from 1 */
    uint64_t fetch_answered; /* the highest number that has succeeded */
};

/* Lives while it has gets, or the host has its direct modex. */
struct awaited_key {
    struct awaited_rank *rank;
    struct list gets; /* oldest first */
    struct list turn; /* in rank->turns */

    struct upcall fetch;
    uint64_t fetch_number;
    struct request *lead; /* held while the host has its directives */
    pmix_info_t *infos;   /* what the host has; the values are borrowed */
    bool has_timeout;     /* one is among those */
    char name[];          /* empty for all keys, and for the job's data */
};

struct pending_get {
    struct wait wait; /* begun only for a Get: a job_fetch has its own */
    struct request *req;
    struct get_question question;
    struct awaited_key *key;
    struct list key_node, state_node;
    uint64_t first_fetch; /* the number of the first direct modex to begin after it came */
    bool brief;           /* as its last verdict had it */
    struct timer grace;
};

static void review(struct task *task);
static handler_fn fetch_next_job;

static void schedule(struct awaited_rank *rank)
{
    progress_post(&rank->review, review);
}

static struct pending_get *get_of_key_node(struct list *node)
{
    return CONTAINER_OF(node, struct pending_get, key_node);
}

static void set_state(struct pending_get *get, struct list *state)
{
    list_remove(&get->state_node);
    list_append(state, &get->state_node);
}

static void make_key_due(struct awaited_key *key)
{
    for (struct list *node = list_first(&key->gets); node; node = list_next(&key->gets, node))
        set_state(get_of_key_node(node), &key->rank->due);
}

static void wake_rank(struct awaited_rank *rank)
{
    if (!rank)
        return;
    list_move(&rank->due, &rank->unfetched);
    list_move(&rank->due, &rank->waiting);
    schedule(rank);
}

static struct awaited_rank *find_rank(const struct job *job, pmix_rank_t rank)
{
    return map_get(&job->awaited, &rank, sizeof rank);
}

static void tidy_key(struct awaited_key *key)
{
    struct awaited_rank *rank = key->rank;

    if (!list_empty(&key->gets) || key->lead)
        return;
    map_remove(&rank->keys, key->name, strlen(key->name));
    list_remove(&key->turn);
    free(key);
    if (rank->keys.count == 0 && rank->job)
        schedule(rank);
}

static void stop_rank(struct awaited_rank *rank)
{
    progress_cancel(&rank->review);
    timer_stop(&rank->review_delay);
    timer_stop(&rank->interval);
}

static void free_rank(struct awaited_rank *rank)
{
    stop_rank(rank);
    map_free(&rank->keys, NULL);
    free(rank);
}

static void free_get(struct pending_get *get)
{
    list_remove(&get->key_node);
    list_remove(&get->state_node);
    timer_stop(&get->grace);
    tidy_key(get->key);
    free(get);
}

static void describe_pending(const struct pending_get *get, struct wait_description *description)
{
    description->key = get->question.key;
    description->awaited = &get->question.proc;
    if (get->key->lead)
        description->on_host = true;
}

static void cancel_get(struct wait *wait, pmix_status_t status)
{
    (void)status;
    free_get(CONTAINER_OF(wait, struct pending_get, wait));
}

static void describe_get(const struct wait *wait, struct wait_description *description)
{
    describe_pending(CONTAINER_OF(wait, struct pending_get, wait), description);
}

static void cancel_fetch(struct wait *wait, pmix_status_t status)
{
    struct job_fetch *fetch = CONTAINER_OF(wait, struct job_fetch, wait);

    (void)status;
    if (fetch->pending)
        free_get(fetch->pending);
    fetch->pending = NULL;
}

static void describe_fetch(const struct wait *wait, struct wait_description *description)
{
    const struct job_fetch *fetch = CONTAINER_OF(wait, struct job_fetch, wait);

    if (fetch->pending)
        describe_pending(fetch->pending, description);
}

static const struct wait_ops get_ops = {cancel_get, describe_get};
static const struct wait_ops fetch_ops = {cancel_fetch, describe_fetch};

/* Replies, with the job unless that is NULL. A request with a job_fetch goes on instead. */
static void finish(struct request *req, struct job *job, pmix_status_t status)
{
    if (wait_of(req, &fetch_ops)) {
        cancel_fetch(req->wait, status);
        request_resume(req, fetch_next_job);
        return;
    }
    if (job) {
        status = modex_publish(job);
        request_results(req)->get.jobs = job_refs_of(req, (const struct job *[]){job}, 1);
    }
    request_reply(req, status);
}

static uint64_t version_at_hand(const struct awaited_rank *rank)
{
    struct kv_record record = {0};

    kv_stack_record(&rank->job->stack, rank->proc.rank, &record);
    return record.version;
}

static void take_answer(struct awaited_key *key)
{
    struct awaited_rank *rank = key->rank;
    struct procset set = {&rank->proc, 1};
    uint64_t version = version_at_hand(rank);
    size_t nodes;

    key->fetch.status = modex_take_blobs(&set, 0, key->fetch.data, key->fetch.size, &nodes);
    if (key->fetch.status != PMIX_SUCCESS)
        return;
    if (key->fetch_number > rank->fetch_answered)
        rank->fetch_answered = key->fetch_number;
    list_move(&rank->due, &rank->unfetched);
    if (version_at_hand(rank) != version) {
        wake_rank(rank);
        wake_rank(find_rank(rank->job, PMIX_RANK_UNDEF));
    }
}

/* Passes the failure of a direct modex to the gets for its key that had come when it began. */
static void take_failure(struct awaited_key *key)
{
    pmix_status_t status = key->fetch.status;

    /* Slurm reports a rank that has nothing as PMIX_ERROR. */
    if (status == PMIX_ERROR || status == PMIX_ERR_NOT_SUPPORTED)
        status = PMIX_ERR_NOT_FOUND;
    for (struct list *node = list_first(&key->gets), *next; node; node = next) {
        struct pending_get *get = get_of_key_node(node);

        next = list_next(&key->gets, node);
        if (get->first_fetch > key->fetch_number)
            break;
        if (status == PMIX_ERR_TIMEOUT && key->has_timeout)
            get->question.fetched = true; /* the key did not come; each get has its own deadline */
        else
            finish(get->req, NULL, status);
    }
    /* Other keys are likely to fail too, and need not wait for that. */
    timer_stop(&key->rank->interval);
}

static void on_fetched(struct upcall *fetch)
{
    struct awaited_key *key = CONTAINER_OF(fetch, struct awaited_key, fetch);
    struct awaited_rank *rank = key->rank;

    if (rank->job) {
        if (fetch->status == PMIX_SUCCESS)
            take_answer(key);
        if (fetch->status != PMIX_SUCCESS)
            take_failure(key);
        make_key_due(key);
        schedule(rank);
    }
    rank->fetches_out--;
    free(key->infos);
    request_release(key->lead);
    key->lead = NULL;
    tidy_key(key);
    if (!rank->job && rank->keys.count == 0)
        free_rank(rank);
}

/* Sets key->infos to the get's directives and ours, and returns their count: 0 if memory is short.
 */
static size_t list_directives(struct awaited_key *key, const struct pending_get *get)
{
    struct infos given = get->req->directives;
    const struct peer *asker = get->req->peer;
    pmix_info_t *infos = calloc(given.count + 4, sizeof *infos);
    size_t count = 0;

    key->infos = infos;
    if (!infos)
        return 0;
    PMIx_Info_load(&infos[count++], PMIX_USERID, &(uint32_t){asker->uid}, PMIX_UINT32);
    PMIx_Info_load(&infos[count++], PMIX_GRPID, &(uint32_t){asker->gid}, PMIX_UINT32);
    if (get_requires_key(&get->question))
        infos[count++] =
            (pmix_info_t){PMIX_REQUIRED_KEY, .value = {PMIX_STRING, {.string = key->name}}};
    if (get->brief)
        PMIx_Info_load(&infos[count++], PMIX_TIMEOUT, &(int){LIMIT_LATER_COMMIT_SECONDS}, PMIX_INT);

    for (size_t i = 0; i < given.count; i++) {
        const pmix_info_t *info = &given.items[i];

        if (PMIx_Check_key(info->key, PMIX_USERID) || PMIx_Check_key(info->key, PMIX_GRPID) ||
            PMIx_Check_key(info->key, PMIX_REQUIRED_KEY))
            continue;
        infos[count] = *info;
        infos[count].flags &= ~(pmix_info_directives_t)PMIX_INFO_ARRAY_END;
        count++;
    }
    key->has_timeout = timeout_ms((struct infos){infos, count}) > 0;
    return count;
}

static void on_interval(struct timer *timer)
{
    schedule(CONTAINER_OF(timer, struct awaited_rank, interval));
}

static pmix_status_t start_interval(struct awaited_rank *rank)
{
    rank->interval_ms *= 2;
    if (rank->interval_ms < FIRST_INTERVAL_MS)
        rank->interval_ms = FIRST_INTERVAL_MS;
    if (rank->interval_ms > LAST_INTERVAL_MS)
        rank->interval_ms = LAST_INTERVAL_MS;
    return timer_start(&rank->interval, rank->interval_ms, on_interval);
}

/* Gives the key whose turn it is a direct modex, with the directives of its oldest get. */
static void fetch_next_key(struct awaited_rank *rank)
{
    struct awaited_key *key = CONTAINER_OF(list_pop(&rank->turns), struct awaited_key, turn);
    const struct pending_get *get = get_of_key_node(list_first(&key->gets));
    size_t count = list_directives(key, get);
    void *ticket = upcall_begin(&key->fetch, on_fetched);

    key->lead = get->req;
    request_hold(key->lead);
    key->fetch_number = ++rank->fetches_begun;
    rank->fetches_out++;

    pmix_status_t status = PMIX_ERR_NOMEM;
    if (count > 0 && start_interval(rank) == PMIX_SUCCESS)
        status = server.host.direct_modex(&rank->proc, key->infos, count, upcall_modex, ticket);
    upcall_returned(ticket, status);
}

static void on_grace_over(struct timer *timer)
{
    struct pending_get *get = CONTAINER_OF(timer, struct pending_get, grace);

    get->question.grace_over = true;
    set_state(get, &get->key->rank->due);
    schedule(get->key->rank);
}

static void review_get(struct pending_get *get)
{
    struct awaited_key *key = get->key;
    struct awaited_rank *rank = key->rank;

    if (rank->fetch_answered >= get->first_fetch)
        get->question.fetched = true;

    struct get_verdict verdict = get_judge(&get->question, rank->job);
    if (verdict.answer) {
        finish(get->req, rank->job, PMIX_SUCCESS);
        return;
    }
    get->brief = verdict.brief;
    if (verdict.fetch && !get->question.fetched)
        set_state(get, &rank->unfetched);
    else
        set_state(get, &rank->waiting);
    if (verdict.fetch && !key->lead && list_empty(&key->turn))
        list_append(&rank->turns, &key->turn);
    if (verdict.grace && !get->grace.handle &&
        timer_start(&get->grace, (uint64_t)LIMIT_LATER_COMMIT_SECONDS * 1000, on_grace_over) !=
            PMIX_SUCCESS)
        finish(get->req, NULL, PMIX_ERR_NOMEM);
}

static bool is_time_to_fetch(const struct awaited_rank *rank)
{
    if (list_empty(&rank->turns))
        return false;
    if (!rank->interval.handle)
        return true;
    /* The interval is between repeats. A new get need not wait for it. */
    return rank->fetches_out == 0 && !list_empty(&rank->unfetched);
}

static void review(struct task *task)
{
    struct awaited_rank *rank = CONTAINER_OF(task, struct awaited_rank, review);
    struct job *job = rank->job;

    timer_stop(&rank->review_delay);
    for (struct list *node; (node = list_pop(&rank->due));)
        review_get(CONTAINER_OF(node, struct pending_get, state_node));

    if (rank->keys.count == 0) {
        map_remove(&job->awaited, &rank->proc.rank, sizeof rank->proc.rank);
        free_rank(rank);
        job_tidy(job);
    } else if (is_time_to_fetch(rank)) {
        fetch_next_key(rank);
    }
}

static struct awaited_rank *obtain_rank(struct job *job, const pmix_proc_t *proc)
{
    struct awaited_rank *rank = find_rank(job, proc->rank);

    if (rank)
        return rank;
    rank = calloc(1, sizeof *rank);
    if (!rank)
        return NULL;
    rank->job = job;
    rank->proc = *proc;
    if (!map_put(&job->awaited, &rank->proc.rank, sizeof proc->rank, rank)) {
        free(rank);
        return NULL;
    }
    return rank;
}

static struct awaited_key *obtain_key(struct awaited_rank *rank, const char *name)
{
    size_t size = strlen(name);
    struct awaited_key *key = map_get(&rank->keys, name, size);

    if (key)
        return key;
    key = calloc(1, sizeof *key + size + 1);
    if (!key)
        return NULL;
    key->rank = rank;
    memcpy(key->name, name, size + 1);
    if (!map_put(&rank->keys, key->name, size, key)) {
        free(key);
        return NULL;
    }
    return key;
}

static pmix_status_t add_pending(struct request *req, struct job *job,
                                 const struct get_question *question)
{
    struct awaited_rank *rank = obtain_rank(job, &question->proc);
    const char *name = "";

    if (!rank)
        return PMIX_ERR_NOMEM;
    schedule(rank); /* which also frees it, if it stays empty */
    if (question->key && question->proc.rank != PMIX_RANK_WILDCARD)
        name = question->key;

    struct pending_get *get = calloc(1, sizeof *get);
    struct awaited_key *key = get ? obtain_key(rank, name) : NULL;
    if (!key) {
        free(get);
        return PMIX_ERR_NOMEM;
    }
    get->req = req;
    get->question = *question;
    get->key = key;
    get->first_fetch = rank->fetches_begun + 1;
    list_append(&key->gets, &get->key_node);
    set_state(get, &rank->due);
    if (wait_of(req, &fetch_ops))
        CONTAINER_OF(req->wait, struct job_fetch, wait)->pending = get;
    else
        wait_begin(&get->wait, &get_ops, req);
    return PMIX_SUCCESS;
}

/* A handler's last call: finishes the request, now or once it is worth it. */
static pmix_status_t await(struct request *req, struct get_question *question)
{
    pmix_proc_t *proc = &question->proc;

    /* Reserved keys are the host's, and come with the job's data or not at all. */
    if (question->key && PMIx_Check_reserved_key(question->key) && !(question->flags & GET_REFRESH))
        proc->rank = PMIX_RANK_WILDCARD;
    if (proc->rank >= PMIX_RANK_VALID && proc->rank != PMIX_RANK_UNDEF)
        proc->rank = PMIX_RANK_WILDCARD;
    /* A guest only looks. The host's own ranks are daemons, which commit nothing. */
    if (req->peer->read_only || strcmp(proc->nspace, server.proc.nspace) == 0)
        question->flags |= GET_IMMEDIATE;
    if (!proc->nspace[0] || jobs_departed(proc->nspace))
        return PMIX_ERR_NOT_FOUND;

    struct job *job = jobs_obtain(proc->nspace);
    pmix_status_t status = PMIX_SUCCESS;
    if (!job)
        return PMIX_ERR_NOMEM;
    if (!peer_may_name(req->peer, job->name))
        status = PMIX_ERR_NOT_FOUND;
    else if (get_judge(question, job).answer)
        finish(req, job, PMIX_SUCCESS);
    else
        status = add_pending(req, job, question);
    job_tidy(job);
    return status;
}

static pmix_status_t fetch_next_job(struct request *req)
{
    struct job_fetch *fetch = CONTAINER_OF(req->wait, struct job_fetch, wait);

    while (server.host.direct_modex && fetch->next < fetch->set.count) {
        struct get_question question = {.proc = fetch->set.procs[fetch->next], .asker = req->peer};
        const struct job *job = jobs_find(question.proc.nspace);

        fetch->next = procset_next_nspace(&fetch->set, fetch->next);
        question.proc.rank = PMIX_RANK_WILDCARD;
        if (!(job && job->data) && await(req, &question) == PMIX_SUCCESS)
            return PMIX_SUCCESS;
    }
    wait_end(&fetch->wait);
    return fetch->then(fetch);
}

pmix_status_t job_fetch_begin(struct job_fetch *fetch, struct request *req, struct procset set,
                              job_fetch_fn *then)
{
    *fetch = (struct job_fetch){.set = set, .then = then};
    wait_begin(&fetch->wait, &fetch_ops, req);
    return fetch_next_job(req);
}

static pmix_status_t on_get(struct request *req)
{
    const struct get_args *args = &req->args.get;
    struct get_question question = {.asker = req->peer, .proc = args->proc};

    if (args->timeout_ms > LONGEST_TIMEOUT_MS)
        return PMIX_ERR_UNPACK_FAILURE;
    question.key = args->key;
    question.flags = args->flags & (GET_IMMEDIATE | GET_REFRESH | GET_PATIENT);
    question.timeout_ms = args->timeout_ms;
    req->directives = args->infos;
    request_set_timeout(req, question.timeout_ms);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;

    /* A host waits only if it asks to: mpirun probes with a blocking Get, on the very thread that
     * would have to serve the direct modex. */
    if (req->peer == server.host_peer && !question.flags)
        question.flags = GET_IMMEDIATE;
    if (group_resolve(req->peer, &question.proc))
        request_results(req)->get.member = question.proc;
    if (reply_live_value(req, &question.proc))
        return PMIX_OPERATION_SUCCEEDED;
    return await(req, &question);
}

void gets_key_committed(const struct local_client *client, const char *name)
{
    const pmix_rank_t ranks[] = {client->rank, PMIX_RANK_UNDEF};

    for (size_t i = 0; i < COUNT_OF(ranks) && client->job->awaited.count; i++) {
        const struct awaited_rank *rank = find_rank(client->job, ranks[i]);
        struct awaited_key *key = rank ? map_get(&rank->keys, name, strlen(name)) : NULL;

        if (key)
            make_key_due(key);
    }
}

static void on_delay_over(struct timer *timer)
{
    schedule(CONTAINER_OF(timer, struct awaited_rank, review_delay));
}

/* An answer publishes all of the rank's keys anew. So while a rank with many keys has yet to commit
 * more that are awaited, its commits are answered in batches. */
static void review_commit(struct awaited_rank *rank, const struct local_client *client)
{
    uint64_t delay_ms = client->table.entries.count / KEYS_PER_MS_OF_DELAY;

    if (!rank || list_empty(&rank->due))
        return;
    if (delay_ms == 0 || list_empty(&rank->waiting)) {
        schedule(rank);
        return;
    }
    if (!rank->review_delay.handle &&
        timer_start(&rank->review_delay, delay_ms, on_delay_over) != PMIX_SUCCESS)
        schedule(rank);
}

void gets_commit_ended(const struct local_client *client)
{
    const pmix_rank_t ranks[] = {client->rank, PMIX_RANK_UNDEF};

    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        struct awaited_rank *rank = find_rank(client->job, ranks[i]);

        /* Gets may have been reviewed between the parts of a commit, and found it unfinished. */
        if (client->version == 1 || client->mid_commit)
            wake_rank(rank);
        else
            review_commit(rank, client);
    }
}

void gets_job_changed(struct job *job)
{
    size_t cursor = 0;

    for (struct awaited_rank *rank; (rank = map_next(&job->awaited, &cursor));)
        wake_rank(rank);
}

void gets_fence_succeeded(const struct procset *set)
{
    if (!fence_history_add(set))
        return;
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (job)
            gets_job_changed(job);
    }
}

static void on_client_gone(struct local_client *client)
{
    wake_rank(find_rank(client->job, client->rank));
    wake_rank(find_rank(client->job, PMIX_RANK_UNDEF));
}

/* The rank stays for as long as the host has a direct modex of it. */
static void abandon_rank(void *value)
{
    struct awaited_rank *rank = value;

    wake_rank(rank);
    rank->job = NULL;
    for (struct list *node; (node = list_pop(&rank->due));)
        finish(CONTAINER_OF(node, struct pending_get, state_node)->req, NULL, PMIX_ERR_NOT_FOUND);
    if (rank->keys.count == 0)
        free_rank(rank);
    else
        stop_rank(rank);
}

static void on_job_removed(struct job *job)
{
    map_free(&job->awaited, abandon_rank);
    fence_history_forget(job);
}

const struct module get_module = {
    .routes = ROUTES({CMD_GET, on_get}),
    .stop = fence_history_free,
    .client_gone = on_client_gone,
    .job_changed = gets_job_changed,
    .job_removed = on_job_removed,
};
