#include "server/core/server.h"

#include "runtime/self.h"

struct server server = {.folder = -1, .shared_lock = PTHREAD_MUTEX_INITIALIZER};

bool server_ready(void)
{
    return self.is_server;
}
