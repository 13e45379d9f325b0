/* The attributes that the host has registered for its upcalls. */
#ifndef SERVER_QUERY_ATTRIBUTES_H
#define SERVER_QUERY_ATTRIBUTES_H

#include "server/query/answer.h"

/* PMIX_QUERY_ATTRIBUTE_SUPPORT: for each call, an array of attributes' names. */
answer_fn inspect_attributes;

#endif
