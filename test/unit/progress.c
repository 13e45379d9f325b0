/* Timers and watches, alone and in libuv's loop, and on their way from the one to the other. And
 * the order of tasks. */
#include "progress/progress.h"

#include "progress/defer.h"
#include "progress/loop.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    SOON_MS = 20,
    NEVER_MS = 1000 * 1000,
};

static struct watch watches[2];
static struct timer timers[2];
static int fds[2];
static sem_t happened;
static uint64_t timer_due, timer_fired;

static void set_up(void)
{
    sem_init(&happened, 0, 0);
    fds[0] = eventfd(0, 0);
    fds[1] = eventfd(0, 0);
    progress_open(false);
}

static pmix_status_t stop_all(void *unused)
{
    (void)unused;
    for (int i = 0; i < 2; i++) {
        watch_stop(&watches[i]);
        timer_stop(&timers[i]);
    }
    return PMIX_SUCCESS;
}

static void tear_down(void)
{
    progress_call(stop_all, NULL);
    progress_close();
}

TestSuite(progress, .init = set_up, .fini = tear_down, .timeout = 60);

static void on_ready(struct watch *watch, int events)
{
    if (events == UV_READABLE && eventfd_read(fds[watch - watches], &(eventfd_t){0}) == 0)
        sem_post(&happened);
}

static void on_due(struct timer *timer)
{
    (void)timer;
    timer_fired = now_ms();
    sem_post(&happened);
}

static pmix_status_t start_first(void *unused)
{
    (void)unused;
    timer_due = now_ms() + SOON_MS;

    pmix_status_t status = timer_start(&timers[0], SOON_MS, on_due);
    if (status != PMIX_SUCCESS)
        return status;
    return watch_start(&watches[0], fds[0], on_ready);
}

static pmix_status_t start_with_second_watch(void *unused)
{
    pmix_status_t status = start_first(unused);

    if (status != PMIX_SUCCESS)
        return status;
    return watch_start(&watches[1], fds[1], on_ready);
}

static pmix_status_t start_with_second_timer(void *unused)
{
    pmix_status_t status = start_first(unused);

    if (status != PMIX_SUCCESS)
        return status;
    return timer_start(&timers[1], NEVER_MS, on_due);
}

static void check_the_first_two(void)
{
    sem_wait(&happened);
    cr_assert_geq(timer_fired, timer_due);
    eventfd_write(fds[0], 1);
    sem_wait(&happened);
}

Test(progress, serves_one_watch_and_one_timer_without_a_loop)
{
    cr_assert_eq(progress_call(start_first, NULL), PMIX_SUCCESS);
    check_the_first_two();
    cr_assert_null(loop_current());
}

Test(progress, keeps_them_when_a_second_watch_opens_the_loop)
{
    cr_assert_eq(progress_call(start_with_second_watch, NULL), PMIX_SUCCESS);
    cr_assert_not_null(loop_current());
    check_the_first_two();
    eventfd_write(fds[1], 1);
    sem_wait(&happened);
}

Test(progress, keeps_them_when_a_second_timer_opens_the_loop)
{
    cr_assert_eq(progress_call(start_with_second_timer, NULL), PMIX_SUCCESS);
    cr_assert_not_null(loop_current());
    check_the_first_two();
}

enum {
    STEPS = 3000,
    PLAIN_TASK_EVERY = 500,
};

struct step {
    int number;
    char filling[STEPS * 10];
};

static int steps_in_order;

static size_t filling_size(int number)
{
    return number % 100 == 0 ? (size_t)number * 10 : (size_t)number % 40;
}

static void take_step(void *argument)
{
    const struct step *step = argument;

    for (size_t i = 0; i < filling_size(step->number); i++) {
        if (step->filling[i] != (char)step->number)
            return;
    }
    if (step->number == steps_in_order)
        steps_in_order++;
}

static void take_plain_step(struct task *task)
{
    (void)task;
    if (steps_in_order % PLAIN_TASK_EVERY == 0)
        steps_in_order++;
}

static void hold_the_thread(void *unused)
{
    (void)unused;
    sem_wait(&happened);
}

Test(progress, runs_a_burst_of_deferred_calls_whole_and_in_order_with_other_tasks)
{
    static struct task plain[STEPS / PLAIN_TASK_EVERY];
    static struct step step;

    cr_assert_eq(progress_defer(hold_the_thread, NULL, 0), PMIX_SUCCESS);
    for (step.number = 0; step.number < STEPS; step.number++) {
        size_t size = filling_size(step.number);
        pmix_status_t status;

        memset(step.filling, step.number, size);
        if (step.number % PLAIN_TASK_EVERY == 0)
            status = progress_post(&plain[step.number / PLAIN_TASK_EVERY], take_plain_step);
        else
            status = progress_defer(take_step, &step, offsetof(struct step, filling) + size);
        cr_assert_eq(status, PMIX_SUCCESS);
    }
    sem_post(&happened);
    cr_assert_eq(progress_call(stop_all, NULL), PMIX_SUCCESS);
    cr_assert_eq(steps_in_order, STEPS);
}
