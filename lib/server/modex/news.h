/* What a node sends in a collecting fence: the records that the set's other nodes lack. */
#ifndef SERVER_MODEX_NEWS_H
#define SERVER_MODEX_NEWS_H

#include "server/modex/basis.h"

/* Sets the sections, and returns the format that their blob needs. Fills `versions` for
 * basis_advance. A failure goes to the writer. */
enum blob_format news_put(struct writer *sections, const struct procset *set, struct basis basis,
                          struct buf *versions);

/* A node of the set reads only format 1, so its jobs keep to that from now on. */
void news_keep_to_format_1(const struct procset *set);

#endif
