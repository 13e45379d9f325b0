/* Admitting a tool. The host judges an ordinary one. A read-only tool is admitted by the library
 * alone, and the host never hears of it. The tool explains a refusal to its user. */
#ifndef SERVER_SESSION_TOOL_H
#define SERVER_SESSION_TOOL_H

#include "server/core/request.h"

/* For a hello whose claimed name, which may be empty, is in peer->proc. */
handler_fn tool_admit;

#endif
