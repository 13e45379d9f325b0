/* The protocol's numbers; docs/formats-wire.md gives each command's fields. A release may add
 * commands, and fields at the end of one. It never changes or reuses what is here. */
#ifndef WIRE_COMMANDS_H
#define WIRE_COMMANDS_H

#include <stdint.h>

#define PROTOCOL_MAGIC "uvpmix"
enum {
    PROTOCOL_VERSION = 2,
    PROTOCOL_OLDEST = 1,
    PROTOCOL_GENERATIONS = 2, /* the first that has them */
};

/* The id of a request that is replied to only if it fails. */
#define QUIET_ID UINT64_MAX

enum role {
    ROLE_NONE = 0,
    ROLE_CLIENT = 1,
    ROLE_TOOL = 2,
    ROLE_HOST = 3,
    ROLE_PMI = 4, /* its hello gets no reply: the socket speaks PMI from then on */
};

enum command {
    CMD_HELLO = 0,
    CMD_SEGMENT = 1, /* goes ahead of the message that it belongs to */
    CMD_FINALIZE = 2,
    CMD_ABORT = 3,
    CMD_COMMIT = 4,
    CMD_GET = 5,
    CMD_FENCE = 6,
    CMD_JOBS = 7,
    CMD_PUBLISH = 8,
    CMD_LOOKUP = 9,
    CMD_UNPUBLISH = 10,
    CMD_EVENT_REGISTER = 11,
    CMD_EVENT_DEREGISTER = 12,
    CMD_EVENT_NOTIFY = 13,
    CMD_EVENT = 14, /* pushed */
    CMD_SPAWN = 15,
    CMD_CONNECT = 16,
    CMD_DISCONNECT = 17,
    CMD_GROUP_CONSTRUCT = 18,
    CMD_GROUP_DESTRUCT = 19,
    CMD_GROUP_INVITE = 20,
    CMD_GROUP_JOIN = 21,
    CMD_GROUP_LEAVE = 22,
    CMD_QUERY = 23,
    CMD_JOB_CONTROL = 24,
    CMD_ALLOCATE = 25,
    CMD_SESSION_CONTROL = 26,
    CMD_MONITOR = 27,
    CMD_LOG = 28,
    CMD_GET_CREDENTIAL = 29,
    CMD_VALIDATE_CREDENTIAL = 30,
    CMD_FABRIC = 31,
    CMD_IOF_PULL = 32,
    CMD_IOF_DEREGISTER = 33,
    CMD_IOF_PUSH = 34,
    CMD_IOF_OUTPUT = 35,     /* pushed */
    CMD_LOST = 36,           /* never sent: a link pushes it to its own process when it breaks */
    CMD_NODE_ATTRIBUTE = 37, /* waits until a PMI-2 rank has put it */
    CMD_GROUP_QUESTION = 38, /* pushed, and answered by a request */
    CMD_HOLD = 39,           /* the rank waits in Init for a debugger, or no longer does */
    CMD_FUTEX_BARRIER = 40,  /* pushed */
    CMD_GENERATIONS = 41,    /* pushed */
    CMD_GIVE_UP = 42,        /* the caller has given up on a collective call */
    CMD_COUNT,               /* a message of a later release may have this, or more */
};

/* In every job's data if the host has a log upcall. */
#define KEY_HOST_LOGS "uvpmix.host.logs"

/* The flags of CMD_GET. */
enum {
    GET_IMMEDIATE = 1 << 0, /* answer from what the server has */
    GET_REFRESH = 1 << 1,   /* fetch a remote rank's data anew */
    GET_PATIENT = 1 << 2,   /* wait for the key even if the rank has committed without it */
};

#endif
