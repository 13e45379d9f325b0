/* A pull is a peer's standing request for the output of some processes. */
#ifndef SERVER_IOF_PULL_H
#define SERVER_IOF_PULL_H

#include "server/iof/cache.h"

/* Pushes the output to each peer that has pulled it. False if there is none. */
bool pulls_offer(const struct iof_output *output, struct infos infos);
/* Whether one of those peers is behind, and still reads. */
bool pulls_are_behind(const struct iof_output *output);

#endif
