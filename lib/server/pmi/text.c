#include "server/pmi/text.h"

#include "base/limits.h"

#include <pmix.h>

struct kv_entry pmi_text_entry(const char *key, const char *text, struct writer *value)
{
    put_value(value, &(pmix_value_t){PMIX_STRING, .data.string = (char *)text});
    return (struct kv_entry){PMIX_GLOBAL, key, value->buf.bytes, value->buf.size};
}

pmix_status_t pmi_table_set(struct kv_table *table, const char *key, const char *text)
{
    struct writer value = {0};
    struct kv_entry entry = pmi_text_entry(key, text, &value);
    pmix_status_t status = value.error;

    if (status == PMIX_SUCCESS)
        status = kv_table_set(table, &entry);
    buf_free(&value.buf);
    return status;
}

pmix_status_t pmi_entry_text(const struct kv_entry *entry, pmix_value_t *value)
{
    struct reader in = reader_of(entry->value, entry->size);

    /* It may be anything that a PMIx rank has put, so it is decoded on a budget. */
    in.budget = &(struct budget){.limit = LIMIT_PMI_MESSAGE_BYTES};
    get_value(&in, value);
    if (value->type != PMIX_STRING || !value->data.string)
        reader_fail(&in, PMIX_ERR_TYPE_MISMATCH);
    return in.error;
}

void pmi_finish_with_entry(struct pmi_call *call, const struct kv_entry *entry)
{
    pmix_value_t value = {0};

    if (!entry || entry->size == 0) { /* an empty one is a key that was deleted */
        pmi_finish(call, (struct pmi_reply){.value = NULL});
        return;
    }

    pmix_status_t status = pmi_entry_text(entry, &value);
    if (status == PMIX_SUCCESS)
        pmi_finish(call, (struct pmi_reply){.value = value.data.string});
    else
        pmi_finish_status(call, status);
    PMIx_Value_destruct(&value);
}
