/* A job's data while its segment is built. job_build takes it through these steps:
 *
 *   builder_collect   one walk over the host's infos, into attributes and columns
 *   builder_place     which nodes there are, and which rank is on which
 *   builder_complete  applications, and defaults for what the host left out
 *   builder_write     the segment's bytes
 *
 * A builder borrows the host's values. It remembers its first error, so steps need not check. */
#ifndef STORE_BUILDER_BUILDER_H
#define STORE_BUILDER_BUILDER_H

#include "base/list.h"
#include "base/map.h"
#include "store/job_keys.h"

/* Of two attributes with one name, that of the later origin wins. */
enum attribute_origin {
    FROM_US,
    FROM_SHARED,
    FROM_PREVIOUS,
    FROM_HOST
};

/* A PMIX_NODE_INFO_ARRAY, which waits until the maps have been read. */
struct node_report {
    struct infos infos;
    enum attribute_origin origin;
    bool of_app;
};

struct job_builder {
    const struct job_source *source;
    pmix_status_t error;
    struct job_header header;

    struct list attributes, columns;
    struct map attribute_index, column_index;
    struct writer values;
    struct buf hostnames; /* of const char * */
    struct buf reports;   /* of struct node_report */
    uint32_t highest;     /* 1 + the highest rank that was mentioned */
    uint32_t described;   /* how many arrays of ranks there were */
    pmix_value_t *kept;   /* the previous segment's values, by the index of their attributes */

    struct buf nodes;    /* of struct builder_node */
    struct buf names;    /* the text of the node map */
    uint32_t listed;     /* how many of the first nodes came from a map */
    uint32_t here;       /* this node, or JOB_NONE */
    uint32_t was_here;   /* the same, by the previous registration */
    struct buf node_of;  /* of uint32_t: 1 + each rank's node, or 0 */
    struct buf app_runs; /* of struct job_app_run */
};

#define BUF_COUNT(buf, type) ((uint32_t)((buf).size / sizeof(type)))

/* Keeps the error, and says why unless `reason` is NULL or an error came before. */
void builder_fail(struct job_builder *builder, pmix_status_t error, const char *subject,
                  const char *reason);
/* Returns whether the builder is still sound. */
bool builder_append(struct job_builder *builder, struct buf *buf, const void *item, size_t size);
/* As calloc, but a failure is kept. */
void *builder_alloc(struct job_builder *builder, size_t count, size_t size);
/* An id of a node, an application or a session; `otherwise` if the key holds none. */
uint32_t builder_id_in(struct infos infos, const char *key, uint32_t otherwise);

#endif
