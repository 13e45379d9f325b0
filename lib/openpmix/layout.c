/* The table of layouts, and the walk over a layout's steps. */
#include "openpmix/layout.h"

#include "base/list.h"
#include "openpmix/scalars.h"
#include "types/table.h"

#include <unistd.h>

/* clang-format off */
#define ARG(member, step, id) {step, id, false, offsetof(union args, member)}
#define ARG_IF_ANY(member, step, id) {step, id, true, offsetof(union args, member)}
#define RESULT(member, step, id) {step, id, true, offsetof(union results, member)}
#define INFOS(member) ARG(member, STEP_INFOS, PMIX_INFO)
#define PROCS(member) ARG(member, STEP_LIST, PMIX_PROC)
#define RESULT_INFOS RESULT(results, STEP_INFOS, PMIX_INFO)
#define UID {STEP_UID, PMIX_UINT32, false, 0}
#define NONE {{STEP_END, 0, false, 0}}

/* Of two rows for one command of ours, a client sends the first. */
static const struct layout layouts[] = {
    {OPENPMIX_JOB_DATA, CMD_JOBS, NONE, NONE},
    {OPENPMIX_ABORT, CMD_ABORT,
        {ARG(abort.status, STEP_ONE, PMIX_STATUS),
         ARG(abort.message, STEP_TEXT, PMIX_STRING),
         PROCS(abort.procs)},
        NONE},
    {OPENPMIX_COMMIT, CMD_COMMIT, NONE, NONE},
    {OPENPMIX_FENCE, CMD_FENCE, {PROCS(collective.procs), INFOS(collective.infos)}, NONE},
    {OPENPMIX_GET, CMD_GET,
        {ARG(get.proc.nspace, STEP_NSPACE, PMIX_STRING),
         ARG(get.proc.rank, STEP_ONE, PMIX_PROC_RANK),
         INFOS(get.infos),
         ARG_IF_ANY(get.key, STEP_TEXT, PMIX_STRING)},
        NONE},
    {OPENPMIX_FINALIZE, CMD_FINALIZE, NONE, NONE},
    {OPENPMIX_PUBLISH, CMD_PUBLISH, {UID, INFOS(plain.infos)}, NONE},
    {OPENPMIX_LOOKUP, CMD_LOOKUP,
        {UID, ARG(names.keys, STEP_KEYS, PMIX_STRING), INFOS(names.infos)},
        {RESULT(found, STEP_LIST, PMIX_PDATA)}},
    {OPENPMIX_UNPUBLISH, CMD_UNPUBLISH,
        {UID, ARG(names.keys, STEP_KEYS, PMIX_STRING), INFOS(names.infos)},
        NONE},
    {OPENPMIX_SPAWN, CMD_SPAWN,
        {INFOS(spawn.infos), ARG(spawn.apps, STEP_LIST, PMIX_APP)},
        {RESULT(spawn.nspace, STEP_NAME, PMIX_STRING)}},
    /* 6.1 appends its job data, with a topology that nobody could read past. */
    {OPENPMIX_CONNECT, CMD_CONNECT, {PROCS(collective.procs), INFOS(collective.infos)}, NONE},
    {OPENPMIX_DISCONNECT, CMD_DISCONNECT, {PROCS(collective.procs), INFOS(collective.infos)}, NONE},
    {OPENPMIX_NOTIFY, CMD_EVENT_NOTIFY,
        {ARG(event.code, STEP_ONE, PMIX_STATUS),
         ARG(event.range, STEP_ONE, PMIX_DATA_RANGE),
         INFOS(event.infos)},
        NONE},
    {OPENPMIX_REGISTER_EVENTS, CMD_EVENT_REGISTER,
        {ARG(subscription.codes, STEP_LIST, PMIX_STATUS), INFOS(subscription.infos)},
        NONE},
    {OPENPMIX_DEREGISTER_EVENTS, CMD_EVENT_DEREGISTER, NONE, NONE},
    {OPENPMIX_QUERY, CMD_QUERY, {ARG(query.queries, STEP_LIST, PMIX_QUERY)}, NONE},
    {OPENPMIX_LOG, CMD_LOG, {INFOS(log.data), INFOS(log.infos)}, NONE},
    {OPENPMIX_ALLOCATE, CMD_ALLOCATE,
        {ARG(allocate.directive, STEP_ONE, PMIX_ALLOC_DIRECTIVE), INFOS(allocate.infos)},
        {RESULT_INFOS}},
    {OPENPMIX_JOB_CONTROL, CMD_JOB_CONTROL,
        {PROCS(job_control.targets), INFOS(job_control.infos)},
        {RESULT_INFOS}},
    {OPENPMIX_MONITOR, CMD_MONITOR,
        {ARG(monitor.monitor, STEP_SINGLE, PMIX_INFO),
         ARG(monitor.code, STEP_ONE, PMIX_STATUS),
         INFOS(monitor.infos)},
        {RESULT_INFOS}},
    {OPENPMIX_GET_CREDENTIAL, CMD_GET_CREDENTIAL,
        {INFOS(plain.infos)},
        {RESULT(credential.credential, STEP_BYTES, PMIX_BYTE_OBJECT),
         RESULT(credential.results, STEP_INFOS, PMIX_INFO)}},
    {OPENPMIX_VALIDATE_CREDENTIAL, CMD_VALIDATE_CREDENTIAL,
        {ARG(validate.credential, STEP_SINGLE, PMIX_BYTE_OBJECT), INFOS(validate.infos)},
        {RESULT_INFOS}},
    {OPENPMIX_IOF_PULL, CMD_IOF_PULL,
        {PROCS(pull.procs),
         INFOS(pull.infos),
         ARG(pull.channels, STEP_ONE, PMIX_IOF_CHANNEL),
         ARG_IF_ANY(pull.id, STEP_ONE, PMIX_SIZE)},
        NONE},
    {OPENPMIX_IOF_PUSH, CMD_IOF_PUSH,
        {PROCS(input.targets),
         INFOS(input.infos),
         ARG_IF_ANY(input.bytes, STEP_BYTES, PMIX_BYTE_OBJECT)},
        NONE},
    {OPENPMIX_GROUP_CONSTRUCT, CMD_GROUP_CONSTRUCT,
        {ARG(group.group, STEP_NAME, PMIX_STRING), PROCS(group.procs), INFOS(group.infos)},
        NONE},
    {OPENPMIX_GROUP_DESTRUCT, CMD_GROUP_DESTRUCT, NONE, NONE},
    {OPENPMIX_IOF_DEREGISTER, CMD_IOF_DEREGISTER,
        {INFOS(pull.infos), ARG(pull.id, STEP_ONE, PMIX_SIZE)},
        NONE},
    {OPENPMIX_FABRIC_REGISTER, CMD_FABRIC, {INFOS(fabric.infos)}, {RESULT_INFOS}},
    {OPENPMIX_FABRIC_UPDATE, CMD_FABRIC, NONE, {RESULT_INFOS}},
    {OPENPMIX_REFRESH, CMD_GET,
        {ARG(get.proc.nspace, STEP_NSPACE, PMIX_STRING),
         ARG(get.proc.rank, STEP_ONE, PMIX_PROC_RANK)},
        NONE},
    {OPENPMIX_RESOLVE_PEERS, CMD_JOBS, {ARG(jobs.nspace, STEP_NAME, PMIX_STRING)}, NONE},
    {OPENPMIX_RESOLVE_NODES, CMD_JOBS, {ARG(jobs.nspace, STEP_NAME, PMIX_STRING)}, NONE},
};
/* clang-format on */

/* What each of the lists in wire/messages.h looks like. */
struct list_member {
    const void *items;
    size_t count;
};

const struct layout *layout_of_number(enum openpmix_command number)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (layouts[i].number == number)
            return &layouts[i];
    }
    return NULL;
}

const struct layout *layout_of_command(enum command command)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (layouts[i].command == command)
            return &layouts[i];
    }
    return NULL;
}

static struct list_member load_list(const void *member)
{
    struct list_member list;

    memcpy(&list, member, sizeof list);
    return list;
}

static void put_step(struct openpmix_writer *out, const struct step *step, const void *member)
{
    switch ((enum step_kind)step->kind) {
    case STEP_END:
        break;
    case STEP_ONE:
        openpmix_put_one(out, step->type, member);
        break;
    case STEP_SINGLE:
        openpmix_put_one(out, step->type, load_list(member).items);
        break;
    case STEP_LIST:
        openpmix_put_list(out, step->type, load_list(member).items, load_list(member).count);
        break;
    case STEP_INFOS:
        openpmix_put_infos(out, *(const struct infos *)member);
        break;
    case STEP_TEXT:
        if (!step->optional || *(const char *const *)member)
            openpmix_put_string(out, *(const char *const *)member);
        break;
    case STEP_NAME:
        openpmix_put_string(out, *(const char *const *)member);
        break;
    case STEP_NSPACE:
        openpmix_put_string(out, member);
        break;
    case STEP_BYTES:
        openpmix_write_head(out, PMIX_BYTE_OBJECT, 1);
        openpmix_write_bytes(out, load_list(member).items, load_list(member).count);
        break;
    case STEP_KEYS:
        openpmix_put_keys(out, *(char **const *)member);
        break;
    case STEP_UID:
        openpmix_put_one(out, PMIX_UINT32, &(uint32_t){geteuid()});
        break;
    }
}

void steps_put(struct openpmix_writer *out, const struct step *steps, const void *message)
{
    for (; steps->kind != STEP_END; steps++)
        put_step(out, steps, (const char *)message + steps->offset);
}

void *arena_get_list(struct openpmix_reader *in, struct arena *arena, pmix_data_type_t type,
                     size_t *count)
{
    void *items = openpmix_get_list(in, type, count);

    items = arena_own(arena, type, items, *count);
    if (!items)
        *count = 0;
    return items;
}

static void get_list_member(struct openpmix_reader *in, struct arena *arena, pmix_data_type_t type,
                            void *member)
{
    struct list_member list;

    list.items = arena_get_list(in, arena, type, &list.count);
    memcpy(member, &list, sizeof list);
}

static void get_single(struct openpmix_reader *in, struct arena *arena, pmix_data_type_t type,
                       void *member)
{
    void *element = arena_own(arena, type, openpmix_alloc(in, 1, type_table[type].size), 1);
    struct list_member list = {element, 1};

    if (!element)
        return;
    openpmix_get_one(in, type, element);
    memcpy(member, &list, sizeof list);
}

static void get_step(struct openpmix_reader *in, struct arena *arena, const struct step *step,
                     void *member)
{
    switch ((enum step_kind)step->kind) {
    case STEP_END:
        break;
    case STEP_ONE:
        openpmix_get_one(in, step->type, member);
        break;
    case STEP_SINGLE:
        get_single(in, arena, step->type, member);
        break;
    case STEP_LIST:
    case STEP_INFOS:
        get_list_member(in, arena, step->type, member);
        break;
    case STEP_TEXT:
        *(const char **)member = openpmix_get_string(in);
        break;
    case STEP_NAME:
        *(const char **)member = openpmix_get_name(in, PMIX_MAX_NSLEN);
        break;
    case STEP_NSPACE:
        PMIx_Load_nspace(member, openpmix_get_name(in, PMIX_MAX_NSLEN));
        break;
    case STEP_BYTES: {
        struct bytes *bytes = member;

        openpmix_read_head(in, PMIX_BYTE_OBJECT, 1);
        bytes->items = openpmix_read_bytes(in, &bytes->count);
        break;
    }
    case STEP_KEYS: {
        char **keys = openpmix_get_keys(in);

        *(char ***)member = arena_own(arena, PMIX_STRING, keys, (size_t)PMIx_Argv_count(keys));
        break;
    }
    case STEP_UID:
        openpmix_get_one(in, PMIX_UINT32, &(uint32_t){0});
        break;
    }
}

void steps_get(struct openpmix_reader *in, struct arena *arena, const struct step *steps,
               void *message)
{
    for (; steps->kind != STEP_END; steps++) {
        if (!steps->optional || openpmix_more(in))
            get_step(in, arena, steps, (char *)message + steps->offset);
    }
    openpmix_reader_fail(in, arena->error);
}

struct infos arena_take_infos(struct arena *arena, struct info_array *array)
{
    struct infos infos = {0};

    arena_fail(arena, array->error);
    infos.items = arena_own(arena, PMIX_INFO, array->items, array->count);
    if (infos.items)
        infos.count = array->count;
    *array = (struct info_array){0};
    return infos;
}

void infos_drop(struct infos *infos, const char *key)
{
    pmix_info_t *items = (pmix_info_t *)infos->items;
    size_t kept = 0;

    /* Swapping leaves the dropped ones past the new count, where the arena still frees them. */
    for (size_t i = 0; i < infos->count; i++) {
        pmix_info_t info = items[i];

        if (strcmp(info.key, key) == 0)
            continue;
        items[i] = items[kept];
        items[kept++] = info;
    }
    infos->count = kept;
}
