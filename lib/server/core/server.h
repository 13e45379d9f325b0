/* The server: one to a process. Its state belongs to the progress thread, but for what is marked.
 *
 * Peers (peer.h) send requests (request.h), which dispatch.c routes to a handler of some
 * module. A handler answers from the jobs (job.h), or asks the host (upcall.h).
 *
 * The host may call back into the server from inside an upcall. So an upcall is always the last
 * thing that a handler or a task does, and is never made while a list is being walked. */
#ifndef SERVER_CORE_SERVER_H
#define SERVER_CORE_SERVER_H

#include "base/map.h"
#include "progress/progress.h"
#include "types/types.h"

#include <pmix_server.h>
#include <pthread.h>

struct job;
struct local_client;
struct peer;

enum {
    TOKEN_SIZE = 33, /* 128 random bits in hexadecimal, and a NUL */
};

struct server {
    /* Set by PMIx_server_init and then constant, so any thread may read them. */
    pmix_server_module_t host;
    pmix_proc_t proc;
    pid_t pid;
    uid_t uid;   /* as it was then: Slurm changes it while it forks */
    uint64_t id; /* random; tells this node's blobs from others' */
    char hostname[256];
    char *tmpdir;      /* holds our folder */
    char *folder_path; /* ours alone */
    char *socket_path;
    char abstract_name[sizeof "@uvpmix." + TOKEN_SIZE];
    uint64_t secret_keys[2][2]; /* random; jobs' secrets follow from them */

    bool running;
    int folder;           /* open, so that no link is followed into it */
    struct budget budget; /* its own user's, and that of peers that are not admitted yet */
    struct list peers;
    size_t peer_count;
    struct peer *host_peer;
    struct map jobs; /* by name */

    /* Job data is built on the caller's thread, which takes this lock. */
    pthread_mutex_t shared_lock;
};

extern struct server server;

/* For any thread: is this process a host, between its init and finalize? */
bool server_ready(void);
/* For PMIx_server_init: its names, its random keys, and `tmpdir`, which is the caller's to free. */
pmix_status_t server_choose_identity(struct infos directives);

#endif
