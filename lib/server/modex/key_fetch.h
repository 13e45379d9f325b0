/* The direct modexes by which pending gets ask the host for the keys of a remote rank. */
#ifndef SERVER_MODEX_KEY_FETCH_H
#define SERVER_MODEX_KEY_FETCH_H

#include "server/modex/awaited.h"

/* Whether the host has the key's direct modex. */
static inline bool key_fetch_is_out(const struct awaited_key *key)
{
    return key->lead != NULL;
}

/* Gives the key a turn, unless it has one or its direct modex is out. */
void key_fetch_queue(struct awaited_key *key);
/* A task's last call: asks the host for the key whose turn it is, if it is time for that. */
void key_fetch_next(struct awaited_rank *rank);

#endif
