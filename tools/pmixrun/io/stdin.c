/* pmixrun's own standard input may be a file, and must stay blocking for those who share it. So a
 * thread reads it, and pushes each piece just as a tool would. */
#include "io/stdin.h"

#include "host/upcall.h"
#include "io/input.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    BACKGROUND_PAUSE_MILLISECONDS = 200,
};

static struct {
    pmix_proc_t target;
    sem_t answered;
    pmix_status_t status;
} reader;

static void on_pushed(pmix_status_t status, void *unused)
{
    (void)unused;
    reader.status = status;
    sem_post(&reader.answered);
}

/* 0 at the end, or when it cannot be read. */
static size_t read_some(char *bytes)
{
    for (;;) {
        ssize_t size = read(STDIN_FILENO, bytes, READ_BYTES);

        if (size >= 0)
            return (size_t)size;
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        else if (errno == EIO && isatty(STDIN_FILENO))
            poll(NULL, 0, BACKGROUND_PAUSE_MILLISECONDS); /* until fg */
        else if (errno != EINTR)
            return 0;
    }
}

static void *copy_input(void *unused)
{
    static char bytes[READ_BYTES];
    static pmix_byte_object_t payload = {.bytes = bytes};
    const struct upcall call = {.serve = serve_stdin,
                                .procs = &reader.target,
                                .proc_count = 1,
                                .payload = &payload,
                                .done.op = on_pushed};

    do {
        payload.size = read_some(bytes);
        if (upcall_post(&call) != PMIX_SUCCESS)
            break;
        while (sem_wait(&reader.answered) < 0)
            continue;
    } while (payload.size > 0 && reader.status == PMIX_SUCCESS);
    return unused;
}

void input_forward(const struct job *job)
{
    pthread_t thread;

    if (job->spec.stdin_rank == PMIX_RANK_UNDEF)
        return;
    reader.target = job_proc(job, job->spec.stdin_rank);
    sem_init(&reader.answered, 0, 0);

    int error = pthread_create(&thread, NULL, copy_input, NULL);

    if (error) {
        say("cannot forward standard input: %s", strerror(error));
        supervisor_fail(EXIT_FAILURE);
        return;
    }
    pthread_detach(thread);
}
