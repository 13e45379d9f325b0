/* The job that the bench host registers and its clients check. Node 0 holds the first ranks; every
 * further node holds the next RANKS_PER_NODE. These programs call only functions that OpenPMIx 4.2
 * exports too, which rules out most of the PMIX_* macros. */
#pragma once

#include "measure.h"

#include <pmix.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#define JOB_NAME "bench"
#define JOB_KEY "bench.value"
#define GATE_VARIABLE "BENCH_GATE"

struct job {
    uint32_t first_node_ranks;
    uint32_t nodes;
};

/* A page that the host shares with its clients, so that they can wait for each other without
 * the library under test. Its descriptor's number is in GATE_VARIABLE. */
struct gate {
    struct job job;
    uint32_t clients;
    sem_t parked;
    pthread_barrier_t open;
};

static inline uint32_t job_first_rank(struct job job, uint32_t node)
{
    return node == 0 ? 0 : job.first_node_ranks + (node - 1) * RANKS_PER_NODE;
}

static inline uint32_t job_size(struct job job)
{
    return job_first_rank(job, job.nodes);
}

static inline uint32_t job_ranks_on(struct job job, uint32_t node)
{
    return node == 0 ? job.first_node_ranks : RANKS_PER_NODE;
}

struct node_name {
    char text[16];
};

static inline struct node_name node_name(uint32_t node)
{
    struct node_name name;

    snprintf(name.text, sizeof name.text, "node%06u", node);
    return name;
}

static inline void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        fail("%s: %s", call, PMIx_Error_string(status));
}

static inline void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}
