/* When pmixrun is done, and when it kills what is left. */
#include "job/shutdown.h"

#include <criterion/criterion.h>

static struct shutdown machine;
static struct shutdown_view view = {
    .now = 1,
    .descendants_left = true,
    .streams_open = true,
    .output_pending = true,
};
static bool has_killed;

static enum shutdown_stage after(uint64_t milliseconds)
{
    view.now += milliseconds;
    while (shutdown_advance(&machine, &view)) {
        if (machine.stage == STAGE_KILLING)
            has_killed = true;
    }
    return machine.stage;
}

Test(shutdown, does_not_begin_while_ranks_are_left)
{
    view.ranks_left = true;
    view.failed = true;
    view.give_up_at = 2;
    cr_assert_eq(after(1000000), STAGE_RUNNING);
}

Test(shutdown, a_success_waits_for_all_output_and_kills_nothing)
{
    cr_assert_eq(after(0), STAGE_DRAINING);
    cr_assert_eq(after(1000000), STAGE_DRAINING);
    view.streams_open = false;
    cr_assert_eq(after(1000000), STAGE_DRAINING);
    view.output_pending = false;
    cr_assert_eq(after(0), STAGE_DONE);
    cr_assert_not(has_killed);
}

Test(shutdown, a_failure_lets_filters_finish_then_kills_and_waits_for_the_reader)
{
    view.failed = true;
    cr_assert_eq(after(0), STAGE_LINGERING);
    cr_assert_eq(after(LINGER_TIME - 1), STAGE_LINGERING);
    cr_assert_eq(after(1), STAGE_KILLING);
    view.descendants_left = false;
    view.streams_open = false;
    cr_assert_eq(after(0), STAGE_FLUSHING);
    cr_assert_eq(after(1000000), STAGE_FLUSHING);
    view.output_pending = false;
    cr_assert_eq(after(0), STAGE_DONE);
}

Test(shutdown, a_daemon_that_holds_no_stream_is_killed_at_once)
{
    view.failed = true;
    view.streams_open = false;
    cr_assert_eq(after(0), STAGE_KILLING);
}

Test(shutdown, an_interrupt_ends_every_wait)
{
    cr_assert_eq(after(0), STAGE_DRAINING);
    view.failed = true;
    view.give_up_at = view.now;
    cr_assert_eq(after(0), STAGE_LINGERING);
    cr_assert_eq(after(HURRIED_LINGER_TIME), STAGE_KILLING);
    cr_assert_eq(after(KILLING_TIME), STAGE_FLUSHING);
    cr_assert_eq(after(HURRIED_FLUSH_TIME - 1), STAGE_FLUSHING);
    cr_assert_eq(after(1), STAGE_DONE);
}

Test(shutdown, a_reader_has_the_whole_grace)
{
    view.failed = true;
    view.descendants_left = false;
    view.give_up_at = view.now + 5000;
    cr_assert_eq(after(0), STAGE_FLUSHING);
    cr_assert_eq(after(4999), STAGE_FLUSHING);
    cr_assert_eq(after(1), STAGE_DONE);
}
