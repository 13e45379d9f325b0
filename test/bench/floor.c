/* The floors: the patterns of the benchmark with bare sockets, a bare hash table, or a bare fork
 * and exec. Each reports under the names that the real scenario uses. It links no PMIx.
 *
 *   bench-floor PATTERN COUNT MILLISECONDS
 *   bench-floor time COMMAND...              times any command, from its start to its exit */
#include "measure.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHORT_MESSAGE = 16,
    COLLECTING_CLIENTS = 16,
};

static uint32_t count;
static uint32_t milliseconds;
static double duration;

static void send_all(int fd, const void *bytes, size_t size)
{
    require(send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size, "send");
}

static void receive_all(int fd, void *bytes, size_t size)
{
    require(recv(fd, bytes, size, MSG_WAITALL) == (ssize_t)size, "recv");
}

static void start(char **command)
{
    errno = posix_spawnp(NULL, command[0], NULL, NULL, command, environ);
    require(errno == 0, command[0]);
}

static void reap(uint32_t children)
{
    for (int status; children > 0; children--) {
        require(wait(&status) > 0, "wait");
        if (status != 0)
            fail("a command failed");
    }
}

/* Forks `children`, each to run `child` on its own socket. Returns our ends; the caller frees. */
static int *fork_peers(uint32_t children, void (*child)(int fd, uint32_t index))
{
    int *fds = allocate(children, sizeof *fds);

    for (uint32_t i = 0; i < children; i++) {
        int pair[2];
        pid_t pid;

        require(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0, "socketpair");
        pid = fork();
        require(pid >= 0, "fork");
        if (pid == 0) {
            close(pair[0]);
            child(pair[1], i);
            _exit(0);
        }
        close(pair[1]);
        fds[i] = pair[0];
    }
    return fds;
}

static struct sockaddr_un socket_address(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "%s/floor", getenv("TMPDIR"));
    return address;
}

static int listen_socket(void)
{
    struct sockaddr_un address = socket_address();
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    require(bind(fd, (struct sockaddr *)&address, sizeof address) == 0, address.sun_path);
    require(listen(fd, SOMAXCONN) == 0, "listen");
    return fd;
}

static int connect_socket(void)
{
    struct sockaddr_un address = socket_address();
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0, address.sun_path);
    return fd;
}

static void start_self(const char *pattern, uint32_t rank)
{
    char ranks[16], own[16];

    snprintf(ranks, sizeof ranks, "%u", count);
    snprintf(own, sizeof own, "%u", rank);
    start((char *[]){"/proc/self/exe", (char *)pattern, ranks, own, NULL});
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* A listening socket and a thread. */
static void floor_server(void)
{
    double begin = now();
    int fd = listen_socket();
    pthread_t thread;

    errno = pthread_create(&thread, NULL, do_nothing, NULL);
    require(errno == 0, "pthread_create");
    pthread_join(thread, NULL);
    close(fd);
    unlink(socket_address().sun_path);
    report("server", now() - begin);
}

static void round_trip(int fd, size_t size)
{
    char message[VALUE_SIZE] = {0};

    send_all(fd, message, size);
    receive_all(fd, message, size);
}

static void echo(int fd, uint32_t index)
{
    char message[VALUE_SIZE];

    (void)index;
    for (ssize_t size; (size = recv(fd, message, sizeof message, 0)) > 0;)
        send_all(fd, message, size);
}

/* Init is a connection and a round trip; Finalize a round trip and a close. */
static void floor_init_client(void)
{
    double begin = now();
    int fd = connect_socket();

    round_trip(fd, VALUE_SIZE);
    report("init", now() - begin);
    report("private", private_memory(getpid()));
    begin = now();
    round_trip(fd, SHORT_MESSAGE);
    close(fd);
    report("finalize", now() - begin);
}

static void floor_init(void)
{
    int listener = listen_socket();

    for (uint32_t i = 0; i < count; i++) {
        int fd;

        start_self("init-client", i);
        fd = accept(listener, NULL, NULL);
        require(fd >= 0, "accept");
        echo(fd, 0);
        close(fd);
        reap(1);
    }
}

/* A value travels with its owner's number. */
struct entry {
    uint32_t owner;
    char value[VALUE_SIZE];
};

static void receive_and_check(int fd)
{
    struct entry *entries = allocate(count, sizeof *entries);

    receive_all(fd, entries, count * sizeof *entries);
    for (uint32_t i = 0; i < count; i++)
        value_check(entries[i].value, VALUE_SIZE, entries[i].owner);
    free(entries);
}

static void floor_wire_up_client(void)
{
    struct entry own = {.owner = milliseconds}; /* start_self passes the rank in that place */
    int fd = connect_socket();

    value_fill(own.value, own.owner);
    send_all(fd, &own, sizeof own);
    receive_and_check(fd);
}

static void floor_wire_up(void)
{
    int listener = listen_socket();
    int *fds = allocate(count, sizeof *fds);
    struct entry *entries = allocate(count, sizeof *entries);
    double begin = now();

    for (uint32_t i = 0; i < count; i++)
        start_self("wire-up-client", i);
    for (uint32_t i = 0; i < count; i++) {
        fds[i] = accept(listener, NULL, NULL);
        receive_all(fds[i], &entries[i], sizeof *entries);
    }
    for (uint32_t i = 0; i < count; i++)
        send_all(fds[i], entries, count * sizeof *entries);
    reap(count);
    report("job", now() - begin);
    free(entries);
    free(fds);
}

static void fence_client(int fd, uint32_t rank)
{
    uint32_t rounds = fence_rounds(count, milliseconds);
    double begin;

    round_trip(fd, SHORT_MESSAGE);
    begin = now();
    for (uint32_t i = 0; i < rounds; i++)
        round_trip(fd, SHORT_MESSAGE);
    if (rank == 0)
        report("fence", (now() - begin) / rounds);
    round_trip(fd, SHORT_MESSAGE);
}

static void floor_fence(void)
{
    int *fds = fork_peers(count, fence_client);
    int poller = epoll_create1(0);
    struct epoll_event events[64];
    char message[SHORT_MESSAGE];

    for (uint32_t i = 0; i < count; i++) {
        struct epoll_event event = {EPOLLIN, {.fd = fds[i]}};

        require(epoll_ctl(poller, EPOLL_CTL_ADD, fds[i], &event) == 0, "epoll_ctl");
    }
    for (uint32_t round = 0; round < fence_rounds(count, milliseconds) + 2; round++) {
        for (uint32_t arrived = 0; arrived < count;) {
            for (int ready = epoll_wait(poller, events, 64, -1); ready > 0; arrived++)
                receive_all(events[--ready].data.fd, message, sizeof message);
        }
        for (uint32_t i = 0; i < count; i++)
            send_all(fds[i], message, sizeof message);
    }
    reap(count);
    free(fds);
}

static int echoing_peer;

static void ask_peer(uint32_t step)
{
    (void)step;
    round_trip(echoing_peer, VALUE_SIZE);
}

static void floor_round_trip(void)
{
    int *fds = fork_peers(1, echo);
    double trip;

    echoing_peer = fds[0];
    trip = time_steps(ask_peer, duration);
    report("event", trip);
    report("get_one", trip);
    report("publish", 2 * trip);
    close(echoing_peer);
    reap(1);
    free(fds);
}

static sem_t asked, answered;

static void *answer_for_ever(void *unused)
{
    while (sem_wait(&asked) == 0)
        sem_post(&answered);
    return unused;
}

static void hand_over(uint32_t step)
{
    (void)step;
    sem_post(&asked);
    sem_wait(&answered);
}

/* A callback must come on another thread, and its caller waits for it. */
static void floor_hand_over(void)
{
    pthread_t thread;

    sem_init(&asked, false, 0);
    sem_init(&answered, false, 0);
    errno = pthread_create(&thread, NULL, answer_for_ever, NULL);
    require(errno == 0, "pthread_create");
    report("get_again", time_steps(hand_over, duration));
}

/* An open-addressed table, half full. */
static struct entry *table;

static struct entry *table_slot(uint32_t owner)
{
    uint32_t slots = 2 * count;
    uint32_t slot = (uint32_t)(((uint64_t)(owner * 0x9e3779b1U) * slots) >> 32);

    while (table[slot].owner != 0 && table[slot].owner != owner)
        slot = slot + 1 < slots ? slot + 1 : 0;
    return &table[slot];
}

/* The API hands out a value and its bytes as two blocks from malloc, so a floor pays for both. */
static void table_get(uint32_t step)
{
    uint32_t owner = 1 + step % count;
    char **volatile value = malloc(32);
    char *volatile bytes = malloc(VALUE_SIZE);

    require(value && bytes, "malloc");
    memcpy(bytes, table_slot(owner)->value, VALUE_SIZE);
    value_check(bytes, VALUE_SIZE, owner);
    free(bytes);
    free(value);
}

static void table_get_number(uint32_t step)
{
    uint32_t owner = 1 + step % count;
    uint32_t *volatile value = malloc(32);

    require(value, "malloc");
    *value = table_slot(owner)->owner;
    require(*value == owner, "the table");
    free(value);
}

static void floor_table(void)
{
    double begin, number;

    table = allocate(2 * (size_t)count, sizeof *table);
    for (uint32_t owner = 1; owner <= count; owner++) {
        struct entry *entry = table_slot(owner);

        entry->owner = owner;
        value_fill(entry->value, owner);
    }
    begin = now();
    for (uint32_t i = 0; i < count; i++)
        table_get(i);
    report("get_first", (now() - begin) / count);
    report("get_again", time_steps(table_get, duration));
    report("get_threads", time_steps_in_two_threads(table_get, duration));
    number = time_steps(table_get_number, duration);
    report("job_size", number);
    report("hostname", number);
    report("local_rank", number);
    free(table);
}

static void collect_client(int fd, uint32_t rank)
{
    char message[SHORT_MESSAGE] = {0};
    double begin, end;

    (void)rank;
    round_trip(fd, SHORT_MESSAGE);
    begin = now();
    send_all(fd, message, sizeof message);
    receive_and_check(fd);
    end = now();
    round_trip(fd, SHORT_MESSAGE);
    report("start", begin);
    report("end", end);
}

static void answer_all(const int *fds, const void *answer, size_t size)
{
    char message[SHORT_MESSAGE];

    for (uint32_t i = 0; i < COLLECTING_CLIENTS; i++)
        receive_all(fds[i], message, sizeof message);
    for (uint32_t i = 0; i < COLLECTING_CLIENTS; i++)
        send_all(fds[i], answer, size);
}

/* A barrier whose answer holds `count` values. */
static void floor_collect(void)
{
    int *fds = fork_peers(COLLECTING_CLIENTS, collect_client);
    struct entry *entries = allocate(count, sizeof *entries);

    for (uint32_t i = 0; i < count; i++) {
        entries[i].owner = i;
        value_fill(entries[i].value, i);
    }
    answer_all(fds, entries, SHORT_MESSAGE);
    answer_all(fds, entries, count * sizeof *entries);
    answer_all(fds, entries, SHORT_MESSAGE);
    reap(COLLECTING_CLIENTS);
    free(entries);
    free(fds);
}

static void floor_true(void)
{
    double begin = now();

    for (uint32_t i = 0; i < count; i++)
        start((char *[]){"/bin/true", NULL});
    reap(count);
    report("command", now() - begin);
}

static void time_command(char **command)
{
    double begin = now();
    double end;

    start(command);
    reap(1);
    end = now();
    report("command", end - begin);
    report("at_start", begin);
    report("at_exit", end);
}

static const struct pattern {
    const char *name;
    void (*run)(void);
} patterns[] = {
    {"server", floor_server},
    {"init", floor_init},
    {"init-client", floor_init_client},
    {"wire-up", floor_wire_up},
    {"wire-up-client", floor_wire_up_client},
    {"fence", floor_fence},
    {"round-trip", floor_round_trip},
    {"hand-over", floor_hand_over},
    {"table", floor_table},
    {"collect", floor_collect},
    {"true", floor_true},
};

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "time") == 0) {
        time_command(argv + 2);
        return 0;
    }
    for (size_t i = 0; argc == 4 && i < sizeof patterns / sizeof *patterns; i++) {
        if (strcmp(argv[1], patterns[i].name) == 0) {
            count = parse_count(argv[2]);
            milliseconds = parse_count(argv[3]);
            duration = milliseconds * 1e-3;
            patterns[i].run();
            return 0;
        }
    }
    fail("usage: bench-floor PATTERN COUNT MILLISECONDS, or bench-floor time COMMAND...");
}
