/* The host's `group` upcall, as the routes of an exchange. It carries contributions. */
#ifndef SERVER_GROUP_UPCALL_H
#define SERVER_GROUP_UPCALL_H

#include "server/collective/exchange.h"

extern const struct exchange_route exchange_by_construct;
extern const struct exchange_route exchange_by_destruct;

bool group_host_can(void);

#endif
