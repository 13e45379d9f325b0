/* The second step of a build: which nodes there are, and which rank is on which. */
#ifndef STORE_BUILDER_PLACE_H
#define STORE_BUILDER_PLACE_H

#include "store/builder/builder.h"

void builder_place(struct job_builder *builder);

#endif
