/* Admitting a tool. */
#ifndef SERVER_SESSION_TOOL_H
#define SERVER_SESSION_TOOL_H

#include "server/core/request.h"

handler_fn on_tool_hello;

#endif
