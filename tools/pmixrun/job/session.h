/* What all jobs of this pmixrun share. */
#ifndef PMIXRUN_JOB_SESSION_H
#define PMIXRUN_JOB_SESSION_H

#include "util.h"

struct session {
    char name[64]; /* the start of every namespace */
    char hostname[256];
    uint64_t id;
    time_t started;
    const char *server_tmpdir; /* where the library makes its own folder */
    char *folder;
    char *shm_folder; /* NULL without a usable /dev/shm */
};

extern struct session session;

/* `argv` is that of main. */
void session_open(char **argv);
/* The name of the job with this number, which the session remembers having used. */
void session_name_job(uint32_t number, pmix_nspace_t nspace);
/* The server's folder is removed too if pmixrun dies. */
void session_guard_server(const char *folder);
void session_close(void);

#endif
