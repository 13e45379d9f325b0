/* The server's side of wire/generation_page.h. The page exists only while a peer has it. */
#ifndef SERVER_CORE_GENERATIONS_H
#define SERVER_CORE_GENERATIONS_H

#include "store/segment.h"

/* Lends the page until generations_leave. NULL if the system cannot make one. */
struct segment *generations_join(void);
void generations_leave(void);
/* Call it before anybody can hear that the job has changed. */
void generations_advance(const char *nspace);

#endif
