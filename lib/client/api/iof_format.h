/* The text of pulled output, and the names of its files, as a pull's directives ask for them. */
#ifndef CLIENT_API_IOF_FORMAT_H
#define CLIENT_API_IOF_FORMAT_H

#include "types/types.h"

/* One channel of one process. It has no padding, so that it can be a map's key. */
struct iof_origin {
    pmix_proc_t source;
    uint32_t channel;
};

struct iof_style {
    bool tag;
    bool rank;
    bool timestamp;
    bool xml;
};

/* At most one of the names is set. */
struct iof_files {
    char *directory;
    char *file;
    bool file_is_pattern;
};

const char *iof_channel_name(unsigned channel);
/* `*mid_line` carries over from one piece of a stream to the next. */
void iof_format(struct writer *out, const struct iof_style *style, const struct iof_origin *origin,
                const char *bytes, size_t size, bool *mid_line);
/* Writes the path with its NUL. */
void iof_format_path(struct writer *out, const struct iof_files *files, const pmix_proc_t *source,
                     unsigned channel);

#endif
