/* Requests, in both directions: a layout's steps, and what each command has besides. */
#include "base/list.h"
#include "openpmix/group.h"
#include "openpmix/layout.h"
#include "openpmix/values.h"
#include "store/qualified.h"
#include "wire/msg.h"

#include <pmix.h>
#include <string.h>

enum {
    MS_PER_SECOND = 1000
};

/* From a client. */

static void get_commit(struct openpmix_reader *in, struct arena *arena, struct commit_args *commit)
{
    struct writer record = {0};
    struct kv_entry entry;
    size_t count = 0;

    openpmix_get_commit(in, &record);

    const char *bytes = arena_own(arena, PMIX_BYTE, record.buf.bytes, record.buf.size);
    if (in->error != PMIX_SUCCESS || arena->error != PMIX_SUCCESS)
        return;

    struct reader counted = reader_of(bytes, record.buf.size);
    struct reader read = counted;
    while (get_entry(&counted, &entry))
        count++;

    struct kv_entry *entries = arena_alloc(arena, count, sizeof *entries);
    for (size_t i = 0; entries && i < count; i++)
        get_entry(&read, &entries[i]);
    *commit = (struct commit_args){.last = true, .entries = {entries, entries ? count : 0}};
}

static void read_get_directives(struct openpmix_reader *in, struct arena *arena,
                                struct get_args *get)
{
    pmix_key_t qualified;

    if (infos_flag(get->infos, PMIX_IMMEDIATE))
        get->flags |= GET_IMMEDIATE;
    if (infos_flag(get->infos, PMIX_GET_REFRESH_CACHE))
        get->flags |= GET_REFRESH;
    if (infos_find(get->infos, PMIX_TIMEOUT) || infos_find(get->infos, PMIX_WAIT))
        get->flags |= GET_PATIENT;
    get->timeout_ms = timeout_ms(get->infos);
    if (!get->key)
        return;
    if (strlen(get->key) > PMIX_MAX_KEYLEN) {
        openpmix_reader_fail(in, PMIX_ERR_BAD_PARAM);
        return;
    }

    pmix_status_t status = qualified_key(qualified, get->key, get->infos, true);
    if (status == PMIX_SUCCESS)
        get->key = arena_text(arena, qualified);
    else if (status != PMIX_ERR_NOT_FOUND)
        openpmix_reader_fail(in, status);
}

/* Takes the code that stands for default handlers out of a list that the arena owns. */
static void separate_defaults(struct subscription_args *subscription)
{
    pmix_status_t *codes = (pmix_status_t *)subscription->codes.items;
    size_t kept = 0;

    for (size_t i = 0; i < subscription->codes.count; i++) {
        if (codes[i] == OPENPMIX_ANY_EVENT)
            subscription->defaults = true;
        else
            codes[kept++] = codes[i];
    }
    subscription->codes.count = kept;
}

/* STATUS.... Each takes two bytes or more. */
static void get_dropped_codes(struct openpmix_reader *in, struct arena *arena,
                              struct subscription_args *subscription)
{
    size_t most = (size_t)(in->end - in->at) / 2 + 1;
    pmix_status_t *codes = arena_alloc(arena, most, sizeof *codes);
    size_t count = 0;

    while (codes && openpmix_more(in))
        codes[count++] = openpmix_get_status(in);
    subscription->codes = (struct statuses){codes, count};
    separate_defaults(subscription);
}

static uint64_t first_timeout(struct queries queries)
{
    uint64_t timeout = 0;

    for (size_t i = 0; i < queries.count && timeout == 0; i++)
        timeout = timeout_ms((struct infos){queries.items[i].qualifiers, queries.items[i].nqual});
    return timeout;
}

static void get_log(struct openpmix_reader *in, struct arena *arena, const struct layout *layout,
                    union args *args)
{
    pmix_info_t stamp = {.key = PMIX_LOG_TIMESTAMP, .value.type = PMIX_TIME};

    openpmix_get_one(in, PMIX_TIME, &stamp.value.data.time);
    steps_get(in, arena, layout->request, args);
    if (stamp.value.data.time != 0)
        args->log.infos = arena_overlay(arena, args->log.infos, (struct infos){&stamp, 1});
}

static void get_fabric_update(struct openpmix_reader *in, struct arena *arena,
                              struct fabric_args *fabric)
{
    pmix_info_t index = {.key = PMIX_FABRIC_INDEX, .value.type = PMIX_SIZE};

    index.value.data.size = openpmix_get_size(in);
    fabric->operation = PMIX_FABRIC_UPDATE_INFO;
    fabric->infos = arena_overlay(arena, (struct infos){0}, (struct infos){&index, 1});
}

static void get_fields(struct openpmix_reader *in, struct arena *arena, const struct layout *layout,
                       struct openpmix_request *request)
{
    union args *args = &request->args;

    switch (request->number) {
    case OPENPMIX_COMMIT:
        get_commit(in, arena, &args->commit);
        break;
    case OPENPMIX_DEREGISTER_EVENTS:
        get_dropped_codes(in, arena, &args->subscription);
        break;
    case OPENPMIX_LOG:
        get_log(in, arena, layout, args);
        break;
    case OPENPMIX_GROUP_DESTRUCT:
        openpmix_get_destruct(in, arena, &args->group);
        break;
    case OPENPMIX_FABRIC_UPDATE:
        get_fabric_update(in, arena, &args->fabric);
        break;
    case OPENPMIX_RESOLVE_PEERS:
        request->node = openpmix_get_string(in);
        steps_get(in, arena, layout->request, args);
        break;
    default:
        steps_get(in, arena, layout->request, args);
    }
}

/* Fills in the arguments that their wire implies, or hides among others. */
static void complete_args(struct openpmix_reader *in, struct arena *arena,
                          const pmix_proc_t *sender, struct openpmix_request *request)
{
    union args *args = &request->args;

    switch (request->number) {
    case OPENPMIX_JOB_DATA:
        args->jobs.nspace = arena_text(arena, sender->nspace);
        break;
    case OPENPMIX_GET:
        read_get_directives(in, arena, &args->get);
        break;
    case OPENPMIX_REFRESH:
        args->get.flags = GET_REFRESH;
        break;
    case OPENPMIX_NOTIFY:
        args->event.source = *sender;
        break;
    case OPENPMIX_REGISTER_EVENTS:
        args->subscription.defaults = args->subscription.codes.count == 0;
        separate_defaults(&args->subscription);
        break;
    case OPENPMIX_QUERY:
        args->query.timeout_ms = first_timeout(args->query.queries);
        break;
    case OPENPMIX_GROUP_CONSTRUCT:
        openpmix_tidy_construct(in, &args->group);
        break;
    case OPENPMIX_FABRIC_REGISTER:
        args->fabric.operation = PMIX_FABRIC_REQUEST_INFO;
        break;
    default:
        break;
    }
}

enum command openpmix_our_command(enum openpmix_command number)
{
    const struct layout *layout = layout_of_number(number);

    return layout ? layout->command : CMD_COUNT;
}

void openpmix_get_request(struct openpmix_reader *in, struct arena *arena,
                          const pmix_proc_t *sender, struct openpmix_request *request)
{
    memset(request, 0, sizeof *request);
    request->number = openpmix_get_command(in);
    request->command = CMD_COUNT;

    const struct layout *layout = layout_of_number(request->number);
    if (!layout)
        openpmix_reader_fail(in, PMIX_ERR_NOT_SUPPORTED);
    if (!layout || in->error != PMIX_SUCCESS)
        return;
    request->command = layout->command;
    get_fields(in, arena, layout, request);
    if (in->error == PMIX_SUCCESS)
        complete_args(in, arena, sender, request);
    openpmix_reader_fail(in, arena->error);
}

/* To a server. */

/* The flags and the timeout speak for these. The rest concern the caller's process alone. */
static bool stays_behind(const char *key)
{
    static const char *const keys[] = {
        PMIX_IMMEDIATE, PMIX_GET_REFRESH_CACHE, PMIX_TIMEOUT,
        PMIX_OPTIONAL,  PMIX_GET_STATIC_VALUES, PMIX_GET_POINTER_VALUES,
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }
    return false;
}

static void put_get(struct openpmix_writer *out, const struct layout *layout, union args args)
{
    struct get_args *get = &args.get;
    struct info_array infos = {0};

    for (size_t i = 0; i < get->infos.count; i++) {
        if (!stays_behind(get->infos.items[i].key))
            info_array_copy(&infos, (struct infos){&get->infos.items[i], 1});
    }
    if (get->flags & GET_IMMEDIATE)
        info_array_add(&infos, PMIX_IMMEDIATE, NULL, PMIX_BOOL);
    if (get->flags & GET_REFRESH)
        info_array_add(&infos, PMIX_GET_REFRESH_CACHE, NULL, PMIX_BOOL);
    if (get->timeout_ms > 0) {
        int seconds = (int)((get->timeout_ms + MS_PER_SECOND - 1) / MS_PER_SECOND);

        info_array_add(&infos, PMIX_TIMEOUT, &seconds, PMIX_INT);
    }
    /* The server would wait for that key in vain. Without one it sends all of the rank's values. */
    if (get->key && key_is_qualified(get->key))
        get->key = NULL;
    get->infos = info_array_view(&infos);
    openpmix_writer_fail(out, infos.error);
    steps_put(out, layout->request, &args);
    info_array_free(&infos);
}

/* Their servers take an empty list for no wish at all. */
static void put_register(struct openpmix_writer *out, const struct layout *layout, union args args)
{
    static const pmix_status_t any = OPENPMIX_ANY_EVENT;
    struct statuses *codes = &args.subscription.codes;
    struct buf all = {0};

    if (!buf_append(&all, codes->items, codes->count * sizeof any) ||
        (args.subscription.defaults && !buf_append(&all, &any, sizeof any)))
        openpmix_writer_fail(out, PMIX_ERR_NOMEM);
    *codes = (struct statuses){(pmix_status_t *)all.bytes, all.size / sizeof any};
    steps_put(out, layout->request, &args);
    buf_free(&all);
}

static void put_deregister(struct openpmix_writer *out, const struct subscription_args *dropped)
{
    for (size_t i = 0; i < dropped->codes.count; i++)
        openpmix_put_status(out, dropped->codes.items[i]);
    if (dropped->defaults)
        openpmix_put_status(out, OPENPMIX_ANY_EVENT);
}

/* Their servers want a member, where ours take none for the sender's job. */
static void put_fence(struct openpmix_writer *out, const struct layout *layout, union args args,
                      const pmix_proc_t *sender)
{
    pmix_proc_t job = *sender;

    job.rank = PMIX_RANK_WILDCARD;
    if (args.collective.procs.count == 0)
        args.collective.procs = (struct procs){&job, 1};
    steps_put(out, layout->request, &args);
}

void openpmix_put_request(struct openpmix_writer *out, enum command command, const union args *args,
                          const pmix_proc_t *sender)
{
    const struct layout *layout = layout_of_command(command);

    if (command == CMD_FABRIC && args->fabric.operation == PMIX_FABRIC_UPDATE_INFO)
        layout = layout_of_number(OPENPMIX_FABRIC_UPDATE);
    /* 3.2 ends with the push of input. */
    if (!layout ||
        (layout->number > OPENPMIX_IOF_PUSH && out->dialect.release < OPENPMIX_RELEASE(4, 0, 0))) {
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
        return;
    }
    openpmix_put_command(out, layout->number);
    switch (layout->number) {
    case OPENPMIX_COMMIT:
        openpmix_put_commit(out, args->commit.entries.items, args->commit.entries.count);
        break;
    case OPENPMIX_FENCE:
        put_fence(out, layout, *args, sender);
        break;
    case OPENPMIX_GET:
        put_get(out, layout, *args);
        break;
    case OPENPMIX_REGISTER_EVENTS:
        put_register(out, layout, *args);
        break;
    case OPENPMIX_DEREGISTER_EVENTS:
        put_deregister(out, &args->subscription);
        break;
    case OPENPMIX_LOG:
        openpmix_put_one(out, PMIX_TIME, &(time_t){0}); /* a time stamp goes as a directive */
        steps_put(out, layout->request, args);
        break;
    case OPENPMIX_GROUP_CONSTRUCT:
        openpmix_put_construct(out, &args->group, sender);
        break;
    case OPENPMIX_GROUP_DESTRUCT:
        openpmix_put_destruct(out, &args->group);
        break;
    case OPENPMIX_FABRIC_UPDATE:
        openpmix_put_size(out, (size_t)infos_integer(args->fabric.infos, PMIX_FABRIC_INDEX, 0));
        break;
    default:
        steps_put(out, layout->request, args);
    }
}
