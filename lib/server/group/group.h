/* Groups, as the rest of the server sees them. */
#ifndef SERVER_GROUP_GROUP_H
#define SERVER_GROUP_GROUP_H

#include "server/group/answers.h"
#include "server/group/message.h"
#include "server/group/names.h"

#endif
