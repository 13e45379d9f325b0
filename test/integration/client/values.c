/* Any value survives a trip through the server. Both ends make the same values from their seeds. */
#include "support/cluster.h"
#include "support/random_value.h"

enum {
    SEEDS = 500
};

static const char *key_of(unsigned seed)
{
    return textf("seed.%u", seed);
}

/* Frees the value that arrived. */
static void check_arrival(pmix_value_t *arrived, unsigned seed)
{
    pmix_value_t sent;

    random_value(&sent, seed);
    char *texts[] = {PMIx_Value_string(arrived), PMIx_Value_string(&sent)};
    CHECK_STR(texts[0], texts[1]);
    CHECK_EQ(PMIx_Value_compare(arrived, &sent), PMIX_EQUAL);
    free(texts[0]);
    free(texts[1]);
    PMIx_Value_destruct(&sent);
    PMIx_Value_free(arrived, 1);
}

static void trade_values(void (*meet)(void))
{
    for (unsigned seed = me.rank; seed < SEEDS; seed += job_size()) {
        pmix_value_t value;

        random_value(&value, seed);
        CHECK_OK(PMIx_Put(PMIX_GLOBAL, key_of(seed), &value));
        PMIx_Value_destruct(&value);
    }
    CHECK_OK(PMIx_Commit());
    meet();
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        pmix_value_t *value;

        CHECK_OK(PMIx_Get(peer(seed % job_size()), key_of(seed), NULL, 0, &value));
        check_arrival(value, seed);
    }
    barrier();
}

RANK_SCENARIO(collected)
{
    trade_values(exchange);
}

RANK_SCENARIO(on_demand)
{
    trade_values(barrier);
}

Test(values, survive_a_collecting_fence)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 3, .scenario = collected}});
}

Test(values, survive_being_fetched)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 3, .scenario = on_demand}});
}

/* Here the server decodes each value, and the host copies it. */
RANK_SCENARIO(published)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        pmix_info_t info = PMIX_INFO_STATIC_INIT;
        pmix_pdata_t found = PMIX_LOOKUP_STATIC_INIT;
        pmix_value_t *value = PMIx_Value_create(1);

        PMIx_Load_key(info.key, key_of(seed));
        PMIx_Load_key(found.key, info.key);
        random_value(&info.value, seed);
        CHECK_OK(PMIx_Publish(&info, 1));
        CHECK_OK(PMIx_Lookup(&found, 1, NULL, 0));
        *value = found.value;
        check_arrival(value, seed);
        PMIx_Info_destruct(&info);
    }
}

Test(values, survive_being_published)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(published));
}
