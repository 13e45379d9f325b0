/* Who has come to each collective, and who is missing. */
#ifndef SERVER_QUERY_ATTENDANCE_H
#define SERVER_QUERY_ATTENDANCE_H

#include "server/query/answer.h"

/* Adds a UVPMIX_WAIT_ARRAY for each collective in which a rank that is asked about waits. */
void attendance_list(struct info_array *list, const struct question *question);

#endif
