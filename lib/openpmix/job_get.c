/* Reads job data from an OpenPMIx server. It comes in the shapes that a host may register, but for
 * a rank's blob, which becomes an array. */
#include "openpmix/job.h"

#include "openpmix/scalars.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

/* Takes the value. */
static void append(struct openpmix_reader *in, struct buf *infos, const char *key,
                   pmix_value_t *value)
{
    pmix_info_t info = {.value = *value};

    PMIx_Load_key(info.key, key);
    /* The buffer doubles as it grows. */
    if (openpmix_charge(in, 2 * sizeof info) && buf_append(infos, &info, sizeof info))
        return;
    openpmix_reader_fail(in, PMIX_ERR_NOMEM);
    PMIx_Value_destruct(value);
}

static pmix_data_array_t as_array(struct buf infos)
{
    return (pmix_data_array_t){PMIX_INFO, infos.size / sizeof(pmix_info_t), infos.bytes};
}

/* A blob holds RANK and KVAL.... */
static void append_rank(struct openpmix_reader *in, struct buf *infos, pmix_byte_object_t blob)
{
    struct openpmix_reader inner = openpmix_reader_of(in->dialect, blob.bytes, blob.size);
    struct buf keys = {0};

    inner.budget = in->budget;

    pmix_value_t value = {PMIX_PROC_RANK, .data.rank = openpmix_get_rank(&inner)};
    for (const char *key = PMIX_RANK; key; key = openpmix_get_kval(&inner, &value))
        append(&inner, &keys, key, &value);
    openpmix_close(in, &inner);

    pmix_data_array_t *array = openpmix_alloc(in, 1, sizeof *array);
    if (!array) {
        items_free(PMIX_INFO, keys.bytes, as_array(keys).size);
        return;
    }
    *array = as_array(keys);
    append(in, infos, PMIX_PROC_INFO_ARRAY, &(pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array});
}

/* A server that was given no session's id makes one up. */
static void drop_unknown_session_id(const pmix_value_t *session)
{
    if (infos_integer(value_infos(session), PMIX_SESSION_ID, 0) != UINT32_MAX)
        return;

    pmix_data_array_t *array = session->data.darray;
    pmix_info_t *infos = array->array;
    for (size_t i = array->size; i-- > 0;) {
        if (PMIx_Check_key(infos[i].key, PMIX_SESSION_ID)) {
            PMIx_Info_destruct(&infos[i]);
            infos[i] = infos[--array->size];
        }
    }
}

pmix_info_t *openpmix_get_job_part(struct openpmix_reader *in, size_t most, size_t *count)
{
    struct buf infos = {0};
    pmix_value_t value;
    const char *key;

    for (; most > 0 && (key = openpmix_get_kval(in, &value)); most--) {
        if (strcmp(key, PMIX_SESSION_INFO_ARRAY) == 0)
            drop_unknown_session_id(&value);

        if (strcmp(key, PMIX_PROC_BLOB) == 0 && value.type == PMIX_BYTE_OBJECT) {
            append_rank(in, &infos, value.data.bo);
            PMIx_Value_destruct(&value);
        } else if (strcmp(key, PMIX_BFROPS_MODULE) == 0) {
            PMIx_Value_destruct(&value); /* the server's note to itself */
        } else {
            append(in, &infos, key, &value);
        }
    }

    *count = as_array(infos).size;
    if (in->error == PMIX_SUCCESS)
        return (pmix_info_t *)infos.bytes;
    items_free(PMIX_INFO, infos.bytes, *count);
    *count = 0;
    return NULL;
}

pmix_info_t *openpmix_get_job(struct openpmix_reader *in, size_t *count)
{
    return openpmix_get_job_part(in, SIZE_MAX, count);
}
