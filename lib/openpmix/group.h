/* The two commands of groups, whose layouts differ from release to release. Neither side adapts to
 * the other, so these follow the peer's. They are parts of the calls in messages.h. */
#ifndef OPENPMIX_GROUP_H
#define OPENPMIX_GROUP_H

#include "openpmix/messages.h"

void openpmix_put_construct(struct openpmix_writer *out, const struct group_args *args,
                            const pmix_proc_t *sender);
/* Removes what 6.1 adds to the program's directives, which an arena owns. */
void openpmix_tidy_construct(const struct openpmix_reader *in, struct group_args *args);

/* The reply to a construct, after its status. */
void openpmix_put_group(struct openpmix_writer *out, const struct group_args *args,
                        const struct group_results *results);
void openpmix_get_group(struct openpmix_reader *in, struct arena *arena,
                        const struct group_args *args, struct group_results *results);

void openpmix_put_destruct(struct openpmix_writer *out, const struct group_args *args);
void openpmix_get_destruct(struct openpmix_reader *in, struct arena *arena,
                           struct group_args *args);

#endif
