/* PMI's values are text. The server stores them as PMIx strings, so that PMIx ranks can read them.
 */
#ifndef SERVER_PMI_TEXT_H
#define SERVER_PMI_TEXT_H

#include "server/pmi/call.h"

/* The entry borrows the key and the writer's bytes. The writer takes any failure. */
struct kv_entry pmi_text_entry(const char *key, const char *text, struct writer *value);
/* Decodes an entry that must hold a string. The caller destructs the value, even after a failure.
 */
pmix_status_t pmi_entry_text(const struct kv_entry *entry, pmix_value_t *value);

pmix_status_t pmi_table_set(struct kv_table *table, const char *key, const char *text);
/* Replies with the entry's text. Takes NULL for a key that was not found. */
void pmi_finish_with_entry(struct pmi_call *call, const struct kv_entry *entry);

#endif
