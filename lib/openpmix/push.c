/* What a server sends unasked:
 *
 *   an event   COMMAND, STATUS code, PROC source, [INFO]; from 4.2 on mostly a DATA_RANGE too
 *   output     PROC source, IOF_CHANNEL, SIZE the pull's id, [INFO], BYTE_OBJECT */
#include "openpmix/layout.h"

#include <pmix.h>

/* Their servers mark events with it, and drop any that a client sends with it. */
#define SERVERS_MARK "pmix.srvr.internal.notify"

/* [INFO], with a flag added that our structs keep apart. */
static void put_infos_with(struct openpmix_writer *out, struct infos infos, const char *key,
                           bool flag)
{
    struct info_array all = {0};

    if (!flag || infos_flag(infos, key)) {
        openpmix_put_infos(out, infos);
        return;
    }
    info_array_copy(&all, infos);
    info_array_add(&all, key, &flag, PMIX_BOOL);
    openpmix_writer_fail(out, all.error);
    openpmix_put_infos(out, info_array_view(&all));
    info_array_free(&all);
}

void openpmix_put_event(struct openpmix_writer *out, const struct event *event)
{
    openpmix_put_command(out, OPENPMIX_NOTIFY);
    openpmix_put_status(out, event->code);
    openpmix_put_one(out, PMIX_PROC, &event->source);
    put_infos_with(out, event->infos, PMIX_EVENT_NON_DEFAULT, event->flags & EVENT_NON_DEFAULT);
    openpmix_put_one(out, PMIX_DATA_RANGE, &event->range);
}

void openpmix_get_event(struct openpmix_reader *in, struct arena *arena, struct event *event)
{
    *event = (struct event){.range = PMIX_RANGE_LOCAL};
    if (openpmix_get_command(in) != OPENPMIX_NOTIFY)
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    event->code = openpmix_get_status(in);
    openpmix_get_one(in, PMIX_PROC, &event->source);
    event->infos.items = arena_get_list(in, arena, PMIX_INFO, &event->infos.count);
    if (openpmix_more(in))
        openpmix_get_one(in, PMIX_DATA_RANGE, &event->range);
    infos_drop(&event->infos, SERVERS_MARK);
    openpmix_reader_fail(in, arena->error);
}

void openpmix_put_output(struct openpmix_writer *out, const struct output_push *output)
{
    pmix_byte_object_t bytes = {(char *)output->bytes.items, output->bytes.count};

    openpmix_put_one(out, PMIX_PROC, &output->source);
    openpmix_put_one(out, PMIX_IOF_CHANNEL, &output->channel);
    openpmix_put_size(out, output->id);
    put_infos_with(out, output->infos, PMIX_IOF_COMPLETE, output->complete);
    openpmix_put_one(out, PMIX_BYTE_OBJECT, &bytes);
}

void openpmix_get_output(struct openpmix_reader *in, struct arena *arena,
                         struct output_push *output)
{
    openpmix_get_one(in, PMIX_PROC, &output->source);
    openpmix_get_one(in, PMIX_IOF_CHANNEL, &output->channel);
    output->id = openpmix_get_size(in);
    output->infos.items = arena_get_list(in, arena, PMIX_INFO, &output->infos.count);
    output->complete = infos_flag(output->infos, PMIX_IOF_COMPLETE);

    struct openpmix_reader bytes = openpmix_open_blob(in);
    output->bytes = (struct bytes){bytes.at, (size_t)(bytes.end - bytes.at)};
    openpmix_reader_fail(in, arena->error);
}
