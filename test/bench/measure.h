/* What every program of the benchmark shares: the clock, the 256-byte values, readings of memory,
 * and the report. A report is lines of "name value" on standard output, each written whole, so
 * that all the processes of a job can share one file. Times are in seconds, sizes in bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    VALUE_SIZE = 256,
    RANKS_PER_NODE = 64,
};

/* One clock for all processes of the machine, so their instants can be compared. */
double now(void);

void report(const char *name, double value);
void report_text(const char *name, const char *text);

/* Reports which libpmix this process has loaded, if any. */
void report_library(void);

/* Prints one line and exits with status 1. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails, with errno's text, unless `ok`. */
void require(bool ok, const char *what);

/* Zeroed memory, or failure. */
void *allocate(size_t count, size_t size);

uint32_t parse_count(const char *text);

/* The value that belongs to `owner`. It does not compress, like the addresses that MPI trades. */
void value_fill(char value[VALUE_SIZE], uint32_t owner);

/* Fails unless these are exactly the bytes of `owner`'s value. */
void value_check(const void *bytes, size_t size, uint32_t owner);

/* The bytes that only this process can use: heap, stacks and the pages that it has written. */
double private_memory(pid_t pid);

/* This process's share of the shared memory that it has touched. */
double shared_memory(pid_t pid);

/* The bytes in the nameless files that `pid` holds open, and in the files under `folder`. */
double file_memory(pid_t pid, const char *folder);

/* The mean time of `step`, called with 0, 1, 2... for at least `duration`. */
double time_steps(void (*step)(uint32_t), double duration);

/* The same on two threads at once: the time that the slower one takes for a step. */
double time_steps_in_two_threads(void (*step)(uint32_t), double duration);

/* All ranks must agree on a number of fences, so it is fixed, at 10 microseconds a rank. */
static inline uint32_t fence_rounds(uint32_t ranks, uint32_t milliseconds)
{
    return 4 + milliseconds * 100 / ranks;
}
