/* A peer that speaks the wire byte by byte, to the server that started this process. */
#ifndef SUPPORT_RAW_H
#define SUPPORT_RAW_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define BYTES(literal) literal, sizeof(literal) - 1

/* A frame's body starts with its command, id, status and reason. */
#define HELLO_FROM(versions, rank)                                                                 \
    "\x00\x01\x00\xc0\xa7uvpmix\0" versions "\xa6"                                                 \
    "0.1.0\0\x01\xa5job0\0" rank "\x00"
#define HELLO HELLO_FROM("\x01\x01", "\x00")
#define COMMIT "\x04\x02\x00\xc0\xc3\x01\x03\xa5word\0\xc4\x06\x03\xa4old\0"
#define COLLECT "\x06\x03\x00\xc0\x00\x00\x01\xadpmix.collect\0\x00\x01\xc3"
#define GET_AT_ONCE "\x05\x04\x00\xc0\x00\xa5job0\0\x01\xa5word\0\x01\x00"
#define FINALIZE "\x02\x05\x00\xc0"

struct frame {
    char bytes[32768];
    uint32_t size;
};

struct sockaddr_un address_of(const char *abstract_name, socklen_t *size);
int dial(void);
/* Dials, and is admitted as rank 0 of job0. */
int greet(void);
/* Reads until the server hangs up. */
void await_close(int fd);

bool send_bytes(int fd, const void *bytes, size_t size);
bool send_frame(int fd, const char *body, size_t size);
bool read_frame(int fd, struct frame *frame);
bool holds(const struct frame *frame, const char *bytes, size_t size);
/* Sends a request, and checks how its reply starts. Returns the number of segments before it. */
int ask(int fd, const char *request, size_t size, const char *start, size_t start_size,
        struct frame *reply);

#endif
