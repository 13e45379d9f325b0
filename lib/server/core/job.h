/* The namespaces that this server knows: their data, and where their ranks are. */
#ifndef SERVER_CORE_JOB_H
#define SERVER_CORE_JOB_H

#include "server/core/local_client.h"
#include "server/core/request.h"
#include "store/job.h"
#include "store/kv.h"

#define UNKNOWN_USER ((uid_t)-1)

/* A job may be known before the host registers it, or without that: a client of it is registered,
 * something waits for it, or data of it has come from another node. */
struct job {
    pmix_nspace_t name;
    uint64_t serial; /* never used again */
    bool registered;
    bool adopted;         /* connect.c has looked for its parent */
    uint64_t sets_read;   /* the id of the data in which pset.c has looked for sets */
    uint32_t local_count; /* as the host declared it */
    uid_t uid;            /* its owner: its clients', else as the host or another node says */
    struct segment *data; /* or NULL */
    struct map clients;   /* by rank */
    struct list gone;     /* its local clients that are lost or deregistered */

    struct kv_stack stack;    /* what clients are shown of what ranks put */
    struct list unpublished;  /* clients that have committed since the stack took their records */
    size_t unpublished_bytes; /* of the values that they have committed since */
    bool outdated;            /* the stack has an older record of one of those */
    bool whole_records;       /* some reader of the stack does not know amendments */
    struct buf incoming;      /* records from other nodes, on their way to the stack */
    struct buf incoming_amendments;
    struct map awaited;       /* modex/awaited.h's index of pending gets */
    struct map dmodex_queues; /* dmodex.c's requests, by rank */
    bool fenced;              /* a fence over just this whole job has succeeded */

    struct futex_barrier *futex_barrier; /* the native transport's, or NULL */
};

struct job *jobs_find(const char *name);
/* Finds or adds it. NULL if memory is short. */
struct job *jobs_obtain(const char *name);
/* Whether a job of this name was deregistered lately, and is not known again. */
bool jobs_departed(const char *name);
/* The ranks of a job, even a departed one, so that lists of them keep their form. 0 if unknown. */
uint32_t jobs_size(const char *name);
/* Whose job it is or lately was, which may be UNKNOWN_USER. False if the name is no job's. */
bool jobs_owner(const char *name, uid_t *owner);
/* Frees a job that was never registered, if it has nothing and nothing waits for it. */
void job_tidy(struct job *job);
void job_remove(struct job *job);
void jobs_remove_all(void);

/* 0 if unknown. */
uint32_t job_rank_count(const struct job *job);
/* A key of the job's data, as a rank or the wildcard has it. The value is the caller's. */
pmix_status_t job_datum(const struct job *job, pmix_rank_t rank, const char *key,
                        pmix_value_t *value);

enum place {
    PLACE_UNKNOWN, /* until the host has registered more */
    PLACE_HERE,
    PLACE_ELSEWHERE,
    PLACE_NOWHERE, /* the job has no such rank */
};

/* For a real rank. */
enum place job_place(const struct job *job, pmix_rank_t rank);

struct local_client *job_client(const struct job *job, pmix_rank_t rank);
/* Whether any other local rank lives, or is yet to be registered. */
bool job_has_other(const struct job *job, const struct local_client *client);

#endif
