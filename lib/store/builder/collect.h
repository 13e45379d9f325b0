/* The first step of a build: from the host's infos to attributes and columns. */
#ifndef STORE_BUILDER_COLLECT_H
#define STORE_BUILDER_COLLECT_H

#include "store/builder/builder.h"

void builder_collect(struct job_builder *builder);

#endif
