/* Which of a rank's keys have changed, and in which commit, as other nodes see them. It is kept
 * from the rank's first collecting fence across nodes, so that later ones cost what has changed. */
#ifndef SERVER_MODEX_JOURNAL_H
#define SERVER_MODEX_JOURNAL_H

#include "server/core/local_client.h"

/* Does nothing if it is being kept already, or if the rank has yet to commit. */
void journal_start(struct local_client *client);
/* Comes before the entry is set in the client's table. */
void journal_note(struct local_client *client, const struct kv_entry *entry);

/* Whether the keys that have changed since that version are known, and are not all of them. */
bool journal_can_amend(const struct local_client *client, uint64_t version);
/* Walks the entries that have changed since then, from a cursor of NULL until NULL. */
const struct kv_entry *journal_next(const struct local_client *client, uint64_t version,
                                    const struct list **cursor);

#endif
