/* Who has been through a fence with whom. */
#include "server/modex/fence_history.h"
#include "base/limits.h"

#include <criterion/criterion.h>

static bool add_pair(pmix_rank_t rank)
{
    static pmix_proc_t procs[] = {{"a", 0}, {"b", PMIX_RANK_WILDCARD}};

    procs[0].rank = rank;
    return fence_history_add(&(struct procset){procs, 2});
}

static bool has_pair(pmix_rank_t rank)
{
    return fence_history_has(&(pmix_proc_t){"a", rank}, &(pmix_proc_t){"b", 5});
}

Test(fence_history, joins_only_the_members_of_one_fence_until_a_job_ends)
{
    cr_assert(add_pair(0));
    cr_assert(add_pair(1));
    cr_assert_not(add_pair(0));
    cr_assert(has_pair(1));
    cr_assert_not(has_pair(2));
    cr_assert_not(fence_history_has(&(pmix_proc_t){"a", 0}, &(pmix_proc_t){"a", 1}));
    fence_history_forget(&(struct job){.name = "b"});
    cr_assert_not(has_pair(1));
    fence_history_free();
}

Test(fence_history, forgets_the_oldest_past_the_limit)
{
    for (pmix_rank_t rank = 0; rank <= LIMIT_FENCED_PROCS / 2; rank++)
        add_pair(rank);
    cr_assert_not(has_pair(0));
    cr_assert(has_pair(1));
    fence_history_free();
}
