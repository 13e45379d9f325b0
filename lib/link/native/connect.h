/* Being admitted by a server of ours, for ranks and tools alike. */
#ifndef LINK_NATIVE_CONNECT_H
#define LINK_NATIVE_CONNECT_H

#include "link/choose.h"

/* Who is saying hello, and to whom. */
struct native_handshake {
    enum role role;
    pmix_proc_t name;   /* the one asked for */
    const char *secret; /* by which a server of another uid proves itself, or NULL */
    struct infos infos;
    uid_t server_uid; /* one to trust beside root and the caller's own */
    uint64_t deadline_ms;
    int error; /* set to the errno if the server cannot be reached, and otherwise to 0 */
};

/* If the server refuses, its reason has been printed. */
pmix_status_t native_connect(const char *address, struct native_handshake *handshake,
                             struct link_admission *admission);

bool native_is_offered(const struct launch_environment *environment);
pmix_status_t native_join(const struct launch_environment *environment,
                          struct link_admission *admission);

#endif
