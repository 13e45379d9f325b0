#include "support/raw.h"

#include "support/check.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sockaddr_un address_of(const char *abstract_name, socklen_t *size)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    CHECK(abstract_name && strlen(abstract_name) < sizeof address.sun_path);
    memcpy(address.sun_path + 1, abstract_name + 1, strlen(abstract_name + 1));
    *size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(abstract_name));
    return address;
}

int dial(void)
{
    socklen_t size;
    struct sockaddr_un address = address_of(getenv("UVPMIX_SERVER_ABSTRACT"), &size);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    CHECK(fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0);
    return fd;
}

bool send_bytes(int fd, const void *bytes, size_t size)
{
    return send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

bool send_frame(int fd, const char *body, size_t size)
{
    return send_bytes(fd, &(uint32_t){(uint32_t)size}, 4) && send_bytes(fd, body, size);
}

bool read_frame(int fd, struct frame *frame)
{
    if (recv(fd, &frame->size, 4, MSG_WAITALL) != 4)
        return false;
    CHECK(frame->size <= sizeof frame->bytes);
    return recv(fd, frame->bytes, frame->size, MSG_WAITALL) == (ssize_t)frame->size;
}

bool holds(const struct frame *frame, const char *bytes, size_t size)
{
    return memmem(frame->bytes, frame->size, bytes, size);
}

int ask(int fd, const char *request, size_t size, const char *start, size_t start_size,
        struct frame *reply)
{
    int segments = -1;

    CHECK(send_frame(fd, request, size));
    do {
        CHECK(read_frame(fd, reply));
        segments++;
    } while (memcmp(reply->bytes, BYTES("\x01\x00\x00\xc0")) == 0);
    CHECK(reply->size >= start_size && memcmp(reply->bytes, start, start_size) == 0);
    return segments;
}

int greet(void)
{
    struct frame reply;
    int fd = dial();

    CHECK_EQ(ask(fd, BYTES(HELLO), BYTES("\x00\x01\x00\xc0\x01"), &reply), 1);
    CHECK(holds(&reply, getenv("UVPMIX_SERVER_SECRET"), 33));
    CHECK(holds(&reply, BYTES("\xa5job0\0\x00\xa5job0\0")));
    return fd;
}

void await_close(int fd)
{
    struct frame rest;

    while (read_frame(fd, &rest))
        continue;
    close(fd);
}
