/* A rank for every release of OpenPMIx, and for our library. It puts the samples, fences, and gets
 * them from the next rank. Then it says what it runs on. */
#include "samples.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pmix_proc_t me;

static void check(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "rank %u: %s: %s\n", me.rank, what, PMIx_Error_string(status));
        exit(1);
    }
}

static pmix_value_t *get(pmix_rank_t rank, const char *key)
{
    pmix_proc_t proc = me;
    pmix_value_t *value = NULL;

    proc.rank = rank;
    check(PMIx_Get(&proc, key, NULL, 0, &value), key);
    return value;
}

/* The argument is the oldest major release in the job. */
int main(int argc, char **argv)
{
    static char text[LONG_SAMPLE + 1];
    pmix_info_t collect = {PMIX_COLLECT_DATA, 0, {PMIX_BOOL, .data.flag = true}};
    int oldest = argc > 1 ? atoi(argv[1]) : 3;

    check(PMIx_Init(&me, NULL, 0), "PMIx_Init");
    for (size_t i = 0; i < COUNT(samples); i++) {
        if (samples[i].since <= oldest)
            check(PMIx_Put(PMIX_LOCAL, samples[i].key, &samples[i].value), samples[i].key);
    }
    memset(text, 'x', LONG_SAMPLE);
    check(PMIx_Put(PMIX_LOCAL, "long", &(pmix_value_t){PMIX_STRING, .data.string = text}), "long");
    check(PMIx_Put(PMIX_GLOBAL, "me", &(pmix_value_t){PMIX_UINT32, .data.uint32 = me.rank}), "me");
    check(PMIx_Commit(), "PMIx_Commit");
    check(PMIx_Fence(NULL, 0, &collect, 1), "PMIx_Fence");

    uint32_t size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32;
    pmix_rank_t next = (me.rank + 1) % size;
    uint32_t heard = get(next, "me")->data.uint32;
    for (size_t i = 0; i < COUNT(samples); i++) {
        if (samples[i].since <= oldest && get(next, samples[i].key)->type != samples[i].value.type)
            check(PMIX_ERR_TYPE_MISMATCH, samples[i].key);
    }
    check(PMIx_Fence(NULL, 0, NULL, 0), "PMIx_Fence");
    printf("rank %u of %u heard %u on %s\n", me.rank, size, heard, PMIx_Get_version());
    check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
    return 0;
}
