/* Put, Store_internal and Commit. Reserved keys are accepted, since Open MPI puts some. */
#include "base/limits.h"
#include "base/section.h"
#include "client/core/call.h"
#include "client/data/cache.h"
#include "runtime/membership.h"
#include "store/qualified.h"

#include <pthread.h>
#include <string.h>

/* A commit goes in parts of about this size, so that each stays within a request's limit. */
enum {
    PART_BYTES = 4 << 20
};

/* Held for the whole of a commit, which keeps commits in order. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kv_table uncommitted;

static void clear(void)
{
    section_lock(&lock);
    kv_table_free(&uncommitted);
    section_unlock(&lock);
}

static pmix_status_t stage(const struct kv_entry *entry)
{
    static struct cleanup cleanup = {.after_thread = clear};

    self_add_cleanup(&cleanup);
    section_lock(&lock);
    pmix_status_t status = kv_table_set(&uncommitted, entry);
    if (status == PMIX_SUCCESS)
        status = cache_store(&self.proc, entry);
    section_unlock(&lock);
    return status;
}

static pmix_status_t store(const pmix_proc_t *proc, const struct kv_entry *entry)
{
    /* It must fit in a request behind a part that is nearly full. */
    if (entry->size > LIMIT_REQUEST_BYTES - 2 * (size_t)PART_BYTES)
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (entry->scope == PMIX_INTERNAL)
        return cache_store(proc, entry);

    struct link *link = self_rank_link();
    pmix_status_t status = link_check_entry(link, entry);
    link_unref(link);
    if (status != PMIX_SUCCESS)
        return status;
    return stage(entry);
}

static pmix_status_t put(const pmix_proc_t *proc, pmix_scope_t scope, const char *key,
                         const pmix_value_t *value)
{
    struct writer encoded = {0};
    pmix_key_t qualified;

    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!key || !*key || strnlen(key, PMIX_MAX_KEYLEN + 1) > PMIX_MAX_KEYLEN)
        return PMIX_ERR_BAD_PARAM;
    if (!value || scope < PMIX_LOCAL || scope > PMIX_INTERNAL)
        return PMIX_ERR_BAD_PARAM;
    if (strcmp(key, PMIX_QUALIFIED_VALUE) == 0) {
        put_qualified(&encoded, qualified, value);
        key = qualified;
    } else {
        put_value(&encoded, value);
    }

    struct kv_entry entry = {scope, key, encoded.buf.bytes, encoded.buf.size};
    pmix_status_t status = encoded.error;
    if (status == PMIX_SUCCESS)
        status = store(proc, &entry);
    buf_free(&encoded.buf);
    return status;
}

pmix_status_t PMIx_Put(pmix_scope_t scope, const char key[], pmix_value_t *val)
{
    return put(&self.proc, scope, key, val);
}

pmix_status_t PMIx_Store_internal(const pmix_proc_t *proc, const char key[], pmix_value_t *val)
{
    pmix_proc_t member;

    if (!proc)
        proc = &self.proc;
    else if (self_ready() && group_find_member(proc, &member))
        proc = &member;
    return put(proc, PMIX_INTERNAL, key, val);
}

/* Sends the next entries. An empty commit goes too, to tell waiting peers that no key is coming. */
static pmix_status_t commit_part(struct link *link, size_t *cursor, size_t *left)
{
    struct link_request request = {.command = CMD_COMMIT};
    struct commit_args *args = &request.args.commit;
    struct link_reply reply;
    size_t bytes = 0;

    while (*left > 0 && bytes < PART_BYTES) {
        const struct kv_entry *entry = kv_table_next(&uncommitted, cursor);

        if (!buf_append(&request.owned, entry, sizeof *entry))
            link_request_fail(&request, PMIX_ERR_NOMEM);
        bytes += entry->size + strlen(entry->key) + sizeof *entry;
        (*left)--;
    }
    args->last = *left == 0;
    args->entries.items = (const void *)request.owned.bytes;
    args->entries.count = request.owned.size / sizeof(struct kv_entry);

    pmix_status_t status = link_wait(link, &request, &reply);
    link_reply_free(&reply);
    return status;
}

static pmix_status_t commit_locked(struct link *link)
{
    size_t cursor = 0;
    size_t left = kv_table_count(&uncommitted);
    pmix_status_t status;

    do {
        status = commit_part(link, &cursor, &left);
    } while (status == PMIX_SUCCESS && left > 0);
    if (status == PMIX_SUCCESS)
        kv_table_free(&uncommitted);
    return status;
}

pmix_status_t PMIx_Commit(void)
{
    if (!self_ready())
        return PMIX_ERR_INIT;

    /* A rank's peers look for its values at the server that started it, wherever its other calls
     * go. Any other process has no peers to tell. */
    struct link *link = self_rank_link();
    if (!link)
        return PMIX_SUCCESS;

    struct section section = section_begin_blocking();
    pthread_mutex_lock(&lock);
    pmix_status_t status = commit_locked(link);
    pthread_mutex_unlock(&lock);
    link_unref(link);
    section_end(section);
    return status;
}
