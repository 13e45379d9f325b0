/* Their servers merge a commit with the earlier ones, so only what is new goes out. */
#include "link/openpmix/commit.h"

#include "base/diag.h"
#include "openpmix/values.h"

#include <pmix.h>

enum {
    /* Of a body, for the command and for the entry that marks a first commit. */
    SPARE_BYTES = 256
};

pmix_status_t commit_check_entry(struct link *generic, const struct kv_entry *entry)
{
    const struct openpmix_link *link = CONTAINER_OF(generic, struct openpmix_link, link);
    struct openpmix_writer out = openpmix_writer_of(link->dialect);

    openpmix_put_commit(&out, entry, 1);
    if (out.buf.size + SPARE_BYTES > openpmix_largest_body(link->dialect.release))
        openpmix_writer_fail(&out, PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&out.buf);
    return out.error;
}

static pmix_status_t take_aside(struct pending_call *call, struct openpmix_reader *in)
{
    pmix_status_t status = reply_status(in);

    (void)call;
    if (status != PMIX_SUCCESS && in->error == PMIX_SUCCESS)
        diag("the OpenPMIx server has refused a commit: %s", PMIx_Error_string(status));
    return status;
}

/* What is too much for one frame goes in halves. The call, if any, awaits the last reply. */
static pmix_status_t send_entries(struct openpmix_link *link, struct pending_call *call,
                                  struct entries entries)
{
    union args args = {.commit.entries = entries};
    size_t half = entries.count / 2;
    pmix_status_t status;

    if (call)
        status = pending_ask(call, CMD_COMMIT, &args, pending_read_results);
    else
        status = pending_ask_aside(link, CMD_COMMIT, &args, take_aside);
    if (status != PMIX_ERR_OUT_OF_RESOURCE || half == 0)
        return status;

    status = send_entries(link, NULL, (struct entries){entries.items, half});
    if (status != PMIX_SUCCESS)
        return status;
    return send_entries(link, call, (struct entries){entries.items + half, entries.count - half});
}

static pmix_status_t send_first(struct openpmix_link *link, struct pending_call *call,
                                struct entries entries)
{
    struct writer value = {0};
    struct buf all = {0};
    pmix_status_t status = PMIX_ERR_NOMEM;

    put_value(&value, &(pmix_value_t){PMIX_BOOL, .data.flag = true});

    struct kv_entry mark = {PMIX_GLOBAL, KEY_COMMITTED, value.buf.bytes, value.buf.size};
    if (value.error == PMIX_SUCCESS &&
        buf_append(&all, entries.items, entries.count * sizeof mark) &&
        buf_append(&all, &mark, sizeof mark))
        status = send_entries(link, call, (struct entries){(void *)all.bytes, entries.count + 1});
    buf_free(&all);
    buf_free(&value.buf);
    link->has_committed = status == PMIX_SUCCESS;
    return status;
}

pmix_status_t commit_begin(struct pending_call *call)
{
    struct entries entries = call->args.commit.entries;

    if (!call->link->has_committed)
        return send_first(call->link, call, entries);
    if (entries.count == 0)
        return PMIX_SUCCESS;
    return send_entries(call->link, call, entries);
}

pmix_status_t commit_at_least_once(struct openpmix_link *link)
{
    if (link->has_committed)
        return PMIX_SUCCESS;
    return send_first(link, NULL, (struct entries){0});
}
