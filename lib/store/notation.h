/* The text of node maps ("n1,n2") and process maps ("0-3;4,6"). */
#ifndef STORE_NOTATION_H
#define STORE_NOTATION_H

#include "base/buf.h"

#include <pmix_common.h>

/* What PMIx_generate_regex and PMIx_generate_ppn put before a list. */
#define NOTATION_RAW "raw:"

/* A cursor in borrowed text, which remembers its first error. */
struct notation {
    const char *at, *end;
    pmix_status_t error; /* PMIX_ERR_OUT_OF_RESOURCE past a limit */
    const char *cause;   /* of PMIX_ERR_BAD_PARAM, as in "has an empty name" */
    bool folded;         /* names may be like n[2:8-10], as in OpenPMIx's "pmix[...]" */
};

/* The list inside a string or a PMIX_REGEX, without the prefix that names its method. */
struct notation notation_of(const pmix_value_t *value);

/* The next range of the node's ranks. False at a ';', at the end, and after an error. */
bool next_ranks(struct notation *in, uint32_t *first, uint32_t *last);
/* Steps over a ';'. False if there is none. */
bool next_node(struct notation *in);
/* Appends each name of a node map, without a final dot and with a NUL after it. */
void read_names(struct notation *in, struct buf *names);

/* Appends "first" or "first-last", and keeps a NUL after it that the size does not count. */
bool write_ranks(struct buf *out, uint32_t first, uint32_t last);

#endif
