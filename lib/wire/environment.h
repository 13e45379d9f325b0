/* How a process finds the server that started it: the variables of PMIx_server_setup_fork.
 *
 * Each is set under two names. Container runtimes pass on only what starts with PMIX_, and the
 * clients of release 0.1 read only the plain name. */
#ifndef WIRE_ENVIRONMENT_H
#define WIRE_ENVIRONMENT_H

#include <pmix_common.h>
#include <stdbool.h>

/* A copy of the address that a server of ours gives to clients on OpenPMIx. By it our own clients
 * tell that address from one of an OpenPMIx server. */
#define OUR_OPENPMIX_ADDRESS "PMIX_UVPMIX_OPENPMIX_URI"

/* The strings are borrowed. */
struct server_contact {
    const char *job;      /* the namespace for which the rest was set */
    const char *path;     /* of the socket file */
    const char *abstract; /* the socket's abstract name */
    const char *secret;
};

/* Sets the variables of the fields that are not NULL. A forked child may call it. */
pmix_status_t contact_export(const struct server_contact *contact, char ***env);

enum launcher {
    LAUNCHER_NONE,     /* the process has no name, and so is a job of its own */
    LAUNCHER_UVPMIX,   /* the contact is set */
    LAUNCHER_OPENPMIX, /* even if that was itself started under one of ours */
    LAUNCHER_UNKNOWN,  /* the process has a name, and no server's address */
};

/* Who has started this process, by its environment. */
enum launcher contact_import(struct server_contact *contact);

#endif
