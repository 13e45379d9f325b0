/* Groups: the even ranks make one and the odd ranks another, and each uses its group's own ranks.
 *
 *     cc group.c -o group $(pkg-config --cflags --libs pmix)
 *     pmixrun -n 5 ./group
 */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "group: %s: %s\n", call, PMIx_Error_string(status));
        exit(EXIT_FAILURE);
    }
}

static uint32_t size_of(const char *name)
{
    pmix_proc_t all;
    pmix_value_t *value;

    PMIX_LOAD_PROCID(&all, name, PMIX_RANK_WILDCARD);
    check(PMIx_Get(&all, PMIX_JOB_SIZE, NULL, 0, &value), "PMIx_Get");
    uint32_t size = value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    return size;
}

int main(void)
{
    pmix_proc_t me, all, last;
    pmix_value_t *value;
    size_t count = 0;

    check(PMIx_Init(&me, NULL, 0), "PMIx_Init");
    const char *name = me.rank % 2 ? "odd" : "even";
    uint32_t size = size_of(me.nspace);

    /* A member's rank in the group is its place in this list. */
    pmix_proc_t *members = PMIx_Proc_create(size);
    check(members ? PMIX_SUCCESS : PMIX_ERR_NOMEM, "PMIx_Proc_create");
    for (pmix_rank_t rank = me.rank % 2; rank < size; rank += 2)
        PMIx_Load_procid(&members[count++], me.nspace, rank);
    check(PMIx_Group_construct(name, members, count, NULL, 0, NULL, NULL), "PMIx_Group_construct");
    PMIx_Proc_free(members, size);

    /* The group's name can now stand for a namespace, as in this Fence and Get. */
    PMIX_LOAD_PROCID(&all, name, PMIX_RANK_WILDCARD);
    check(PMIx_Fence(&all, 1, NULL, 0), "PMIx_Fence");
    PMIX_LOAD_PROCID(&last, name, size_of(name) - 1);
    check(PMIx_Get(&last, PMIX_RANK, NULL, 0, &value), "PMIx_Get");
    if (me.rank < 2)
        printf("%s has %u members, and its last is rank %u\n", name, size_of(name),
               value->data.rank);
    PMIX_VALUE_RELEASE(value);

    check(PMIx_Group_destruct(name, NULL, 0), "PMIx_Group_destruct");
    check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
    return EXIT_SUCCESS;
}
