/* The jobs on this machine's servers. */
#ifndef PMIXCTL_JOBS_H
#define PMIXCTL_JOBS_H

#include <pmix_common.h>

/* A job on a server. A server with no job to show has one entry, with an empty name. */
struct job {
    pmix_proc_t server;
    char *uri;
    pid_t pid; /* of the server */
    pmix_nspace_t name;
    /* Each is -1 if it is not known. */
    long long uid;
    long long size;
    long long local; /* its ranks on this machine */
    long long left;  /* those of them that have not ended */
};

extern struct job *jobs;
extern size_t job_count;

/* Fills `jobs`, from the servers that the options allow. */
void find_jobs(void);
void jobs_free(void);
bool is_known_job(const char *name);
/* Keeps the jobs that the options name, or else those that have not ended. */
void choose_jobs(void);
/* As choose_jobs, and quits unless that leaves one. It attaches to that, and returns it. */
const struct job *choose_one_job(bool read_only);
/* Makes the job's server the one in use, until job_detach. A failure has been explained. */
bool job_attach(const struct job *job, bool read_only);
void job_detach(const struct job *job);
pmix_proc_t chosen_ranks(const struct job *job);

#endif
