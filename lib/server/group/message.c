/* Encoding group messages, and handing those that arrive to whoever acts on them. */
#include "server/group/message.h"

#include "server/core/envelope.h"
#include "server/group/departure.h"
#include "server/group/invitation.h"
#include "server/group/notify.h"

#include <limits.h>

static const struct envelope_format format = {.version = 1};

static struct writer encode(const struct group_message *message)
{
    struct writer out = {0};

    envelope_begin(&out, &format, server.id);
    put_uint(&out, message->kind);
    put_str(&out, message->name);
    put_item(&out, PMIX_PROC, &message->leader);
    put_item(&out, PMIX_PROC, &message->about);
    put_uint(&out, message->bits);
    put_items(&out, PMIX_PROC, message->list.items, message->list.count);
    envelope_end(&out, &format);
    return out;
}

/* The caller frees the message's list. */
static struct group_message decode(struct reader *in)
{
    struct group_message message = {0};

    message.kind = (enum group_message_kind)get_bounded(in, INT_MAX);
    message.name = get_name(in, PMIX_MAX_NSLEN);
    get_item(in, PMIX_PROC, &message.leader);
    get_item(in, PMIX_PROC, &message.about);
    message.bits = (unsigned)get_bounded(in, UINT_MAX);
    message.list.items = get_items(in, PMIX_PROC, &message.list.count);
    return message;
}

void group_message_send(const struct group_message *message, struct procs audience)
{
    if (!server.host.notify_event || procs_are_local(audience))
        return;

    struct group_event event = {GROUP_MESSAGE_CODE, message->name, .uncached = true};
    struct info_array infos = group_event_infos(&event);
    struct writer encoded = encode(message);
    pmix_byte_object_t bytes = {encoded.buf.bytes, encoded.buf.size};

    info_array_fail(&infos, encoded.error);
    info_array_add(&infos, GROUP_MESSAGE_KEY, &bytes, PMIX_BYTE_OBJECT);
    group_raise_infos(&event, PMIX_RANGE_CUSTOM, &infos, audience);
    buf_free(&encoded.buf);
}

static void act_on(const struct group_message *message)
{
    switch (message->kind) {
    case MESSAGE_LEFT:
    case MESSAGE_DEAD:
        departure_hear(message);
        break;
    default:
        invitation_hear(message);
        break;
    }
}

static pmix_status_t receive(const pmix_value_t *value)
{
    struct envelope envelope;

    if (!value || value->type != PMIX_BYTE_OBJECT)
        return PMIX_ERR_BAD_PARAM;

    struct reader in = reader_of(value->data.bo.bytes, value->data.bo.size);
    if (!envelope_open(&envelope, &in, &format))
        return in.error;

    /* A host may hand our own messages back to us. */
    struct group_message message = decode(&in);
    if (in.error == PMIX_SUCCESS && envelope.node != server.id)
        act_on(&message);
    procs_free(message.list);
    if (in.error != PMIX_SUCCESS)
        return in.error;
    return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t groups_intercept(const struct peer *peer, const struct event *event)
{
    if (event->code == GROUP_MESSAGE_CODE) {
        if (peer->role != ROLE_HOST)
            return PMIX_ERR_NO_PERMISSIONS;
        return receive(infos_find(event->infos, GROUP_MESSAGE_KEY));
    }

    /* By raising this event, a leader calls off its invitation. */
    if (event->code == PMIX_GROUP_CONSTRUCT_ABORT) {
        const char *name = infos_string(event->infos, PMIX_GROUP_ID);

        if (name && invitation_cancel(name, &peer->proc))
            return PMIX_OPERATION_SUCCEEDED;
    }
    return PMIX_SUCCESS;
}
