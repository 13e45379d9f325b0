/* A PMI-1 server's replies, and bytes as text that PMI can carry. Nothing here does I/O. */
#ifndef LINK_PMI_LINE_H
#define LINK_PMI_LINE_H

#include "base/buf.h"

#include <pmix_common.h>

enum {
    /* Servers claim values of 1,024 characters, but Slurm's breaks its stream past 980. */
    PMI_TEXT_CHARACTERS = 900,
    PMI_TEXT_BYTES = PMI_TEXT_CHARACTERS / 2,
    PMI_LINE_BYTES = 4096,
};

/* Words of the form name=value, each with a NUL after it. */
struct pmi_line {
    char words[PMI_LINE_BYTES];
    size_t size;
};

/* Moves the first line out of the input. PMIX_ERR_WOULD_BLOCK if it has not all come, and
 * PMIX_ERR_UNPACK_FAILURE if it is too long to be one. */
pmix_status_t pmi_line_take(struct buf *input, struct pmi_line *line);
/* "" if it has no such field. */
const char *pmi_line_field(const struct pmi_line *line, const char *name);
bool pmi_line_is(const struct pmi_line *line, const char *command);
bool pmi_line_succeeded(const struct pmi_line *line);
/* Whether it failed because the launcher lacks the command. */
bool pmi_line_is_unimplemented(const struct pmi_line *line);

/* Both append, and fail if memory is short; the second also for text that the first cannot write.
 */
bool pmi_text_encode(struct buf *text, const void *bytes, size_t size);
bool pmi_text_decode(struct buf *bytes, const char *text);

#endif
