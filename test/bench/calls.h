/* The bench client's PMIx calls, each with its result checked. */
#pragma once

#include "job.h"

extern pmix_proc_t self;

void init(void);
void finalize(void);

/* Registers a default handler, and from now on fences and gets through the _nb forms. */
void use_nonblocking_calls(void);

/* Registers `handler` for `code`, or for every event if `code` is NULL. */
void add_handler(pmix_status_t *code, pmix_notification_fn_t handler);

/* Puts and commits this rank's value. */
void put_value(void);

void fence(bool collect);

/* Each gets a value and fails unless it is the right one. */
void get_value(pmix_rank_t owner);
void get_job_size(uint32_t expected);
void get_hostname(pmix_rank_t rank, const char *expected);
void get_local_rank(pmix_rank_t rank, uint16_t expected);

/* Starts `count` non-blocking Gets, of ranks 1 to `peers` in turn, and then waits for them all. */
void get_values_at_once(uint32_t count, uint32_t peers);

/* Fails unless `value` is `owner`'s. */
void check_value(const pmix_value_t *value, uint32_t owner);
