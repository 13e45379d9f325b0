/* What a node sends in a collecting fence: the records that the set's other nodes lack. */
#ifndef SERVER_MODEX_NEWS_H
#define SERVER_MODEX_NEWS_H

#include "server/modex/basis.h"

/* Returns a blob's sections, and fills `versions` for basis_advance. */
struct writer news_write(const struct procset *set, struct basis basis, struct buf *versions);

#endif
