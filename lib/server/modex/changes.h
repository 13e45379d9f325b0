/* What a rank has committed since it was last published. A rank with much data is published as an
 * amendment, so that a round costs what has changed. It is published whole again once the changes
 * and what they have displaced are half its data, which bounds the stack's dead bytes. */
#ifndef SERVER_MODEX_CHANGES_H
#define SERVER_MODEX_CHANGES_H

#include "server/core/job.h"

/* Sets the entry in the client's table, and notes the change. */
pmix_status_t changes_commit(struct local_client *client, const struct kv_entry *entry);
/* Appends the amendment if client->amends, or else the whole record, and starts afresh. If the
 * job's stack then fails to take that, changes_forget must follow. */
void changes_write(struct local_client *client, struct writer *out);
/* The client is next published whole. */
void changes_forget(struct local_client *client);

#endif
