/* The process's own job stays. The others make room for each other, as they do in the cache. */
#include "link/openpmix/jobs.h"

#include "link/openpmix/facts.h"
#include "store/job.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

/* Past every job's end. */
#define NO_RANK LIMIT_RANKS

static void known_job_free(void *value)
{
    struct known_job *job = value;

    list_remove(&job->node);
    segment_unref(job->data);
    kv_stack_free(&job->values);
    free(job);
}

void known_jobs_free(struct openpmix_link *link)
{
    map_free(&link->jobs, known_job_free);
}

struct known_job *known_job_find(struct openpmix_link *link, const char *name)
{
    struct known_job *job = map_get(&link->jobs, name, strnlen(name, PMIX_MAX_NSLEN));

    if (job && !list_empty(&job->node)) {
        list_remove(&job->node);
        list_append(&link->others, &job->node);
    }
    return job;
}

static void make_room(struct openpmix_link *link)
{
    struct known_job *oldest = LIST_FIRST_ITEM(&link->others, struct known_job, node);

    if (!oldest || link->jobs.count <= LIMIT_CACHED_JOBS)
        return;
    known_job_free(map_remove(&link->jobs, oldest->name, strlen(oldest->name)));
}

struct known_job *known_job_ensure(struct openpmix_link *link, const char *name)
{
    struct known_job *job = known_job_find(link, name);

    if (job)
        return job;
    make_room(link);
    job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    PMIx_Load_nspace(job->name, name);
    if (!map_put(&link->jobs, job->name, strlen(job->name), job)) {
        free(job);
        return NULL;
    }
    if (strcmp(job->name, link->self.nspace) != 0)
        list_append(&link->others, &job->node);
    return job;
}

uint32_t known_job_size(const struct openpmix_link *link, const struct known_job *job)
{
    if (!job)
        return 0;
    if (job->data)
        return job_size(job->data);
    if (strcmp(job->name, link->self.nspace) == 0)
        return facts_job_size(link);
    return 0;
}

bool known_job_has_record(const struct known_job *job, pmix_rank_t rank)
{
    return kv_stack_record(&job->values, rank, &(struct kv_record){0});
}

pmix_status_t known_job_add_record(struct openpmix_link *link, struct known_job *job,
                                   pmix_rank_t rank, const struct buf *record)
{
    struct kv_record added = {rank, ++link->last_version, record->bytes, .size = record->size};

    if (!added.bytes)
        added.bytes = "";
    job->values.on_heap = true;
    return kv_stack_add(&job->values, &added, 1);
}

pmix_status_t known_job_forget_values(struct openpmix_link *link, struct known_job *job)
{
    job->fetched = 0;
    if (job->values.depth == 0)
        return PMIX_SUCCESS;
    kv_stack_free(&job->values);
    /* The cache gives up its segments only for a newer one. */
    return known_job_add_record(link, job, NO_RANK, &(struct buf){0});
}

static struct segment_ref attach_segment(struct link_reply *reply, struct segment *segment)
{
    if (!segment)
        return (struct segment_ref){0};
    msg_attach(&reply->storage, segment);
    return (struct segment_ref){segment->id, segment};
}

bool known_job_is_listed(struct job_refs list, const struct known_job *job)
{
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i].nspace, job->name) == 0)
            return true;
    }
    return false;
}

void known_job_attach(struct pending_call *call, const struct known_job *job, struct job_refs *list,
                      size_t most)
{
    struct link_reply *reply = &call->reply;

    if (list->count == most)
        return;
    if (!list->items)
        list->items = arena_alloc(&reply->arena, most, sizeof *list->items);

    const char *name = arena_text(&reply->arena, job->name);
    if (!name)
        return;

    struct job_ref *ref = (struct job_ref *)&list->items[list->count++];
    ref->nspace = name;
    ref->data = attach_segment(reply, job->data);
    ref->depth = job->values.depth;
    for (size_t level = 0; level < ref->depth; level++)
        ref->stack[level] = attach_segment(reply, job->values.segments[level]);
}
