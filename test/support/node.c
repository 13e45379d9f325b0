/* A node of the test host. Its first thread starts the server and the jobs and runs the hooks. A
 * service thread reads from the hub and reaps ranks; it never waits for the library's thread,
 * which may be waiting for it inside an upcall. */
#include "base/buf.h"
#include "support/hub.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static int child_ended_fd;
/* An answer follows its request by way of the hub, where ThreadSanitizer cannot see. Counting each
 * request, and reading the count before each answer, shows it that order. */
static atomic_ulong messages_sent;

static void send_all(const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(send(HUB_FD, (const char *)bytes + done, size - done, MSG_NOSIGNAL));

        /* The hub has ended the run, and said why. */
        if (count < 0)
            _exit(EXIT_FAILURE);
        done += (size_t)count;
    }
}

/* Sends a copy: the answer may free the original before send() has returned. */
void tell_hub(struct message message)
{
    struct buf copy = {0};

    if (message.kind != MESSAGE_ANSWER)
        message.node = this_node;
    CHECK(buf_append(&copy, &message, sizeof message));
    CHECK(buf_append(&copy, message.procs, message.nprocs * sizeof *message.procs));
    CHECK(buf_append(&copy, message.data, message.size));
    messages_sent++;
    pthread_mutex_lock(&writing);
    send_all(copy.bytes, copy.size);
    pthread_mutex_unlock(&writing);
    buf_free(&copy);
}

void acknowledge(const struct message *broadcast)
{
    struct message heard = {.kind = MESSAGE_HEARD,
                            .call = broadcast->node == this_node ? broadcast->call : 0};

    snprintf(heard.name, sizeof heard.name, "%d.%lu", broadcast->node, broadcast->call);
    tell_hub(heard);
}

static void *launch_spawned(void *spawn)
{
    struct job job = spawned_job(spawn);

    launch_job(&job, spawn);
    acknowledge(spawn);
    free(spawn);
    return NULL;
}

/* Consumes the message. */
static void handle(struct message *message)
{
    static void (*const handlers[])(const struct message *) = {
        [MESSAGE_EVENT] = on_event,         [MESSAGE_PUBLISH] = on_publish,
        [MESSAGE_UNPUBLISH] = on_unpublish, [MESSAGE_FETCH] = on_fetch,
        [MESSAGE_ANSWER] = on_answer,
    };
    pthread_t launcher;

    if (message->kind == MESSAGE_SPAWN) {
        CHECK(pthread_create(&launcher, NULL, launch_spawned, message) == 0);
        pthread_detach(launcher);
        return;
    }
    handlers[message->kind](message);
    free(message);
}

static void *serve(void *unused)
{
    struct pollfd fds[] = {{HUB_FD, POLLIN, 0}, {child_ended_fd, POLLIN, 0}};
    struct signalfd_siginfo news;

    for (;;) {
        CHECK(TEMP_FAILURE_RETRY(poll(fds, COUNT_OF(fds), -1)) > 0);
        if (fds[1].revents && read(child_ended_fd, &news, sizeof news) > 0)
            reap_ranks();
        if (!fds[0].revents)
            continue;

        struct message *message = message_read(HUB_FD);
        if (!message)
            _exit(EXIT_FAILURE);
        if (message->kind == MESSAGE_QUIT) {
            free(message);
            return unused;
        }
        (void)atomic_load(&messages_sent);
        handle(message);
    }
}

static void start_server(const char *name)
{
    pmix_server_module_t module = host_module;
    const char *folder = textf("%s/tmp/%s", test_folder(), name);
    pmix_rank_t rank = (pmix_rank_t)this_node;
    void *list = PMIx_Info_list_start();
    pmix_data_array_t info;

    mkdir(folder, 0755);
    PMIx_Load_procid(&me, "hosts", rank);
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_TMPDIR, folder, PMIX_STRING));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_HOSTNAME, name, PMIX_STRING));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_NSPACE, me.nspace, PMIX_STRING));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_RANK, &rank, PMIX_PROC_RANK));
    if (cluster.admits_tools)
        CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_TOOL_SUPPORT, &(bool){true}, PMIX_BOOL));
    else
        module.tool_connected = NULL;
    if (cluster.edit_module)
        cluster.edit_module(&module);
    if (cluster.edit_init)
        cluster.edit_init(list);
    CHECK_OK(PMIx_Info_list_convert(list, &info));
    PMIx_Info_list_release(list);
    CHECK_OK(PMIx_server_init(&module, info.array, info.size));
    PMIx_Data_array_destruct(&info);
}

static void run_hook(void (*hook)(void))
{
    if (hook)
        hook();
}

SCENARIO(test_node)
{
    sigset_t child_ended;
    pthread_t service;

    reporter = textf("node%d", this_node);
    fcntl(HUB_FD, F_SETFD, FD_CLOEXEC);
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    child_ended_fd = signalfd(-1, &child_ended, SFD_CLOEXEC);

    start_server(reporter);
    CHECK(pthread_create(&service, NULL, serve, NULL) == 0);
    run_hook(cluster.after_init);
    mark(reporter);
    for (int i = 0; i < MOST_JOBS && cluster.jobs[i].ranks; i++)
        launch_job(&cluster.jobs[i], NULL);
    run_hook(cluster.while_running);
    tell_hub((struct message){.kind = MESSAGE_IDLE});
    pthread_join(service, NULL);

    run_hook(cluster.before_finalize);
    deregister_jobs();
    CHECK_OK(PMIx_server_finalize());
    check_releases();
    run_hook(cluster.after_finalize);
}

char **node_argv(void)
{
    return scenario_argv(test_node);
}
