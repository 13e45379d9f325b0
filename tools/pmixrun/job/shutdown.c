/* After a success nothing is killed and no output is lost, however long that takes. After a
 * failure nothing is left running.
 *
 *   Stage       When                                            Next
 *   RUNNING     all ranks are done                              DRAINING
 *   DRAINING    the streams have closed, and all is written     DONE
 *               something has failed                            LINGERING
 *   LINGERING   no descendant holds a stream, or time is up     KILLING
 *   KILLING     no descendant is left, or time is up            FLUSHING
 *   FLUSHING    all is written, or the user will not wait       DONE
 */
#include "job/shutdown.h"

static bool enter(struct shutdown *shutdown, enum shutdown_stage stage, uint64_t deadline)
{
    shutdown->stage = stage;
    shutdown->deadline = deadline;
    return true;
}

static bool time_is_up(const struct shutdown *shutdown, const struct shutdown_view *view)
{
    return shutdown->deadline != 0 && view->now >= shutdown->deadline;
}

static bool all_written(const struct shutdown_view *view)
{
    return !view->streams_open && !view->output_pending;
}

static bool drain(struct shutdown *shutdown, const struct shutdown_view *view)
{
    if (view->failed && view->give_up_at)
        return enter(shutdown, STAGE_LINGERING, view->now + HURRIED_LINGER_TIME);
    if (view->failed)
        return enter(shutdown, STAGE_LINGERING, view->now + LINGER_TIME);
    if (all_written(view))
        return enter(shutdown, STAGE_DONE, 0);
    return false;
}

static bool flush(struct shutdown *shutdown, const struct shutdown_view *view)
{
    if (all_written(view))
        return enter(shutdown, STAGE_DONE, 0);
    if (!view->give_up_at)
        return false;
    if (shutdown->deadline == 0)
        shutdown->deadline = view->now + HURRIED_FLUSH_TIME;
    if (time_is_up(shutdown, view) && view->now >= view->give_up_at)
        return enter(shutdown, STAGE_DONE, 0);
    return false;
}

bool shutdown_advance(struct shutdown *shutdown, const struct shutdown_view *view)
{
    switch (shutdown->stage) {
    case STAGE_RUNNING:
        if (view->ranks_left)
            return false;
        return enter(shutdown, STAGE_DRAINING, 0);
    case STAGE_DRAINING:
        return drain(shutdown, view);
    case STAGE_LINGERING:
        if (view->descendants_left && view->streams_open && !time_is_up(shutdown, view))
            return false;
        return enter(shutdown, STAGE_KILLING, view->now + KILLING_TIME);
    case STAGE_KILLING:
        if (view->descendants_left && !time_is_up(shutdown, view))
            return false;
        return enter(shutdown, STAGE_FLUSHING, 0);
    case STAGE_FLUSHING:
        return flush(shutdown, view);
    case STAGE_DONE:
        break;
    }
    return false;
}
