/* The last step of a build: the segment's bytes. */
#ifndef STORE_BUILDER_WRITE_H
#define STORE_BUILDER_WRITE_H

#include "store/builder/builder.h"

/* Replaces what the buffer holds, unless it fails. */
void builder_write(struct job_builder *builder, struct buf *out);

#endif
