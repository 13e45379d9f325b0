/* The native wire's codec: a command's struct to the fields of a message, and back. */
#ifndef WIRE_NATIVE_H
#define WIRE_NATIVE_H

#include "wire/fields.h"
#include "wire/msg.h"

/* These two write the fields of the message's command. A failure goes to its writer. */
void msg_put_args(struct msg *msg, const union args *args);
/* It attaches the jobs' segments but for the `cached` ones, whose ids rise, and leaves out a job
 * that the receiver has whole. */
void msg_put_results(struct msg *msg, const union results *results, struct segment_ids cached);

/* These two fill the struct with pointers into the arena and the message, and return the reader
 * past the last field. A failure goes to the arena. Pointers in values read as NULL unless this
 * process wrote them. The `cached` ids of a request come sorted. */
struct reader msg_get_args(const struct msg *msg, union args *args, struct arena *arena,
                           bool own_pointers);
/* A reply with no fields gives all zeros. */
struct reader msg_get_results(const struct msg *msg, union results *results, struct arena *arena,
                              bool own_pointers);

void segment_ids_sort(uint64_t *ids, size_t count);

#endif
