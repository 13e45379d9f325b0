/* The head. It knows which ranks have ended and which nodes have died, and so it can answer every
 * upcall that waits for them. It may block on a write, since a node always reads. */
#include "cluster.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

/* A fence that some nodes have entered. A node has one at a time for each set of members. */
struct round {
    LIST_ENTRY(round) link;
    pmix_rank_t *members; /* sorted, or the wildcard alone */
    size_t count;
    void *tickets[MOST_NODES]; /* NULL until that node has come */
    char *blobs;
    size_t size;
};

/* A GET that has been passed on. */
struct get {
    LIST_ENTRY(get) link;
    int asker, owner;
    void *ticket;
};

static struct pollfd nodes[MOST_NODES]; /* the descriptor of one that has gone is -1 */
static bool has_ended[MOST_NODES * MOST_RANKS_PER_NODE];
static int ranks_left, nodes_left, job_status;
static bool is_ending;
static LIST_HEAD(, round) rounds;
static LIST_HEAD(, get) gets_out;

static void send_to(int node, const struct message *message)
{
    if (nodes[node].fd >= 0)
        message_send(nodes[node].fd, message);
}

static void send_to_others(const struct message *message)
{
    for (int node = 0; node < job.nodes; node++) {
        if (node != message->node)
            send_to(node, message);
    }
}

/* At the end of its stream a node kills its ranks, and exits. */
static void end_job(void)
{
    is_ending = true;
    for (int node = 0; node < job.nodes; node++) {
        if (nodes[node].fd >= 0)
            shutdown(nodes[node].fd, SHUT_WR);
    }
}

static void note_failure(int status)
{
    if (job_status == 0)
        job_status = status;
    if (!job.keep_going)
        end_job();
}

static void finish_round(struct round *round, pmix_status_t status)
{
    struct message answer = {ANSWER, .status = status, .size = round->size, .body = round->blobs};

    for (int node = 0; node < job.nodes; node++) {
        answer.ticket = round->tickets[node];
        if (answer.ticket)
            send_to(node, &answer);
    }
    LIST_REMOVE(round, link);
    free(round->members);
    free(round->blobs);
    free(round);
}

/* A node with one living member comes, and its blob tells of those that have died. A node with none
 * makes no upcall, so the round is failed here. */
static void review_round(struct round *round)
{
    bool is_whole_job = round->members[0] == PMIX_RANK_WILDCARD;
    size_t count = is_whole_job ? (size_t)job.nodes * (size_t)job.ranks_per_node : round->count;
    uint64_t awaited = 0, living = 0; /* a bit for each node */

    for (size_t i = 0; i < count; i++) {
        pmix_rank_t rank = is_whole_job ? (pmix_rank_t)i : round->members[i];
        uint64_t bit = UINT64_C(1) << node_of(rank);

        if (!round->tickets[node_of(rank)])
            awaited |= bit;
        if (!has_ended[rank])
            living |= bit;
    }
    if (!awaited)
        finish_round(round, PMIX_SUCCESS);
    else if (awaited & ~living)
        finish_round(round, PMIX_ERR_UNREACH);
}

static struct round *round_of(const struct message *fence)
{
    size_t size = fence->members * sizeof(pmix_rank_t);
    struct round *round;

    for (round = LIST_FIRST(&rounds); round; round = LIST_NEXT(round, link)) {
        if (round->count == fence->members && memcmp(round->members, fence->body, size) == 0)
            return round;
    }
    round = must(calloc(1, sizeof *round));
    round->members = memcpy(must(malloc(size)), fence->body, size);
    round->count = fence->members;
    LIST_INSERT_HEAD(&rounds, round, link);
    return round;
}

/* The answer is all nodes' blobs end to end, in any order. */
static void on_fence(const struct message *fence)
{
    struct round *round = round_of(fence);
    size_t start = fence->members * sizeof(pmix_rank_t);
    size_t size = fence->size - start;

    round->blobs = must(realloc(round->blobs, round->size + size + 1));
    memcpy(round->blobs + round->size, fence->body + start, size);
    round->size += size;
    round->tickets[fence->node] = fence->ticket;
    review_round(round);
}

static void fail_gets_of(int dead_node)
{
    for (struct get *get = LIST_FIRST(&gets_out), *next; get; get = next) {
        next = LIST_NEXT(get, link);
        if (get->owner != dead_node)
            continue;
        send_to(get->asker,
                &(struct message){ANSWER, .ticket = get->ticket, .status = PMIX_ERR_UNREACH});
        LIST_REMOVE(get, link);
        free(get);
    }
}

static void on_get(const struct message *request)
{
    struct get *get = must(malloc(sizeof *get));
    int owner = node_of(request->proc.rank);

    *get = (struct get){.asker = request->node, .owner = owner, .ticket = request->ticket};
    LIST_INSERT_HEAD(&gets_out, get, link);
    if (nodes[owner].fd >= 0)
        send_to(owner, request);
    else
        fail_gets_of(owner);
}

static void on_answer(const struct message *answer)
{
    for (struct get *get = LIST_FIRST(&gets_out); get; get = LIST_NEXT(get, link)) {
        if (get->asker == answer->node && get->ticket == answer->ticket) {
            send_to(get->asker, answer);
            LIST_REMOVE(get, link);
            free(get);
            return;
        }
    }
}

/* The nodes stay until the last rank has ended, since their servers hold what ranks have put. */
static void on_rank_ended(pmix_rank_t rank, int status)
{
    if (has_ended[rank])
        return;
    has_ended[rank] = true;
    if (status != 0)
        note_failure(status);
    for (struct round *round = LIST_FIRST(&rounds), *next; round; round = next) {
        next = LIST_NEXT(round, link);
        review_round(round);
    }
    if (--ranks_left == 0)
        end_job();
}

static void on_node_gone(int node)
{
    close(nodes[node].fd);
    nodes[node].fd = -1;
    nodes_left--;
    if (is_ending)
        return;
    fprintf(stderr, "cluster: node%d has died\n", node);
    note_failure(EXIT_FAILURE);
    send_to_others(&(struct message){NODE_DOWN, .node = node});
    fail_gets_of(node);
    for (int i = 0; i < job.ranks_per_node; i++)
        on_rank_ended((pmix_rank_t)(node * job.ranks_per_node + i), EXIT_FAILURE);
}

static void handle(const struct message *message)
{
    switch (message->kind) {
    case FENCE:
        on_fence(message);
        break;
    case GET:
        on_get(message);
        break;
    case ANSWER:
        on_answer(message);
        break;
    case EVENT:
        send_to_others(message);
        break;
    case ABORT:
        note_failure(message->status);
        end_job();
        break;
    case RANK_ENDED:
        on_rank_ended(message->proc.rank, message->status);
        break;
    case NODE_DOWN:
        break;
    }
}

int run_head(const int sockets[])
{
    ranks_left = job.nodes * job.ranks_per_node;
    nodes_left = job.nodes;
    for (int node = 0; node < job.nodes; node++)
        nodes[node] = (struct pollfd){.fd = sockets[node], .events = POLLIN};
    while (nodes_left > 0) {
        if (poll(nodes, (nfds_t)job.nodes, -1) < 0)
            continue;
        for (int node = 0; node < job.nodes; node++) {
            struct message message;

            if (!nodes[node].revents)
                continue;
            if (!message_receive(nodes[node].fd, &message)) {
                on_node_gone(node);
                continue;
            }
            handle(&message);
            free(message.body);
        }
    }
    return job_status;
}
