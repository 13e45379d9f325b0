/* Rounds of Put and Fence by ranks that have much data, which the server publishes as amendments.
 */
#include "support/cluster.h"
#include "support/raw.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS = 100,
    BALLAST_BYTES = 12 << 10,
};

static const char *ballast(void)
{
    static char text[BALLAST_BYTES];

    return memset(text, 'x', sizeof text - 1);
}

static void check_listing(pmix_rank_t rank)
{
    pmix_scope_t scope = PMIX_GLOBAL; /* which leaves out the job's data */
    pmix_value_t *all;

    CHECK_OK(
        PMIx_Get(peer(rank), NULL, INFOS(INFO(PMIX_DATA_SCOPE, PMIX_SCOPE, scope, scope)), &all));

    const pmix_data_array_t *infos = all->data.darray;
    CHECK_EQ(infos->size, ROUNDS + 2);
    CHECK_STR(find_info(infos->array, infos->size, "last")->data.string, textf("%d", ROUNDS - 1));
    PMIx_Value_free(all, 1);
}

RANK_SCENARIO(add_a_key_each_round)
{
    put_string("ballast", ballast());
    for (int round = 0; round < ROUNDS; round++) {
        put_string(textf("key%d.%u", round, me.rank), textf("%d", round));
        put_string("last", textf("%d", round));
        exchange();
        for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
            const char *old_key = textf("key%d.%u", round / 2, rank);

            CHECK_STR(get_string(peer(rank), "last"), textf("%d", round));
            CHECK_STR(get_string(peer(rank), old_key), textf("%d", round / 2));
            CHECK_STR(get_string(peer(PMIX_RANK_UNDEF), old_key), textf("%d", round / 2));
        }
        barrier();
    }
    for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
        CHECK_STR(get_string(peer(rank), "ballast"), ballast());
        check_listing(rank);
    }
    barrier();
}

Test(rounds, keep_old_keys_and_replace_those_that_are_put_again)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = add_a_key_each_round}});
}

static void publish_string(const char *key, const char *text)
{
    pmix_value_t *value;

    put_string(key, text);
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Get(&me, key, INFOS(FLAG(PMIX_GET_REFRESH_CACHE)), &value));
    PMIx_Value_free(value, 1);
}

static void amend_twice(void)
{
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    await_mark("greeted");
    publish_string("ballast", ballast());
    publish_string("word", "first");
    mark("amended");
    await_mark("read");
    publish_string("word", "second");
    mark("amended again");
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

/* Each time it is sent the job's data and one segment of records, so that one is whole. */
static void read_by_protocol_one(void)
{
    struct frame reply;
    int fd = greet();

    mark("greeted");
    await_mark("amended");
    CHECK_EQ(ask(fd, BYTES(GET_AT_ONCE), BYTES("\x05\x04\x00"), &reply), 2);
    mark("read");
    await_mark("amended again");
    CHECK_EQ(ask(fd, BYTES(GET_AT_ONCE), BYTES("\x05\x04\x00"), &reply), 2);
    CHECK(send_frame(fd, BYTES(FINALIZE)));
    await_close(fd);
}

SCENARIO(mix_protocols)
{
    const char *rank = getenv("PMIX_RANK");

    if (rank && strcmp(rank, "0") == 0)
        read_by_protocol_one();
    else
        amend_twice();
}

Test(rounds, reach_a_client_of_protocol_one_as_whole_records)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = mix_protocols}});
}
