/* From a message's text to a request, as its dialect's table of commands lays down. */
#ifndef PMI_REQUEST_H
#define PMI_REQUEST_H

#include "pmi/dialect.h"

/* The problem of an engine whose budget is spent. */
#define PMI_NO_ROOM "the server has no room for its requests"

/* The request is the caller's, and has a `problem` for a fault that a reply can tell of. For any
 * other fault this gives NULL, and the engine has the problem. */
struct pmi_request *pmi_request_parse(struct pmi_engine *engine, const struct pmi_dialect *dialect,
                                      const char *text, size_t size);

#endif
