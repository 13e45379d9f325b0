/* Messages on a stream. All ends are this one program, so a struct travels as it is. A real network
 * needs a fixed encoding, and must check who sends what. */
#include "cluster.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

void *must(void *memory)
{
    if (!memory) {
        fputs("cluster: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

static void send_all(int socket, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);

        if (sent < 0)
            return;
        bytes += sent;
        size -= (size_t)sent;
    }
}

static bool receive_all(int socket, char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t received = recv(socket, bytes, size, 0);

        if (received <= 0)
            return false;
        bytes += received;
        size -= (size_t)received;
    }
    return true;
}

void message_send(int socket, const struct message *message)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    send_all(socket, (const char *)message, sizeof *message);
    send_all(socket, message->body, message->size);
    pthread_mutex_unlock(&lock);
}

bool message_receive(int socket, struct message *message)
{
    if (!receive_all(socket, (char *)message, sizeof *message))
        return false;
    message->body = must(malloc(message->size + 1));
    if (receive_all(socket, message->body, message->size))
        return true;
    free(message->body);
    return false;
}
