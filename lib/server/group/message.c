/* Word about groups. Servers tell each other through the host, in events of a code that no handler
 * gets. Each then raises the Standard's events for its own processes. */
#include "server/event/event.h"
#include "server/group/grouping.h"
#include "server/modules.h"

#include <limits.h>
#include <stdlib.h>

enum {
    NEWS_VERSION = 1
};

/* Adds the audience in its short form, and raises the event. It consumes the infos. */
static void raise_for(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                      struct info_array *infos, const struct procset *audience)
{
    struct procset set;

    info_array_fail(infos, procset_copy(&set, audience->procs, audience->count));
    info_array_add(infos, PMIX_EVENT_CUSTOM_RANGE,
                   &(pmix_data_array_t){PMIX_PROC, set.count, set.procs}, PMIX_DATA_ARRAY);
    if (infos->error == PMIX_SUCCESS && set.count)
        server_raise(code, source, range, info_array_view(infos));
    info_array_free(infos);
    free(set.procs);
}

static struct info_array describe(const struct group_event *event)
{
    const struct procset *members = event->members;
    struct info_array infos = {0};

    info_array_add(&infos, PMIX_GROUP_ID, event->name, PMIX_STRING);
    if (event->about) {
        info_array_add(&infos, PMIX_EVENT_AFFECTED_PROC, event->about, PMIX_PROC);
        info_array_add(&infos, PMIX_PROCID, event->about, PMIX_PROC);
    }
    if (members)
        info_array_add(&infos, PMIX_GROUP_MEMBERSHIP,
                       &(pmix_data_array_t){PMIX_PROC, members->count, members->procs},
                       PMIX_DATA_ARRAY);
    if (event->context_id)
        info_array_add(&infos, PMIX_GROUP_CONTEXT_ID, event->context_id, PMIX_SIZE);
    if (event->fleeting)
        info_array_add(&infos, PMIX_EVENT_DO_NOT_CACHE, &(bool){true}, PMIX_BOOL);
    info_array_add(&infos, PMIX_EVENT_NON_DEFAULT, &(bool){true}, PMIX_BOOL);
    return infos;
}

void group_raise(const struct group_event *event, const struct procset *audience)
{
    struct info_array infos = describe(event);

    raise_for(event->code, event->about, PMIX_RANGE_LOCAL, &infos, audience);
}

void news_send(const struct news *news, const struct procset *audience)
{
    struct writer out = {0};

    if (!server.host.notify_event || procset_is_local(audience))
        return;
    put_uint(&out, NEWS_VERSION);
    put_uint(&out, server.id);
    put_uint(&out, news->kind);
    put_str(&out, news->name);
    put_item(&out, PMIX_PROC, &news->leader);
    put_item(&out, PMIX_PROC, &news->about);
    put_uint(&out, news->bits);
    put_items(&out, PMIX_PROC, news->list.procs, news->list.count);

    struct info_array infos =
        describe(&(struct group_event){NEWS_CODE, news->name, .fleeting = true});
    info_array_fail(&infos, out.error);
    info_array_add(&infos, NEWS_KEY, &(pmix_byte_object_t){out.buf.bytes, out.buf.size},
                   PMIX_BYTE_OBJECT);
    raise_for(NEWS_CODE, NULL, PMIX_RANGE_CUSTOM, &infos, audience);
    buf_free(&out.buf);
}

static pmix_status_t take_news(const pmix_value_t *value)
{
    if (!value || value->type != PMIX_BYTE_OBJECT)
        return PMIX_ERR_BAD_PARAM;

    struct reader in = reader_of(value->data.bo.bytes, value->data.bo.size);
    struct news news = {0};
    if (get_uint(&in) != NEWS_VERSION)
        return PMIX_ERR_UNPACK_FAILURE;
    bool own = get_uint(&in) == server.id;
    news.kind = (enum news_kind)get_bounded(&in, INT_MAX);
    news.name = get_name(&in, PMIX_MAX_NSLEN);
    get_item(&in, PMIX_PROC, &news.leader);
    get_item(&in, PMIX_PROC, &news.about);
    news.bits = (unsigned)get_bounded(&in, UINT_MAX);
    news.list.procs = get_items(&in, PMIX_PROC, &news.list.count);
    if (in.error == PMIX_SUCCESS && !own)
        (news.kind == NEWS_LEFT || news.kind == NEWS_DEAD ? group_hear : invitation_hear)(&news);
    free(news.list.procs);
    return in.error == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : in.error;
}

pmix_status_t groups_intercept(const struct peer *peer, const struct event *event)
{
    if (event->code == NEWS_CODE)
        return peer->role == ROLE_HOST ? take_news(infos_find(event->infos, NEWS_KEY))
                                       : PMIX_ERR_NO_PERMISSIONS;

    const char *name = event->code == PMIX_GROUP_CONSTRUCT_ABORT
                           ? infos_string(event->infos, PMIX_GROUP_ID)
                           : NULL;
    return name && invitation_cancel(peer, name) ? PMIX_OPERATION_SUCCEEDED : PMIX_SUCCESS;
}

void group_ask(struct request *req, const struct group_event *event)
{
    struct group_call *call = req->state;

    if (!call->askable)
        return;

    struct info_array infos = describe(event);
    union results push = {.question.call = req->id};
    push.question.event = (struct event){event->code, event->about ? *event->about : server.proc,
                                         PMIX_RANGE_PROC_LOCAL, EVENT_FROM_NODE | EVENT_FROM_HOST,
                                         info_array_view(&infos)};
    push.question.event.flags = event_flags(&push.question.event);
    if (infos.error == PMIX_SUCCESS) {
        call->questions++;
        peer_push(req->peer, CMD_GROUP_QUESTION, &push);
    }
    info_array_free(&infos);
}

static bool is_group_call(const struct request *req)
{
    enum command command = req->command;

    return req->state && (command == CMD_GROUP_CONSTRUCT || command == CMD_GROUP_INVITE ||
                          command == CMD_GROUP_JOIN);
}

static pmix_status_t on_group_verdict(struct request *req)
{
    const struct list *requests = &req->peer->requests;
    uint64_t id = req->args.verdict.call;
    bool aborts = req->args.verdict.aborts;
    bool leads = req->args.verdict.leads;

    for (struct list *node = list_first(requests); node && req->arena.error == PMIX_SUCCESS;
         node = list_next(requests, node)) {
        struct request *asked = CONTAINER_OF(node, struct request, node);
        struct group_call *call = asked->state;

        if (asked->id != id || !is_group_call(asked) || call->questions == 0)
            continue;
        call->options |= aborts ? GROUP_ABORTS : 0;
        call->options |= leads && call->options & GROUP_ELECTING ? GROUP_LEADS : 0;
        if (--call->questions == 0)
            call->on_verdict(asked);
        return PMIX_OPERATION_SUCCEEDED;
    }
    return req->arena.error != PMIX_SUCCESS ? req->arena.error : PMIX_ERR_NOT_FOUND;
}

const struct module group_message_module = {
    .routes = ROUTES({CMD_GROUP_QUESTION, on_group_verdict}),
};
