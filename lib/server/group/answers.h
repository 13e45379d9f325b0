/* The answers to queries and Gets about groups. */
#ifndef SERVER_GROUP_ANSWERS_H
#define SERVER_GROUP_ANSWERS_H

#include "server/query/answer.h"

/* Adds what a Get of a group's wildcard finds. False if no group has that name. */
bool group_fact(const struct question *question);

answer_fn group_count;
answer_fn group_names;
answer_fn group_membership;
answer_fn groups_of_proc;

#endif
