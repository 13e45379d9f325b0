/* A rank that speaks OpenPMIx's wire frame by frame, to the server that started this process. */
#ifndef OPENPMIX_RAW_RANK_H
#define OPENPMIX_RAW_RANK_H

#include "openpmix/hello.h"
#include "wire/messages.h"

/* That of 5.0. */
extern const struct openpmix_dialect raw_dialect;

/* The name in the environment. */
pmix_proc_t raw_name(void);
int raw_dial(void);
/* Consumes the writer. */
void raw_send(int fd, struct openpmix_writer *out);
/* The status in the answer to a hello. */
pmix_status_t raw_answer(int fd);
/* Claims that name, and that uid in its credential. */
void raw_send_hello(int fd, pmix_proc_t proc, uid_t uid);
/* The same, and then its answer. */
pmix_status_t raw_hello(int fd, pmix_proc_t proc, uid_t uid);
/* Dials, and is admitted under its own name. */
int raw_greet(void);

/* Consumes a writer from openpmix_frame_start. */
void raw_send_frame(int fd, uint32_t tag, struct openpmix_writer *frame);
void raw_request(int fd, uint32_t tag, enum openpmix_command command, const union args *args);
/* The next frame, which must have that tag. Its bytes live until the process ends. */
struct openpmix_reader raw_frame(int fd, uint32_t tag);
/* Sends a request that must succeed, and gives what follows the status in its reply. */
struct openpmix_reader raw_call(int fd, enum openpmix_command command, const union args *args);
/* Checks that the server hangs up with nothing more to say. */
void raw_await_close(int fd);

#endif
