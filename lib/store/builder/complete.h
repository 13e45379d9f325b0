/* The third step of a build: applications, and defaults for what the host left out. */
#ifndef STORE_BUILDER_COMPLETE_H
#define STORE_BUILDER_COMPLETE_H

#include "store/builder/builder.h"

void builder_complete(struct job_builder *builder);

#endif
