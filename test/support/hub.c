/* The test host's hub: starts the nodes, completes collectives, routes the other messages, and
 * judges how each process ends. It has one thread, and never blocks on a write. */
#include "support/hub.h"

#include "base/buf.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPORT_SECONDS = 3 /* for the processes of a cluster that hangs to say where they are */
};

struct known_job {
    struct job job;
    bool *ended;
    struct known_job *next;
};

struct cluster cluster;
int this_node;

static struct node {
    int fd; /* -1 once it has gone */
    bool idle;
    struct buf output;
    size_t sent; /* of that */
} nodes[MOST_NODES];
static struct known_job *jobs;
static struct list arrivals; /* in collectives that are not complete, oldest first */
static struct list doomed;   /* one for each collective that needs a rank that has ended */
static struct list fetches;
static int deaths;

/* Prints the lines of this program that the process has stopped in.
 * NOLINTBEGIN(bugprone-signal-handler): it runs only once the test has failed */
static void tell_whereabouts(int number)
{
    extern const char etext;
    void *frames[64];
    const char *addresses = "";

    (void)number;
    for (int i = 1, count = backtrace(frames, COUNT_OF(frames)); i < count; i++) {
        if ((const char *)frames[i] < &etext)
            addresses = textf("%s %p", addresses, (void *)((char *)frames[i] - 1));
    }
    CHECK(system(textf(
              "echo %s is at $(addr2line -is -e /proc/%d/exe %s | grep -o '^[^?].*:[0-9]*') >&2",
              quoted(reporter), getpid(), addresses)) >= 0);
}
/* NOLINTEND(bugprone-signal-handler) */

/* Every process of a cluster finds its description through the environment. */
__attribute__((constructor)) static void load_description(void)
{
    const char *path = getenv("TEST_CLUSTER"), *node = getenv("TEST_NODE");
    FILE *file = path ? fopen(path, "re") : NULL;

    if (file && (fread(&cluster, sizeof cluster, 1, file) != 1 || fclose(file) != 0))
        abort();
    this_node = node ? atoi(node) : 0;
    if (file) {
        patience = cluster.patience;
        signal(SIGURG, tell_whereabouts);
    }
}

int node_of(const struct job *job, pmix_rank_t rank)
{
    int span = job->nodes ? job->nodes : cluster.nodes - job->first_node;
    int block = (job->ranks + span - 1) / span;

    return (job->first_node + (job->cyclic ? (int)rank % span : (int)rank / block)) % cluster.nodes;
}

/* It starts on the node after its parent's, so that even a job of one rank crosses an edge. */
struct job spawned_job(const struct message *spawn)
{
    struct job job = {.ranks = (int)spawn->number,
                      .cyclic = true,
                      .first_node = spawn->node + 1,
                      .nodes = cluster.nodes};

    PMIx_Load_nspace(job.name, spawn->name);
    return job;
}

static bool read_all(int fd, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, size - done));

        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

struct message *message_read(int fd)
{
    struct message head;

    if (!read_all(fd, &head, sizeof head))
        return NULL;

    size_t procs_size = head.nprocs * sizeof *head.procs;
    struct message *message = malloc(sizeof head + procs_size + head.size);
    CHECK(message);
    *message = head;
    message->procs = (pmix_proc_t *)(message + 1);
    message->data = (char *)(message + 1) + procs_size;
    message->link = (struct list){0};
    if (read_all(fd, message + 1, procs_size + head.size))
        return message;
    free(message);
    return NULL;
}

static struct message *message_at(struct list *link)
{
    return link ? CONTAINER_OF(link, struct message, link) : NULL;
}

static struct message *message_after(struct list *list, struct message *message)
{
    return message_at(message ? list_next(list, &message->link) : list_first(list));
}

static void drop(struct message *message)
{
    list_remove(&message->link);
    free(message);
}

static void tell(int node, const struct message *message)
{
    struct buf *output = &nodes[node].output;

    if (nodes[node].fd >= 0)
        CHECK(buf_append(output, message, sizeof *message) &&
              buf_append(output, message->procs, message->nprocs * sizeof *message->procs) &&
              buf_append(output, message->data, message->size));
}

static void answer(const struct message *request, struct message reply)
{
    reply.kind = MESSAGE_ANSWER;
    reply.call = request->call;
    if (request->call)
        tell(request->node, &reply);
}

static void add_job(struct job job)
{
    struct known_job *known = keep(malloc(sizeof *known));

    *known = (struct known_job){job, keep(calloc((size_t)job.ranks, sizeof(bool))), jobs};
    jobs = known;
}

static struct known_job *job_named(const char *name)
{
    struct known_job *known = jobs;

    while (known && strcmp(known->job.name, name) != 0)
        known = known->next;
    return known;
}

/* Sets of nodes, as bits. */
struct involved {
    unsigned all, bereaved;
    bool unknown_member;
};

/* It goes on without the nodes whose members have all ended. */
static bool is_tolerant(const struct message *collective)
{
    return (collective->kind == MESSAGE_CONSTRUCT || collective->kind == MESSAGE_DESTRUCT) &&
           collective->number;
}

static struct involved nodes_involved(const struct message *collective)
{
    struct involved involved = {0};

    for (int node = 0; collective->kind == MESSAGE_HEARD && node < cluster.nodes; node++)
        involved.all |= nodes[node].fd >= 0 ? 1U << node : 0;
    for (size_t i = 0; i < collective->nprocs; i++) {
        const pmix_proc_t *member = &collective->procs[i];
        const struct known_job *known = job_named(member->nspace);
        bool found = false;

        for (pmix_rank_t rank = 0; known && rank < (pmix_rank_t)known->job.ranks; rank++) {
            if (member->rank != rank && member->rank != PMIX_RANK_WILDCARD)
                continue;
            found = true;
            if (known->ended[rank] && is_tolerant(collective))
                continue;
            involved.all |= 1U << node_of(&known->job, rank);
            involved.bereaved |= known->ended[rank] ? 1U << node_of(&known->job, rank) : 0;
        }
        involved.unknown_member |= !found;
    }
    return involved;
}

static bool same_collective(const struct message *a, const struct message *b)
{
    if (a->kind != b->kind || strcmp(a->name, b->name) != 0 || a->nprocs != b->nprocs)
        return false;
    for (size_t i = 0; i < a->nprocs; i++) {
        if (a->procs[i].rank != b->procs[i].rank || strcmp(a->procs[i].nspace, b->procs[i].nspace))
            return false;
    }
    return true;
}

static bool is_doomed(const struct message *collective)
{
    for (struct message *old = NULL; (old = message_after(&doomed, old));) {
        if (same_collective(old, collective))
            return true;
    }
    return false;
}

static int node_in_place(int place, int receiver)
{
    if (cluster.blobs == BLOBS_REVERSED)
        return cluster.nodes - 1 - place;
    return cluster.blobs == BLOBS_OWN_FIRST ? (receiver + place) % cluster.nodes : place;
}

static void complete(struct message *parts[])
{
    static long contexts;
    struct message reply = {.number = ++contexts};

    /* A fence's blobs tell the nodes of each other's failures. For the rest, the host must. */
    for (int node = 0; node < cluster.nodes; node++) {
        if (parts[node] && parts[node]->kind != MESSAGE_FENCE && parts[node]->status)
            reply.status = parts[node]->status;
    }
    for (int node = 0; node < cluster.nodes; node++) {
        struct buf blobs = {0};

        for (int place = 0; parts[node] && place < cluster.nodes; place++) {
            const struct message *part = parts[node_in_place(place, node)];

            CHECK(!part || buf_append(&blobs, part->data, part->size));
        }
        reply.data = blobs.bytes;
        reply.size = blobs.size;
        if (parts[node])
            answer(parts[node], reply);
        buf_free(&blobs);
    }
    for (int node = 0; node < cluster.nodes; node++) {
        if (parts[node])
            drop(parts[node]);
    }
}

/* Says whether that ended the wait of the arrival's node. */
static bool settle(struct message *arrival)
{
    struct involved involved = nodes_involved(arrival);
    struct message *parts[MOST_NODES] = {0};
    unsigned arrived = 0;

    for (struct message *other = NULL; (other = message_after(&arrivals, other));) {
        if (!parts[other->node] && same_collective(other, arrival)) {
            parts[other->node] = other;
            arrived |= 1U << other->node;
        }
    }
    if (involved.unknown_member) {
        answer(arrival, (struct message){.status = PMIX_ERR_NOT_FOUND});
        drop(arrival);
    } else if (is_doomed(arrival) || (involved.bereaved & ~arrived)) {
        answer(arrival, (struct message){.status = PMIX_ERR_PROC_TERM_WO_SYNC});
        list_remove(&arrival->link);
        list_append(&doomed, &arrival->link);
    } else if (!(involved.all & ~arrived)) {
        complete(parts);
    } else {
        return false;
    }
    return true;
}

static void settle_all(void)
{
    for (struct message *arrival = NULL; (arrival = message_after(&arrivals, arrival));) {
        if (settle(arrival))
            arrival = NULL;
    }
}

/* -1 if there is no such rank, or its node has gone. */
static int owner_of(const pmix_proc_t *proc)
{
    const struct known_job *known = job_named(proc->nspace);
    pmix_rank_t rank = proc->rank == PMIX_RANK_WILDCARD ? 0 : proc->rank;

    if (!known || rank >= (pmix_rank_t)known->job.ranks)
        return -1;
    int node = node_of(&known->job, rank);
    return nodes[node].fd >= 0 ? node : -1;
}

/* Forgets the fetch that `reply` answers, if any, and fails those that nobody can answer. */
static void prune_fetches(const struct message *reply)
{
    for (struct message *fetch = message_after(&fetches, NULL), *next; fetch; fetch = next) {
        next = message_after(&fetches, fetch);
        if (reply && fetch->node == reply->node && fetch->call == reply->call) {
            drop(fetch);
        } else if (owner_of(fetch->procs) < 0) {
            answer(fetch, (struct message){.status = PMIX_ERR_NOT_FOUND});
            drop(fetch);
        }
    }
}

static void judge(const char *who, int status)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        deaths++;
    else if (WIFSIGNALED(status))
        FAIL("%s ended by signal %d", who, WTERMSIG(status));
    else if (status != 0)
        FAIL("%s ended with status %d", who, WEXITSTATUS(status));
}

static void broadcast(const struct message *message)
{
    for (int node = 0; node < cluster.nodes; node++)
        tell(node, message);
}

static void handle(struct message *message)
{
    if (message->kind <= MESSAGE_HEARD) {
        list_append(&arrivals, &message->link);
        return;
    }
    switch (message->kind) {
    case MESSAGE_FETCH:
        if (owner_of(message->procs) >= 0)
            tell(owner_of(message->procs), message);
        list_append(&fetches, &message->link);
        prune_fetches(NULL);
        return;
    case MESSAGE_ANSWER:
        tell(message->node, message);
        prune_fetches(message);
        break;
    case MESSAGE_ENDED:
        judge(textf("rank %u of %s", message->procs->rank, message->procs->nspace),
              (int)message->number);
        job_named(message->procs->nspace)->ended[message->procs->rank] = true;
        break;
    case MESSAGE_ABORT:
        _exit((int)message->number);
    case MESSAGE_IDLE:
        nodes[message->node].idle = true;
        break;
    case MESSAGE_SPAWN:
        add_job(spawned_job(message));
        broadcast(message);
        break;
    default:
        broadcast(message);
    }
    free(message);
}

static void start_node(int node)
{
    char **argv = node_argv();
    int sockets[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0);
    setenv("TEST_NODE", textf("%d", node), 1);
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0) {
        dup2(sockets[1], HUB_FD);
        execv(argv[0], argv);
        FAIL("cannot start a node: %m");
    }
    close(sockets[1]);
    nodes[node].fd = sockets[0];
}

static void lose_node(int node)
{
    close(nodes[node].fd);
    buf_free(&nodes[node].output);
    nodes[node] = (struct node){.fd = -1, .idle = true};
    prune_fetches(NULL);
}

static bool reap(int options)
{
    int status;
    pid_t pid = waitpid(-1, &status, options);

    if (pid > 0)
        judge("a node, or a rank that outlived its node,", status);
    return pid > 0;
}

static void serve(void)
{
    struct pollfd fds[MOST_NODES];

    for (int node = 0; node < cluster.nodes; node++)
        fds[node] =
            (struct pollfd){nodes[node].fd, nodes[node].output.size ? POLLIN | POLLOUT : POLLIN, 0};
    CHECK(TEMP_FAILURE_RETRY(poll(fds, (nfds_t)cluster.nodes, 100)) >= 0);
    for (int node = 0; node < cluster.nodes; node++) {
        struct buf *output = &nodes[node].output;

        if (fds[node].revents & POLLOUT) {
            size_t *sent = &nodes[node].sent;
            ssize_t more = send(fds[node].fd, output->bytes + *sent, output->size - *sent,
                                MSG_DONTWAIT | MSG_NOSIGNAL);

            *sent += more > 0 ? (size_t)more : 0;
            if (*sent == output->size)
                *sent = output->size = 0;
        }
        if (fds[node].revents & ~POLLOUT) {
            struct message *message = message_read(fds[node].fd);

            if (message)
                handle(message);
            else
                lose_node(node);
        }
    }
    while (reap(WNOHANG))
        continue;
}

/* Also counts the ranks of a node that has gone as ended. */
static bool ranks_remain(void)
{
    bool remain = false;

    for (struct known_job *known = jobs; known; known = known->next) {
        for (pmix_rank_t rank = 0; rank < (pmix_rank_t)known->job.ranks; rank++) {
            known->ended[rank] |= nodes[node_of(&known->job, rank)].fd < 0;
            remain |= !known->ended[rank];
        }
    }
    return remain;
}

SCENARIO(test_hub)
{
    bool quitting = false;

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int i = 0; i < MOST_JOBS && cluster.jobs[i].ranks; i++)
        add_job(cluster.jobs[i]);
    for (int node = 0; node < cluster.nodes; node++)
        start_node(node);
    for (int alive = cluster.nodes; alive > 0;) {
        serve();
        bool busy = ranks_remain();
        settle_all();
        alive = 0;
        for (int node = 0; node < cluster.nodes; node++) {
            alive += nodes[node].fd >= 0;
            busy |= !nodes[node].idle;
        }
        if (!busy && !quitting)
            broadcast(&(struct message){.kind = MESSAGE_QUIT});
        quitting |= !busy;
    }
    while (reap(0))
        continue;
    if (cluster.deaths != ANY_DEATHS)
        CHECK_EQ(deaths, cluster.deaths);
}

struct command *cluster_start(const struct cluster *description)
{
    static int serial;
    struct cluster full = *description;
    const char *path = textf("%s/cluster%d", test_folder(), serial++);
    FILE *file = fopen(path, "we");

    full.nodes += !full.nodes;
    full.patience = patience;
    CHECK(full.nodes <= MOST_NODES);
    for (int i = 0; i < MOST_JOBS; i++) {
        if (!full.jobs[i].name[0])
            snprintf(full.jobs[i].name, sizeof full.jobs[i].name, "job%d", i);
    }
    CHECK(file && fwrite(&full, sizeof full, 1, file) == 1 && fclose(file) == 0);
    return command_start("TEST_CLUSTER=%s %s %s", quoted(path),
                         full.failing_allocations
                             ? textf("LD_LIBRARY_PATH=%s", quoted(BUILD_DIR "/test/support"))
                             : "",
                         scenario_command(test_hub));
}

struct command *cluster_run(const struct cluster *description)
{
    static bool ran;

    if (ran)
        RUN_OK("rm -f %s/marks/*", quoted(test_folder()));
    ran = true;

    struct command *command = cluster_start(description);
    struct pollfd keeper = {command->keeper_fd, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&keeper, 1, (int)(patience * 1000))) == 0) {
        kill(-command->pid, SIGURG); /* which any other program ignores */
        sleep(REPORT_SECONDS);
        FAIL("the cluster still runs after %g s", patience);
    }
    return command_wait(command);
}
