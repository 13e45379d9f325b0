/* A PMIx client: each rank puts a greeting, and reads that of the next rank.
 *
 *     cc client.c -o client $(pkg-config --cflags --libs pmix)
 *     pmixrun -n 4 ./client
 */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "client: %s: %s\n", call, PMIx_Error_string(status));
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    pmix_proc_t me, job, next;
    pmix_value_t mine, *value;
    pmix_info_t collect;
    char greeting[64];

    check(PMIx_Init(&me, NULL, 0), "PMIx_Init");

    /* Facts about the whole job stand under the wildcard rank. */
    PMIX_LOAD_PROCID(&job, me.nspace, PMIX_RANK_WILDCARD);
    check(PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &value), "PMIx_Get");
    uint32_t size = value->data.uint32;
    PMIX_VALUE_RELEASE(value);

    snprintf(greeting, sizeof greeting, "hello from rank %u", me.rank);
    check(PMIx_Value_load(&mine, greeting, PMIX_STRING), "PMIx_Value_load");
    check(PMIx_Put(PMIX_GLOBAL, "greeting", &mine), "PMIx_Put");
    PMIX_VALUE_DESTRUCT(&mine);
    check(PMIx_Commit(), "PMIx_Commit");

    /* After a fence that collects, a Get of any rank's data is a local look-up. */
    check(PMIx_Info_load(&collect, PMIX_COLLECT_DATA, NULL, PMIX_BOOL), "PMIx_Info_load");
    check(PMIx_Fence(&job, 1, &collect, 1), "PMIx_Fence");

    PMIX_LOAD_PROCID(&next, me.nspace, (me.rank + 1) % size);
    check(PMIx_Get(&next, "greeting", NULL, 0, &value), "PMIx_Get");
    printf("rank %u of %u read \"%s\"\n", me.rank, size, value->data.string);
    PMIX_VALUE_RELEASE(value);

    check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
    return EXIT_SUCCESS;
}
