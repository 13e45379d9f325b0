/* The prefix of a rank's lines and the names of its files, as its style gives them. */
#ifndef PMIXRUN_IO_PATTERN_H
#define PMIXRUN_IO_PATTERN_H

#include "io/style.h"
#include "util.h"

/* Where output comes from. It is a copy, since a stream may outlive its job. */
struct output_source {
    pmix_proc_t proc;
    uint32_t job_number;
    uint32_t job_size;
    pmix_iof_channel_t channel;
};

/* The caller frees what these return. The prefix is for lines that come now, and may be empty. */
char *pattern_prefix(const struct output_style *style, const struct output_source *source);
/* NULL if the source has no file. */
char *pattern_file(const struct output_style *style, const struct output_source *source);

#endif
