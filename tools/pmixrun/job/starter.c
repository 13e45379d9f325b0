/* vfork holds up its thread until the child has had a CPU and has exec'd, so a large job's ranks
 * are started by a few threads. Those never end: a rank is killed when the thread that started it
 * does (PR_SET_PDEATHSIG). */
#include "job/starter.h"

#include <pthread.h>
#include <semaphore.h>

struct starter {
    bool has_thread;
    struct process *process; /* NULL while it is idle */
    sem_t begun;
    sem_t done;
};

static struct starter starters[STARTERS];

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0)
        continue;
}

static void *serve(void *argument)
{
    struct starter *starter = argument;

    for (;;) {
        take(&starter->begun);
        process_start(starter->process);
        sem_post(&starter->done);
    }
    return NULL;
}

static bool start_thread(struct starter *starter)
{
    pthread_t thread;

    sem_init(&starter->begun, 0, 0);
    sem_init(&starter->done, 0, 0);
    if (pthread_create(&thread, NULL, serve, starter) != 0)
        return false;
    pthread_detach(thread);
    return true;
}

void starter_begin(size_t index, struct process *process)
{
    struct starter *starter = &starters[index];

    if (!starter->has_thread)
        starter->has_thread = start_thread(starter);
    if (!starter->has_thread) {
        process_start(process);
        return;
    }
    starter->process = process;
    sem_post(&starter->begun);
}

void starter_await(size_t index)
{
    struct starter *starter = &starters[index];

    if (starter->process)
        take(&starter->done);
    starter->process = NULL;
}
