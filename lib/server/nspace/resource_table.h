/* What the server tells every later job beside the job's own data. All under server.shared_lock. */
#ifndef SERVER_NSPACE_RESOURCE_TABLE_H
#define SERVER_NSPACE_RESOURCE_TABLE_H

#include "types/types.h"

struct infos resource_table_infos(void);
/* A copy takes the place of the info with that key, or of that device. A node's attributes add to
 * those that it has. */
pmix_status_t resource_table_add(const pmix_info_t *given);
/* Removes a key, a device, a node, or the attributes that are listed in a node's array. An empty
 * array stands for every node, or every device. Returns how many infos went. */
size_t resource_table_remove(const pmix_info_t *given);
void resource_table_free(void);

#endif
