/* The server's side of OpenPMIx's wire, frame by frame, for those who want to spoil it. It plays
 * the job "job" on the node "here" and the node "there", and knows every other job too. Each
 * function gives false once the client has gone. */
#ifndef OPENPMIX_LINK_FAKE_SERVER_H
#define OPENPMIX_LINK_FAKE_SERVER_H

#include "openpmix/frame.h"

struct fake_server {
    int fd;
    struct openpmix_dialect dialect;
    uint32_t job_size;
};

struct fake_exchange {
    uint32_t tag;
    enum openpmix_command command;
    struct buf reply; /* the body of a good one, for the caller to free */
};

bool fake_read_hello(const struct fake_server *server);
bool fake_answer_hello(const struct fake_server *server, pmix_status_t status);
/* Reads up to the next request that has a reply. */
bool fake_read_request(const struct fake_server *server, struct fake_exchange *exchange);

bool fake_send_bytes(const struct fake_server *server, const void *bytes, size_t size);
bool fake_send_frame(const struct fake_server *server, uint32_t tag, const void *body, size_t size);
/* The body of a good frame with that tag, for the caller to free. Output is "hello" for pull 0. */
struct buf fake_push(const struct fake_server *server, uint32_t tag);

#endif
