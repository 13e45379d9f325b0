/* The server's side of PMI-1 and PMI-2, without I/O: bytes in, requests out; replies in, bytes out.
 *
 * A connection opens with a PMI-1 `init` line, which picks the protocol for what follows. Both
 * protocols give the same requests and take the same replies, so their user need not tell them
 * apart. */
#ifndef PMI_PMI_H
#define PMI_PMI_H

#include "base/budget.h"
#include "base/buf.h"

#include <stdint.h>

/* Each with the fields of its request, and after the arrow those of its reply. */
enum pmi_op {
    PMI_UNKNOWN,    /* always has a `problem` */
    PMI_INITACK,    /* on a port, before PMI_INIT -> rank, size */
    PMI_INIT,       /* number: the protocol's version */
    PMI_FULLINIT,   /* -> rank, size, appnum, and value: the spawning job, if any */
    PMI_FINALIZE,   /* only PMI_INIT may follow */
    PMI_ABORT,      /* number: the exit code; flag: the whole job; value: a message or NULL */
    PMI_MAXES,      /* the engine knows the answer */
    PMI_APPNUM,     /* -> appnum */
    PMI_UNIVERSE,   /* -> size */
    PMI_JOB_ID,     /* -> value */
    PMI_CONNECT,    /* job */
    PMI_DISCONNECT, /* job */
    PMI_RING,       /* value, right -> rank, and value, right: what the two neighbours offer */
    PMI_PUT,        /* job or NULL, key, value */
    PMI_FENCE,      /* no fields */
    PMI_GET,        /* job or NULL, key, number: the rank that put it or -1 -> value or NULL */
    PMI_PUT_NODE,   /* key, value */
    PMI_GET_NODE,   /* key, flag: wait -> value or NULL */
    PMI_GET_JOB,    /* key -> value or NULL */
    PMI_PUBLISH,    /* key, value */
    PMI_UNPUBLISH,  /* key */
    PMI_LOOKUP,     /* key -> value */
    PMI_SPAWN,      /* spawn -> value: the new job */
    PMI_OP_COUNT,
};

struct pmi_list {
    const char **items;
    size_t count;
};

/* The two lists have the same length. */
struct pmi_dictionary {
    struct pmi_list keys, values;
};

struct pmi_program {
    const char *path;
    int ranks;
    struct pmi_list args; /* without the program's name */
    struct pmi_dictionary hints;
};

struct pmi_spawn {
    struct pmi_program *programs;
    size_t count;
    struct pmi_dictionary preput; /* what the new job finds among its keys */
};

enum {
    PMI_PROBLEM_BYTES = 160
};

/* Owns all that it points to. */
struct pmi_request {
    enum pmi_op op;
    int version;
    const char *name; /* of the command */
    /* If not empty, the message was faulty: its fields mean nothing, and it gets an error. */
    char problem[PMI_PROBLEM_BYTES];

    const char *job, *key, *value, *right;
    int number;
    bool flag;
    struct pmi_spawn spawn;
    const char *thread; /* if not NULL, the sender takes replies in any order */

    const struct pmi_command *command;
    struct budget *budget; /* is charged with `cost` until the request is freed */
    size_t cost;
    char text[];
};

struct pmi_reply {
    const char *error; /* if not NULL, the rest is ignored */
    const char *value, *right;
    int rank, size, appnum;
};

/* All zeros is a new connection. */
struct pmi_engine {
    struct buf input;
    struct budget *budget;       /* charged with the input and the requests, if not NULL */
    size_t start;                /* of the next message in the input */
    size_t scanned;              /* how much of that message is known not to end it */
    size_t line;                 /* where in that message its last line starts */
    int blocks_sent, blocks_due; /* of a PMI-1 spawn */
    int version;                 /* 0 until `init`, and after `finalize` */
    /* If not empty, the input cannot be followed any further, and the connection must close. */
    char problem[PMI_PROBLEM_BYTES];
};

/* Whether a request may come before `init`. */
bool pmi_is_opening(const struct pmi_request *request);

void pmi_feed(struct pmi_engine *engine, const char *bytes, size_t size);
/* The next request, which is the caller's. NULL if it has not all come, or after a `problem`. */
struct pmi_request *pmi_next(struct pmi_engine *engine);
void pmi_engine_free(struct pmi_engine *engine);

/* Whether a reply to this request can hold the text, so that every client reads it back whole. */
bool pmi_can_carry(const struct pmi_request *request, const char *text);
/* Appends the reply, if the command has one. A value that it cannot carry turns it into an error.
 * False if memory is short. */
bool pmi_write_reply(const struct pmi_request *request, const struct pmi_reply *reply,
                     struct buf *out);
/* Takes NULL. */
void pmi_request_free(struct pmi_request *request);

#endif
