/* Collectives over the jobs of several pmixruns. */
#ifndef PMIXRUN_JOIN_ROUNDS_H
#define PMIXRUN_JOIN_ROUNDS_H

#include "host/upcall.h"
#include "join/rpc.h"

/* The numbers are sent. */
enum round_kind {
    ROUND_FENCE = 1,
    ROUND_CONNECT = 2,
    ROUND_DISCONNECT = 3,
};

/* The upcall's `code` is its kind. A fence has `data`, which this frees. */
void serve_collective(const struct upcall *call);
/* A job has ended, here or elsewhere: fails the rounds that need it. */
void rounds_review(void);
void on_contribute(struct rpc_request *request);

#endif
