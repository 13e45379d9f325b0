/* OpenPMIx's requests, replies and pushes, to and from the structs of wire/messages.h.
 *
 * What is read belongs to the arena or points into the reader's bytes, and any error ends up in the
 * reader. Job data and ranks' values are no part of the structs here. Where a reply has them they
 * come last, and are the caller's to write or read, with job.h and values.h:
 *
 *   job data   STRING namespace, KVAL...; it has no status
 *   get        {PROC, KVAL...}...
 *   refresh    KVAL...
 *   spawn      KVAL..., which may be missing
 *   connect    {STRING namespace, KVAL...}... */
#ifndef OPENPMIX_MESSAGES_H
#define OPENPMIX_MESSAGES_H

#include "openpmix/frame.h"
#include "types/arena.h"
#include "wire/commands.h"
#include "wire/messages.h"

/* For a server. Job data and the two resolves become CMD_JOBS, and a refresh a CMD_GET. */
struct openpmix_request {
    enum openpmix_command number;
    enum command command;
    union args args;
    const char *node; /* whose ranks to resolve; NULL for this one */
};

/* What a request with that number becomes. CMD_COUNT if we do not serve it. */
enum command openpmix_our_command(enum openpmix_command number);
/* A command that we do not serve gives PMIX_ERR_NOT_SUPPORTED. `number` is set even so. */
void openpmix_get_request(struct openpmix_reader *in, struct arena *arena,
                          const pmix_proc_t *sender, struct openpmix_request *request);
/* Whether the client awaits one, even after an error. A reply that it does not await upsets it. */
bool openpmix_has_reply(enum openpmix_command number);
/* After a failure, `results` may be NULL. For job data it writes nothing. */
void openpmix_put_reply(struct openpmix_writer *out, const struct openpmix_request *request,
                        pmix_status_t status, const union results *results);

/* For a client. CMD_JOBS asks for its own job's data, and a group's destruct needs the members in
 * `procs`. A command that this wire lacks gives PMIX_ERR_NOT_SUPPORTED. */
void openpmix_put_request(struct openpmix_writer *out, enum command command, const union args *args,
                          const pmix_proc_t *sender);
/* Returns the server's status. Their servers may end a reply after any field, which leaves the
 * later ones empty. After a pull's status comes a SIZE, the id that its end must name. */
pmix_status_t openpmix_get_reply(struct openpmix_reader *in, struct arena *arena,
                                 enum command command, const union args *args,
                                 union results *results);

/* The bodies of OPENPMIX_TAG_EVENT and OPENPMIX_TAG_OUTPUT. */
void openpmix_put_event(struct openpmix_writer *out, const struct event *event);
void openpmix_get_event(struct openpmix_reader *in, struct arena *arena, struct event *event);
void openpmix_put_output(struct openpmix_writer *out, const struct output_push *output);
void openpmix_get_output(struct openpmix_reader *in, struct arena *arena,
                         struct output_push *output);

#endif
