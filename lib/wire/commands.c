/* The table of commands. A release may add a row, or fields at the end of one. */
#include "wire/fields.h"

#include <stddef.h>

#define FIELD(message, member, label, ...)                                                         \
    {                                                                                              \
        .name = {label}, .offset = offsetof(message, member),                                      \
        .size = sizeof(((message *)0)->member), .kind = __VA_ARGS__                                \
    }
#define ARG(part, member, ...) FIELD(union args, part.member, #member, __VA_ARGS__)
#define RESULT(part, member, ...) FIELD(union results, part.member, #member, __VA_ARGS__)
#define SOLE_RESULT(member, ...) FIELD(union results, member, #member, __VA_ARGS__)

#define LIST_OF(item_type) FIELD_LIST, .type = (item_type)
#define DIRECTIVES(part) ARG(part, infos, LIST_OF(PMIX_INFO), .traits = FIELD_DIRECTIVES)
#define INFOS_IF_ANY SOLE_RESULT(results, LIST_OF(PMIX_INFO), .traits = FIELD_OPTIONAL)

/* clang-format off */
#define EVENT_FIELDS(ROW, part)                                                                    \
    ROW(part, code, FIELD_STATUS),                                                                 \
    ROW(part, source, FIELD_PROC),                                                                 \
    ROW(part, range, FIELD_NUMBER),                                                                \
    ROW(part, flags, FIELD_NUMBER),                                                                \
    ROW(part, infos, LIST_OF(PMIX_INFO))

#define SUBSCRIPTION_ARGS                                                                          \
    ARG(subscription, defaults, FIELD_FLAG),                                                       \
    ARG(subscription, codes, LIST_OF(PMIX_STATUS))

#define GROUP_ARGS                                                                                 \
    ARG(group, cached, FIELD_CACHED),                                                              \
    ARG(group, group, FIELD_NAME),                                                                 \
    ARG(group, procs, LIST_OF(PMIX_PROC)),                                                         \
    ARG(group, askable, FIELD_FLAG),                                                               \
    DIRECTIVES(group)

#define GROUP_RESULTS                                                                              \
    RESULT(group, results, LIST_OF(PMIX_INFO)),                                                    \
    RESULT(group, shares, FIELD_BYTES),                                                            \
    RESULT(group, jobs, FIELD_JOBS)

static const struct command_spec commands[CMD_COUNT + 1] = {
    [CMD_HELLO] = {"hello", AUDIENCE_EVERYONE,
        .request = {
            ARG(hello, magic, FIELD_NAME),
            ARG(hello, protocol, FIELD_NUMBER),
            ARG(hello, oldest, FIELD_NUMBER),
            ARG(hello, release, FIELD_NAME),
            ARG(hello, role, FIELD_NUMBER),
            ARG(hello, nspace, FIELD_NAME),
            ARG(hello, rank, FIELD_NUMBER),
            ARG(hello, infos, LIST_OF(PMIX_INFO))},
        .reply = {
            RESULT(hello, protocol, FIELD_NUMBER),
            RESULT(hello, secret, FIELD_TEXT, .traits = FIELD_SECRET),
            RESULT(hello, server, FIELD_PROC),
            RESULT(hello, name, FIELD_PROC),
            RESULT(hello, jobs, FIELD_JOBS)}},
    [CMD_SEGMENT] = {"segment", .audience = AUDIENCE_NOBODY},
    [CMD_FINALIZE] = {"finalize", .audience = AUDIENCE_EVERYONE},
    [CMD_ABORT] = {"abort", AUDIENCE_ADMITTED,
        .request = {
            ARG(abort, status, FIELD_INTEGER),
            ARG(abort, message, FIELD_TEXT),
            ARG(abort, procs, LIST_OF(PMIX_PROC))}},
    [CMD_COMMIT] = {"commit", AUDIENCE_RANKS,
        .request = {
            ARG(commit, last, FIELD_FLAG),
            ARG(commit, entries, FIELD_ENTRIES)}},
    [CMD_GET] = {"get", AUDIENCE_EVERYONE,
        .request = {
            ARG(get, cached, FIELD_CACHED),
            ARG(get, proc, FIELD_PROC),
            ARG(get, key, FIELD_TEXT),
            ARG(get, flags, FIELD_NUMBER),
            ARG(get, timeout_ms, FIELD_NUMBER),
            ARG(get, infos, LIST_OF(PMIX_INFO), .traits = FIELD_OPTIONAL)},
        .reply = {
            RESULT(get, member, FIELD_MEMBER),
            RESULT(get, jobs, FIELD_JOBS),
            RESULT(get, value, FIELD_VALUE, .traits = FIELD_OPTIONAL)}},
    [CMD_FENCE] = {"fence", AUDIENCE_RANKS,
        .request = {
            ARG(collective, cached, FIELD_CACHED),
            ARG(collective, procs, LIST_OF(PMIX_PROC)),
            DIRECTIVES(collective),
            ARG(collective, wants_futex, FIELD_FLAG, .traits = FIELD_OPTIONAL)},
        .reply = {SOLE_RESULT(jobs, FIELD_JOBS)}},
    [CMD_JOBS] = {"jobs", AUDIENCE_EVERYONE,
        .request = {ARG(jobs, nspace, FIELD_NAME)},
        .reply = {SOLE_RESULT(jobs, FIELD_JOB_DATA)}},
    [CMD_PUBLISH] = {"publish", AUDIENCE_ADMITTED,
        .request = {DIRECTIVES(plain)}},
    [CMD_LOOKUP] = {"lookup", AUDIENCE_ADMITTED,
        .request = {ARG(names, keys, FIELD_ARGV), DIRECTIVES(names)},
        .reply = {SOLE_RESULT(found, LIST_OF(PMIX_PDATA))}},
    [CMD_UNPUBLISH] = {"unpublish", AUDIENCE_ADMITTED,
        .request = {ARG(names, keys, FIELD_ARGV), DIRECTIVES(names)}},
    [CMD_EVENT_REGISTER] = {"event-register", AUDIENCE_EVERYONE,
        .request = {SUBSCRIPTION_ARGS, DIRECTIVES(subscription)}},
    [CMD_EVENT_DEREGISTER] = {"event-deregister", AUDIENCE_EVERYONE,
        .request = {
            SUBSCRIPTION_ARGS,
            ARG(subscription, infos, LIST_OF(PMIX_INFO), .traits = FIELD_OPTIONAL)}},
    [CMD_EVENT_NOTIFY] = {"event-notify", AUDIENCE_ADMITTED,
        .request = {EVENT_FIELDS(ARG, event)}},
    [CMD_EVENT] = {"event", AUDIENCE_NOBODY,
        .reply = {EVENT_FIELDS(RESULT, event)}},
    [CMD_SPAWN] = {"spawn", AUDIENCE_ADMITTED,
        .request = {DIRECTIVES(spawn), ARG(spawn, apps, LIST_OF(PMIX_APP))},
        .reply = {RESULT(spawn, nspace, FIELD_NAME), RESULT(spawn, jobs, FIELD_JOBS)}},
    [CMD_CONNECT] = {"connect", AUDIENCE_RANKS,
        .request = {
            ARG(collective, cached, FIELD_CACHED),
            ARG(collective, procs, LIST_OF(PMIX_PROC), .traits = FIELD_ANY_USER),
            DIRECTIVES(collective)},
        .reply = {SOLE_RESULT(jobs, FIELD_JOBS)}},
    [CMD_DISCONNECT] = {"disconnect", AUDIENCE_RANKS,
        .request = {
            ARG(collective, procs, LIST_OF(PMIX_PROC), .traits = FIELD_ANY_USER),
            DIRECTIVES(collective)}},
    [CMD_GROUP_CONSTRUCT] = {"group-construct", AUDIENCE_RANKS,
        .request = {GROUP_ARGS},
        .reply = {GROUP_RESULTS}},
    [CMD_GROUP_DESTRUCT] = {"group-destruct", AUDIENCE_RANKS,
        .request = {ARG(group, group, FIELD_NAME), DIRECTIVES(group)}},
    [CMD_GROUP_INVITE] = {"group-invite", AUDIENCE_RANKS,
        .request = {GROUP_ARGS},
        .reply = {GROUP_RESULTS}},
    [CMD_GROUP_JOIN] = {"group-join", AUDIENCE_RANKS,
        .request = {GROUP_ARGS, ARG(group, accepts, FIELD_FLAG)},
        .reply = {GROUP_RESULTS}},
    [CMD_GROUP_LEAVE] = {"group-leave", AUDIENCE_RANKS,
        .request = {ARG(group, group, FIELD_NAME), DIRECTIVES(group)}},
    [CMD_QUERY] = {"query", AUDIENCE_EVERYONE,
        .request = {
            ARG(query, queries, LIST_OF(PMIX_QUERY)),
            ARG(query, timeout_ms, FIELD_NUMBER)},
        .reply = {SOLE_RESULT(answers, FIELD_ANSWERS)}},
    [CMD_JOB_CONTROL] = {"job-control", AUDIENCE_ADMITTED,
        .request = {ARG(job_control, targets, LIST_OF(PMIX_PROC)), DIRECTIVES(job_control)},
        .reply = {INFOS_IF_ANY}},
    [CMD_ALLOCATE] = {"allocate", AUDIENCE_ADMITTED,
        .request = {ARG(allocate, directive, FIELD_NUMBER), DIRECTIVES(allocate)},
        .reply = {INFOS_IF_ANY}},
    [CMD_SESSION_CONTROL] = {"session-control", AUDIENCE_ADMITTED,
        .request = {ARG(session_control, session, FIELD_NUMBER), DIRECTIVES(session_control)},
        .reply = {INFOS_IF_ANY}},
    [CMD_MONITOR] = {"monitor", AUDIENCE_ADMITTED,
        .request = {
            ARG(monitor, monitor, LIST_OF(PMIX_INFO)),
            ARG(monitor, code, FIELD_STATUS),
            DIRECTIVES(monitor)},
        .reply = {INFOS_IF_ANY}},
    [CMD_LOG] = {"log", AUDIENCE_ADMITTED,
        .request = {ARG(log, data, LIST_OF(PMIX_INFO)), DIRECTIVES(log)}},
    [CMD_GET_CREDENTIAL] = {"get-credential", AUDIENCE_ADMITTED,
        .request = {DIRECTIVES(plain)},
        .reply = {
            RESULT(credential, credential, FIELD_BYTES, .traits = FIELD_SECRET),
            RESULT(credential, results, LIST_OF(PMIX_INFO), .traits = FIELD_SECRET)}},
    [CMD_VALIDATE_CREDENTIAL] = {"validate-credential", AUDIENCE_ADMITTED,
        .request = {
            ARG(validate, credential, LIST_OF(PMIX_BYTE_OBJECT), .traits = FIELD_SECRET),
            DIRECTIVES(validate)},
        .reply = {INFOS_IF_ANY}},
    [CMD_FABRIC] = {"fabric", AUDIENCE_ADMITTED,
        .request = {ARG(fabric, operation, FIELD_NUMBER), DIRECTIVES(fabric)},
        .reply = {INFOS_IF_ANY}},
    [CMD_IOF_PULL] = {"iof-pull", AUDIENCE_ADMITTED,
        .request = {
            ARG(pull, id, FIELD_NUMBER),
            ARG(pull, procs, LIST_OF(PMIX_PROC)),
            ARG(pull, channels, FIELD_NUMBER),
            DIRECTIVES(pull)}},
    [CMD_IOF_DEREGISTER] = {"iof-deregister", AUDIENCE_ADMITTED,
        .request = {ARG(pull, id, FIELD_NUMBER)}},
    [CMD_IOF_PUSH] = {"iof-push", AUDIENCE_ADMITTED,
        .request = {
            ARG(input, targets, LIST_OF(PMIX_PROC)),
            ARG(input, bytes, FIELD_BYTES),
            DIRECTIVES(input)}},
    [CMD_IOF_OUTPUT] = {"iof-output", AUDIENCE_NOBODY,
        .reply = {
            RESULT(output, id, FIELD_NUMBER),
            RESULT(output, source, FIELD_PROC),
            RESULT(output, channel, FIELD_NUMBER),
            RESULT(output, bytes, FIELD_BYTES),
            RESULT(output, complete, FIELD_FLAG),
            RESULT(output, infos, LIST_OF(PMIX_INFO), .traits = FIELD_OPTIONAL)}},
    [CMD_LOST] = {"lost", .audience = AUDIENCE_NOBODY},
    [CMD_NODE_ATTRIBUTE] = {"node-attribute", AUDIENCE_RANKS,
        .request = {
            ARG(node_attribute, key, FIELD_NAME),
            ARG(node_attribute, threaded, FIELD_FLAG)}},
    [CMD_GROUP_QUESTION] = {"group-question", AUDIENCE_RANKS,
        .request = {
            ARG(verdict, call, FIELD_NUMBER),
            ARG(verdict, aborts, FIELD_FLAG),
            ARG(verdict, leads, FIELD_FLAG)},
        .reply = {RESULT(question, call, FIELD_NUMBER), EVENT_FIELDS(RESULT, question.event)}},
    [CMD_HOLD] = {"hold", AUDIENCE_RANKS,
        .request = {ARG(hold, held, FIELD_FLAG)}},
    [CMD_FUTEX_BARRIER] = {"futex-barrier", AUDIENCE_NOBODY,
        .reply = {SOLE_RESULT(slot, FIELD_NUMBER)}},
    [CMD_GENERATIONS] = {"generations", .audience = AUDIENCE_NOBODY},
    [CMD_GIVE_UP] = {"give-up", AUDIENCE_RANKS,
        .request = {ARG(give_up, call, FIELD_NUMBER)}},
    [CMD_COUNT] = {"unknown", .audience = AUDIENCE_NOBODY},
};
/* clang-format on */

const struct command_spec *command_spec(enum command command)
{
    if (command > CMD_COUNT)
        command = CMD_COUNT;
    return &commands[command];
}
