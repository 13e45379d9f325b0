/* A rendezvous file tells a tool where one server listens. docs/tools.md gives its format. */
#ifndef WIRE_RENDEZVOUS_H
#define WIRE_RENDEZVOUS_H

#include "base/buf.h"

#include <limits.h>
#include <pmix_common.h>

/* A server's URI is this, and then its address. */
#define URI_SCHEME "unix:"

struct rendezvous {
    pmix_proc_t server;
    pid_t pid;
    char uri[sizeof URI_SCHEME + PATH_MAX];
};

/* NULL for a URI that is not one of ours. */
const char *uri_address(const char *uri);

bool rendezvous_format(const struct rendezvous *rendezvous, struct buf *text);
/* These two return NULL, or what is wrong with the file. */
const char *rendezvous_parse(const char *text, size_t size, struct rendezvous *rendezvous);
const char *rendezvous_read(int fd, struct rendezvous *rendezvous);

/* The first that is not empty of `given`, that variable, $TMPDIR and /tmp. */
const char *temporary_folder(const char *given, const char *variable);

/* The two return memory from malloc. `folder` may be NULL, for the environment's choice. */
char *rendezvous_system_path(const char *folder);
/* Takes a variable out of the environment, so that no child acts on it too. NULL if it is unset. */
char *rendezvous_take_variable(const char *name);

#endif
