/* What the tests of spawn, connect, groups and queries share: results and events as text. */
#ifndef SUPPORT_DYNAMICS_H
#define SUPPORT_DYNAMICS_H

#include "support/cluster.h"
#include "support/outcome.h"

#include <pthread.h>
#include <string.h>

/* When a test's victim dies, as `cluster.parameter`. */
enum moment {
    BEFORE,
    DURING,
    AFTER
};

/* A timeout that must run out, but only after other processes have done their part. */
enum {
    AMPLE_SECONDS = SANITIZED ? 8 : 3
};

/* Like "job0:1 job1:*". */
static inline const char *procs_text(const pmix_value_t *value)
{
    const char *text = "";

    CHECK(value && value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_PROC);
    for (size_t i = 0; i < value->data.darray->size; i++) {
        const pmix_proc_t *proc = (const pmix_proc_t *)value->data.darray->array + i;

        text = textf("%s%s%s:%s", text, i ? " " : "", proc->nspace,
                     proc->rank == PMIX_RANK_WILDCARD ? "*" : textf("%u", proc->rank));
    }
    return text;
}

/* Arrays become words with spaces between them. */
static inline const char *value_text(const pmix_value_t *value)
{
    const char *text = "";

    CHECK(value);
    if (value->type == PMIX_STRING)
        return textf("%s", value->data.string);
    if (value->type == PMIX_SIZE || value->type == PMIX_UINT32)
        return textf("%zu", value->type == PMIX_SIZE ? value->data.size : value->data.uint32);
    CHECK_EQ(value->type, PMIX_DATA_ARRAY);
    if (value->data.darray->type == PMIX_PROC)
        return procs_text(value);
    for (size_t i = 0; i < value->data.darray->size; i++)
        text = textf("%s%s%s", text, i ? " " : "", ((char **)value->data.darray->array)[i]);
    return text;
}

/* The value as text, or the name of the failure. */
static inline const char *get_text(const pmix_proc_t *proc, const char *key,
                                   const pmix_info_t *info, size_t count)
{
    pmix_value_t *value;
    pmix_status_t status = PMIx_Get(proc, key, info, count, &value);

    if (status != PMIX_SUCCESS)
        return PMIx_Error_string(status);

    const char *text = value_text(value);
    PMIx_Value_free(value, 1);
    return text;
}

/* The same, without asking the server. */
static inline const char *at_hand(const pmix_proc_t *proc, const char *key)
{
    return get_text(proc, key, INFOS(FLAG(PMIX_OPTIONAL)));
}

static inline const char *query_text(const char *key, pmix_info_t *qualifiers, size_t count)
{
    pmix_query_t query = {(char *[]){(char *)key, NULL}, qualifiers, count};
    pmix_info_t *results;
    size_t found;
    pmix_status_t status = PMIx_Query_info(&query, 1, &results, &found);

    if (status != PMIX_SUCCESS) {
        CHECK(!results && !found);
        return PMIx_Error_string(status);
    }
    CHECK_STR(results[0].key, key);

    const char *text = value_text(&results[0].value);
    PMIx_Info_free(results, found);
    return text;
}

/* Every event that `listen_for` has asked for, one a line: its name, its group or set, and the
 * process that it is about. */
static struct {
    pthread_mutex_t lock;
    const char *lines;
    /* Runs in the handler, and gives its status. It may add one result. */
    pmix_status_t (*react)(pmix_status_t code, const pmix_proc_t *source, pmix_info_t *result);
} journal = {PTHREAD_MUTEX_INITIALIZER, "", NULL};

static inline void write_journal(size_t id, pmix_status_t code, const pmix_proc_t *source,
                                 pmix_info_t info[], size_t count, pmix_info_t earlier[],
                                 size_t earlier_count, pmix_event_notification_cbfunc_fn_t done,
                                 void *context)
{
    const pmix_value_t *name = find_info(info, count, PMIX_GROUP_ID);
    const pmix_value_t *about = find_info(info, count, PMIX_EVENT_AFFECTED_PROC);
    const pmix_value_t *members = find_info(info, count, PMIX_GROUP_MEMBERSHIP);
    pmix_info_t result = {0};

    (void)id, (void)earlier, (void)earlier_count;
    if (!name) {
        name = find_info(info, count, PMIX_PSET_NAME);
        members = find_info(info, count, PMIX_PSET_MEMBERS);
    }
    pthread_mutex_lock(&journal.lock);
    journal.lines =
        textf("%s%s%s%s%s\n", journal.lines, PMIx_Error_string(code),
              name ? textf(" %s", name->data.string) : "",
              about ? textf(" %s:%u", about->data.proc->nspace, about->data.proc->rank) : "",
              members ? textf(" [%s]", procs_text(members)) : "");
    pthread_mutex_unlock(&journal.lock);

    pmix_status_t status =
        journal.react ? journal.react(code, source, &result) : PMIX_EVENT_ACTION_COMPLETE;
    done(status, &result, result.key[0] != '\0', NULL, NULL, context);
}

/* With no codes, it is a default handler. */
static inline void listen_for(const pmix_status_t *codes, size_t count)
{
    CHECK(PMIx_Register_event_handler((pmix_status_t *)codes, count, NULL, 0, write_journal, NULL,
                                      NULL) >= 0);
}

#define LISTEN_FOR(...)                                                                            \
    listen_for((pmix_status_t[]){__VA_ARGS__},                                                     \
               sizeof((pmix_status_t[]){__VA_ARGS__}) / sizeof(pmix_status_t))

static inline const char *journal_text(void)
{
    pthread_mutex_lock(&journal.lock);
    const char *lines = journal.lines;
    pthread_mutex_unlock(&journal.lock);
    return lines;
}

/* How often that line has been written. */
static inline int heard(const char *line)
{
    return occurrences(journal_text(), textf("%s\n", line));
}

/* The membership becomes the outcome's text. */
static inline void outcome_group(pmix_status_t status, pmix_info_t *results, size_t count,
                                 void *outcome, pmix_release_cbfunc_t release, void *release_data)
{
    const pmix_value_t *members = find_info(results, count, PMIX_GROUP_MEMBERSHIP);

    ((struct outcome *)outcome)->text = members ? procs_text(members) : "";
    release(release_data);
    outcome_op(status, outcome);
}

/* Dies once the server has all that this rank has sent. */
static inline _Noreturn void die_now(void)
{
    query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0);
    mark("dying");
    die();
}

/* Returns when the victim has ended and, if that was on this node, the server knows. */
static inline void await_death(const pmix_proc_t *victim, int node)
{
    pid_t pid = await_mark("dying");

    EVENTUALLY(!process_lives(pid));
    if (node == this_node)
        CHECK_STR(get_text(victim, "never put", INFOS(INT_INFO(PMIX_TIMEOUT, 0))),
                  "PMIX_ERR_NOT_FOUND");
}

#endif
