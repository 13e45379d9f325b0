/* The generic part of a link, under a made-up kind on a socket pair. A request is its call's id.
 * The test plays the server, and sends back an id and what to do about it. */
#include "link/ops.h"

#include <criterion/criterion.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum verdict {
    SUCCEED,
    ASK_AGAIN,
    ANSWER_ANOTHER_COMMAND,
    PUSH_EVENT,
};

struct words {
    uint64_t id;
    uint64_t verdict;
};

struct toy_link {
    struct link link;
    struct buf input;
};

static struct link *toy;
static int server_fd;
static sem_t finished, pushed;
static pmix_status_t statuses[4];
static atomic_int losses, events;

static pmix_status_t toy_check(struct link *link, const struct link_request *request)
{
    (void)link;
    if (request->command == CMD_SPAWN)
        return PMIX_ERR_NOT_SUPPORTED;
    return PMIX_SUCCESS;
}

static pmix_status_t toy_send(struct link *link, struct link_outgoing *call)
{
    const struct link_request *request = call->request;

    if (request->command == CMD_COMMIT) {
        link_answer(link, call->id, &(struct link_reply){.command = CMD_COMMIT});
        return PMIX_SUCCESS;
    }
    if (request->command == CMD_IOF_PUSH) {
        struct bytes bytes = request->args.input.bytes;

        return link_write(link, bytes.items, bytes.count, call->deadline);
    }
    return link_write(link, &call->id, sizeof call->id, call->deadline);
}

static void obey(struct link *link, struct words words)
{
    switch (words.verdict) {
    case SUCCEED:
        link_answer(link, words.id, &(struct link_reply){.command = CMD_FENCE});
        break;
    case ASK_AGAIN:
        link_write(link, &words.id, sizeof words.id, 0);
        break;
    case ANSWER_ANOTHER_COMMAND:
        link_answer(link, words.id, &(struct link_reply){.command = CMD_GET});
        break;
    default:
        link_push(link, &(struct link_reply){.command = CMD_EVENT});
    }
}

static bool toy_read(struct link *link)
{
    struct buf *input = &CONTAINER_OF(link, struct toy_link, link)->input;
    pmix_status_t status = link_receive(link, input);

    while (input->size >= sizeof(struct words)) {
        struct words words;

        memcpy(&words, input->bytes, sizeof words);
        buf_consume(input, sizeof words);
        obey(link, words);
    }
    return status == PMIX_SUCCESS || status == PMIX_ERR_WOULD_BLOCK;
}

static void toy_free(struct link *link)
{
    buf_free(&CONTAINER_OF(link, struct toy_link, link)->input);
}

static const struct link_ops toy_ops = {
    .size = sizeof(struct toy_link),
    .abilities = LINK_REMOTE | LINK_TRACED,
    .check = toy_check,
    .send = toy_send,
    .read = toy_read,
    .free = toy_free,
};

static void on_push(struct link *link, const struct link_reply *push)
{
    (void)link;
    if (push->command == CMD_LOST)
        losses++;
    else
        events++;
    sem_post(&pushed);
}

static void open_toy(void)
{
    int fds[2];

    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    sem_init(&finished, 0, 0);
    sem_init(&pushed, 0, 0);
    progress_open(false);
    link_on_push(CMD_LOST, on_push);
    link_on_push(CMD_EVENT, on_push);
    server_fd = fds[0];
    toy = link_create(&toy_ops, fds[1]);
    cr_assert_not_null(toy);
}

/* Afterwards every completion and push has run. */
static void close_toy(void)
{
    link_close(toy);
    toy = NULL;
    progress_close();
}

TestSuite(link, .init = open_toy, .fini = close_toy, .timeout = 120);

static uint64_t hear(void)
{
    uint64_t id;

    cr_assert_eq(recv(server_fd, &id, sizeof id, MSG_WAITALL), sizeof id);
    return id;
}

static void say(uint64_t id, enum verdict verdict)
{
    struct words words = {id, verdict};

    cr_assert_eq(write(server_fd, &words, sizeof words), sizeof words);
}

static void record(const struct completion *completion, const struct link_reply *reply)
{
    statuses[completion->number] = reply->status;
    sem_post(&finished);
}

static pmix_status_t send_call(enum command command, size_t number, uint64_t deadline_ms)
{
    struct link_request request = {.command = command, .deadline_ms = deadline_ms};

    statuses[number] = PMIX_ERR_SILENT;
    return link_send(toy, &request, (struct completion){record, .number = number});
}

static pmix_status_t wait_call(struct link_request request)
{
    struct link_reply reply;
    pmix_status_t status = link_wait(toy, &request, &reply);

    link_reply_free(&reply);
    return status;
}

Test(link, a_blocking_caller_reads_for_itself)
{
    cr_assert_eq(wait_call((struct link_request){.command = CMD_COMMIT}), PMIX_SUCCESS);
    say(2, ASK_AGAIN);
    say(2, SUCCEED);
    cr_assert_eq(wait_call((struct link_request){.command = CMD_FENCE}), PMIX_SUCCESS);
    cr_assert_eq(hear(), 2);
    cr_assert_eq(hear(), 2);
    cr_assert_not(progress_started());
}

Test(link, routes_replies_by_their_ids)
{
    cr_assert_eq(send_call(CMD_FENCE, 0, 0), PMIX_SUCCESS);
    cr_assert_eq(send_call(CMD_FENCE, 1, 0), PMIX_SUCCESS);

    uint64_t first = hear();
    uint64_t second = hear();
    say(second, SUCCEED);
    say(second, SUCCEED);
    say(0, PUSH_EVENT);
    sem_wait(&finished);
    sem_wait(&pushed);
    cr_assert_eq(statuses[0], PMIX_ERR_SILENT);
    cr_assert_eq(statuses[1], PMIX_SUCCESS);
    cr_assert_eq(events, 1);

    say(first, ANSWER_ANOTHER_COMMAND);
    sem_wait(&finished);
    cr_assert_eq(statuses[0], PMIX_ERR_UNPACK_FAILURE);
}

Test(link, sends_nothing_of_a_request_that_is_refused)
{
    struct link_request no_procs = {.command = CMD_FENCE, .args.collective.procs.count = 1};
    struct link_request failed = {.command = CMD_FENCE, .error = PMIX_ERR_NOMEM};

    cr_assert_eq(send_call(CMD_SPAWN, 0, 0), PMIX_ERR_NOT_SUPPORTED);
    cr_assert_eq(wait_call(no_procs), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(wait_call(failed), PMIX_ERR_NOMEM);
    cr_assert_eq(poll(&(struct pollfd){server_fd, POLLIN, 0}, 1, 0), 0);
    cr_assert_not(progress_started());
}

Test(link, waits_past_a_time_limit_only_for_a_server_that_keeps_it)
{
    pmix_info_t limit = {PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = 1}};
    struct link_request fence = {CMD_FENCE, .args.collective.infos = {&limit, 1}};
    uint64_t before = now_ms();
    uint64_t exact = link_request_deadline(&fence, false);

    cr_assert_geq(exact, before + 1000);
    cr_assert_leq(exact, now_ms() + 1000);
    cr_assert_gt(link_request_deadline(&fence, true), before + 2000);
}

Test(link, gives_up_at_a_deadline_and_drops_the_late_reply)
{
    cr_assert_eq(wait_call((struct link_request){CMD_FENCE, .deadline_ms = 1}), PMIX_ERR_TIMEOUT);
    cr_assert_eq(send_call(CMD_FENCE, 0, 1), PMIX_SUCCESS);
    sem_wait(&finished);
    cr_assert_eq(statuses[0], PMIX_ERR_TIMEOUT);

    say(hear(), SUCCEED);
    say(hear(), SUCCEED);
    say(0, PUSH_EVENT);
    sem_wait(&pushed);
    cr_assert_eq(statuses[0], PMIX_ERR_TIMEOUT);
    cr_assert_not(link_lost(toy));
}

static void *read_to_the_next_id(void *size)
{
    char byte[4096];

    for (size_t left = *(size_t *)size; left > 0; left -= sizeof byte)
        cr_assert_eq(recv(server_fd, byte, sizeof byte, MSG_WAITALL), sizeof byte);
    say(hear(), SUCCEED);
    return NULL;
}

Test(link, the_rest_of_a_request_that_timed_out_goes_ahead_of_the_next)
{
    static char bytes[8 << 20];
    struct link_request large = {CMD_IOF_PUSH, .deadline_ms = 1};
    size_t size = sizeof bytes;
    pthread_t server;

    large.args.input.bytes = (struct bytes){bytes, size};
    cr_assert_eq(wait_call(large), PMIX_ERR_TIMEOUT);
    cr_assert_eq(pthread_create(&server, NULL, read_to_the_next_id, &size), 0);
    cr_assert_eq(wait_call((struct link_request){.command = CMD_FENCE}), PMIX_SUCCESS);
    pthread_join(server, NULL);
}

Test(link, a_loss_fails_every_call_and_is_pushed_once)
{
    cr_assert_eq(send_call(CMD_FENCE, 0, 0), PMIX_SUCCESS);
    close(server_fd);
    sem_wait(&finished);
    sem_wait(&pushed);
    cr_assert_eq(statuses[0], PMIX_ERR_LOST_CONNECTION);
    cr_assert(link_lost(toy));
    cr_assert_eq(send_call(CMD_FENCE, 1, 0), PMIX_ERR_LOST_CONNECTION);
    cr_assert_eq(link_watch(toy), PMIX_SUCCESS);
    close_toy();
    cr_assert_eq(losses, 1);
}

Test(link, a_loss_that_a_caller_found_is_pushed_once_the_link_is_watched)
{
    close(server_fd);
    cr_assert_eq(wait_call((struct link_request){.command = CMD_FENCE}), PMIX_ERR_LOST_CONNECTION);
    cr_assert_eq(link_watch(toy), PMIX_SUCCESS);
    sem_wait(&pushed);
    cr_assert_eq(losses, 1);
}

Test(link, an_expected_end_is_no_loss)
{
    cr_assert_eq(send_call(CMD_FENCE, 0, 0), PMIX_SUCCESS);
    link_expect_end(toy);
    cr_assert_not(link_lost(toy));
    close(server_fd);
    sem_wait(&finished);
    close_toy();
    cr_assert_eq(statuses[0], PMIX_ERR_LOST_CONNECTION);
    cr_assert_eq(losses, 0);
}

Test(link, closing_fails_what_is_pending_and_hangs_up)
{
    char byte;

    cr_assert_eq(send_call(CMD_FENCE, 0, 0), PMIX_SUCCESS);
    hear();
    close_toy();
    cr_assert_eq(statuses[0], PMIX_ERR_LOST_CONNECTION);
    cr_assert_eq(losses, 0);
    cr_assert_eq(read(server_fd, &byte, 1), 0);
}
