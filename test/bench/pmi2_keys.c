/* A libpmi2 rank that puts a 256-character value, fences, and gets and checks every rank's. */
#include "measure.h"

#include <slurm/pmi2.h>
#include <stdio.h>
#include <string.h>

struct pair {
    char key[PMI2_MAX_KEYLEN];
    char value[VALUE_SIZE + 1];
};

static struct pair pair_of(int rank)
{
    struct pair pair = {0};

    snprintf(pair.key, sizeof pair.key, "bench-%d", rank);
    value_fill(pair.value, rank);
    for (size_t i = 0; i < VALUE_SIZE; i++)
        pair.value[i] = (char)('a' + (pair.value[i] & 15));
    return pair;
}

static void check(int result, const char *call)
{
    if (result != PMI2_SUCCESS)
        fail("%s: error %d", call, result);
}

int main(void)
{
    int spawned, size, rank, appnum, length;
    char job[256], value[PMI2_MAX_VALLEN];
    struct pair pair;
    double start, end;

    check(PMI2_Init(&spawned, &size, &rank, &appnum), "PMI2_Init");
    check(PMI2_Job_GetId(job, sizeof job), "PMI2_Job_GetId");
    check(PMI2_KVS_Fence(), "PMI2_KVS_Fence"); /* all have started */
    start = now();
    pair = pair_of(rank);
    check(PMI2_KVS_Put(pair.key, pair.value), "PMI2_KVS_Put");
    check(PMI2_KVS_Fence(), "PMI2_KVS_Fence");
    for (int owner = 0; owner < size; owner++) {
        pair = pair_of(owner);
        check(PMI2_KVS_Get(job, owner, pair.key, value, sizeof value, &length), "PMI2_KVS_Get");
        if (strcmp(value, pair.value) != 0)
            fail("the value of rank %d is wrong", owner);
    }
    end = now();
    check(PMI2_KVS_Fence(), "PMI2_KVS_Fence"); /* nobody's exit competes with another's gets */
    report("start", start);
    report("end", end);
    report("rank", rank);
    report("size", size);
    check(PMI2_Finalize(), "PMI2_Finalize");
    return 0;
}
