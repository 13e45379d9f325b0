/* What Put and Get need of groups, and of the qualified values that their members share. */
#ifndef CLIENT_API_GROUP_H
#define CLIENT_API_GROUP_H

#include "runtime/membership.h"
#include "store/qualified.h"

#endif
