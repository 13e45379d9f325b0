/* The steps from infos to a segment, and the error and the memory that they share. */
#include "store/builder/builder.h"

#include "base/diag.h"
#include "store/builder/attributes.h"
#include "store/builder/collect.h"
#include "store/builder/columns.h"
#include "store/builder/complete.h"
#include "store/builder/place.h"
#include "store/builder/write.h"

#include <stdlib.h>

void builder_fail(struct job_builder *builder, pmix_status_t error, const char *subject,
                  const char *reason)
{
    if (builder->error != PMIX_SUCCESS || error == PMIX_SUCCESS)
        return;
    builder->error = error;
    if (reason && error != PMIX_ERR_NOMEM)
        diag("cannot register %s: %.*s %s", builder->source->nspace, PMIX_MAX_KEYLEN, subject,
             reason);
}

bool builder_append(struct job_builder *builder, struct buf *buf, const void *item, size_t size)
{
    if (builder->error == PMIX_SUCCESS && !buf_append(buf, item, size))
        builder->error = PMIX_ERR_NOMEM;
    return builder->error == PMIX_SUCCESS;
}

void *builder_alloc(struct job_builder *builder, size_t count, size_t size)
{
    if (count == 0)
        count = 1; /* so that NULL always means a failure */

    void *memory = calloc(count, size);
    if (!memory)
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
    return memory;
}

uint32_t builder_id_in(struct infos infos, const char *key, uint32_t otherwise)
{
    int64_t number = infos_integer(infos, key, -1);

    if (number < 0 || number >= JOB_NONE)
        return otherwise;
    return (uint32_t)number;
}

static void builder_free(struct job_builder *builder)
{
    attributes_free(builder);
    columns_free(builder);
    if (builder->kept)
        items_free(PMIX_VALUE, builder->kept,
                   job_count(builder->source->previous, TABLE_ATTRIBUTES));
    buf_free(&builder->values.buf);
    buf_free(&builder->hostnames);
    buf_free(&builder->reports);
    buf_free(&builder->nodes);
    buf_free(&builder->names);
    buf_free(&builder->node_of);
    buf_free(&builder->app_runs);
}

pmix_status_t job_build(const struct job_source *source, struct buf *out)
{
    struct job_builder builder = {
        .source = source,
        .header.session = JOB_NONE,
        .here = JOB_NONE,
        .was_here = JOB_NONE,
    };

    if (source->foreign && !job_segment_sound(source->previous))
        return PMIX_ERR_UNPACK_FAILURE;
    builder_collect(&builder);
    if (builder.error == PMIX_SUCCESS)
        builder_place(&builder);
    if (builder.error == PMIX_SUCCESS)
        builder_complete(&builder);
    if (builder.error == PMIX_SUCCESS)
        builder_write(&builder, out);
    builder_free(&builder);
    return builder.error;
}
