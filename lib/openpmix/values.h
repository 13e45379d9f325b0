/* What ranks put, between OpenPMIx's KVALs and the entries and records of store/kv.h. A qualified
 * value is one KVAL, PMIX_QUALIFIED_VALUE, there, and an entry under a key of its own here. */
#ifndef OPENPMIX_VALUES_H
#define OPENPMIX_VALUES_H

#include "openpmix/codec.h"
#include "store/kv.h"

/* Both append entries to `record`, charge it to the reader's budget, and keep any error in the
 * reader. */

/* Reads KVAL... to the end. */
void openpmix_get_record(struct openpmix_reader *in, pmix_scope_t scope, struct writer *record);
/* Reads a commit's pairs of SCOPE and BUFFER to the end. A key that has one value in the local and
 * the remote scope gives one global entry. With two values it gives two, the local one last. */
void openpmix_get_commit(struct openpmix_reader *in, struct writer *record);

/* Writes a record as KVAL.... It leaves out what its scope hides, what the peer cannot be sent, and
 * what is malformed: one rank's bad value must not cost another the rest. */
void openpmix_put_record(struct openpmix_writer *out, const char *record, size_t size);
/* The same for one entry. */
void openpmix_put_entry(struct openpmix_writer *out, const struct kv_entry *entry);
/* Writes pairs of SCOPE and BUFFER. A value that the peer cannot be sent is an error. */
void openpmix_put_commit(struct openpmix_writer *out, const struct kv_entry *entries, size_t count);

#endif
