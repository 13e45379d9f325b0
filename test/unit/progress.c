/* Timers and watches, alone and in libuv's loop, and on their way from the one to the other. */
#include "progress/progress.h"

#include "progress/loop.h"

#include <criterion/criterion.h>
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
