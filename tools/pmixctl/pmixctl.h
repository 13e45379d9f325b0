/* pmixctl finds this machine's servers, surveys their jobs, and runs one command on those that the
 * user has chosen. It looks as a read-only tool, and asks a host to admit it only to act. */
#ifndef PMIXCTL_H
#define PMIXCTL_H

#include "common/table.h"

#include <pmix_tool.h>
#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    EXIT_USAGE = 2
};

extern struct options {
    bool json, tag, full, all_nodes;
    bool reports;     /* it is one node of another pmixctl's --all-nodes */
    const char *job;  /* or NULL */
    const char *word; /* the key or the signal, or NULL */
    pid_t pid;        /* of a server, or 0 */
    pmix_rank_t rank; /* or the wildcard */
} options;

/* One line on standard error. A complaint also makes the exit status a failure. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void quit(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* -1 unless all of the text is a decimal number up to `most`. */
long long parse_number(const char *text, long long most);

/* jobs.c */

/* A job on a server. A server with no job to show has one entry, with an empty name. */
struct job {
    pmix_proc_t server;
    char *uri;
    pid_t pid;
    pmix_nspace_t name;
    long long uid, size, local, left;
};

extern struct job *jobs;
extern size_t job_count;

/* Fills `jobs`, from the servers that the options allow. */
void survey(void);
void survey_free(void);
bool is_known_job(const char *name);
/* Keeps the jobs that the options name, or else those that have not ended. */
void choose_jobs(void);
/* As choose_jobs, and quits unless that leaves one. It is visited, and returned. */
const struct job *choose_one_job(bool read_only);
/* Makes the job's server the one in use, until `leave`. A failure has been explained. */
bool visit(const struct job *job, bool read_only);
void leave(const struct job *job);
pmix_proc_t chosen_ranks(const struct job *job);

/* The commands. */
void list(void), get(void);            /* show.c */
void why(void);                        /* why.c */
void stack(void);                      /* stack.c */
void ps(void);                         /* ps.c */
void watch(void), output(void);        /* follow.c */
void send_signal(void), release(void); /* act.c */
void info(void);                       /* info.c */

/* Prints the table as the whole of the output. */
void show(struct table *table);

#endif
