/* For files that have yet to include the one of these that they need. */
#include "server/modex/commit.h"
#include "server/modex/node_data.h"
