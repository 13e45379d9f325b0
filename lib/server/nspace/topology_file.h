/* One copy of the node's topology in a file that hwloc can map, in place of a tree that each rank
 * builds from the XML. It lies in the server's folder from the first job that gains by it. */
#ifndef SERVER_NSPACE_TOPOLOGY_FILE_H
#define SERVER_NSPACE_TOPOLOGY_FILE_H

#include "server/core/job.h"
#include "types/info_array.h"

/* Adds the keys that lead the job's ranks to the file, or none if they are to read the XML. */
void topology_file_describe(const struct job *job, struct info_array *keys);
void topology_file_remove(void);

#endif
