/* Lists of processes, and the ranges that hold them. */
#include "server/core/proc_list.h"

#include <criterion/criterion.h>

static void add_ranks(struct proc_ranges *procs, const char *nspace, pmix_rank_t first,
                      pmix_rank_t last)
{
    for (pmix_rank_t rank = first; rank <= last; rank++)
        cr_assert(proc_ranges_add(procs, nspace, rank));
}

static void expect_at(const struct proc_ranges *procs, size_t index, pmix_proc_t expected)
{
    pmix_proc_t proc = proc_ranges_at(procs, index);

    cr_assert(proc_equals(&proc, &expected));
    cr_assert_eq(proc_ranges_find(procs, expected.nspace, expected.rank), index);
}

Test(proc_ranges, holds_consecutive_ranks_in_one_range)
{
    struct proc_ranges procs = {0};

    add_ranks(&procs, "a", 0, 99999);
    cr_assert_eq(procs.range_count, 1);
    cr_assert_lt(proc_ranges_bytes(&procs), 1024);
    expect_at(&procs, 99999, (pmix_proc_t){"a", 99999});
    cr_assert_not(proc_ranges_has(&procs, "a", 100000));
    proc_ranges_free(&procs);
}

Test(proc_ranges, keeps_the_order_of_addition)
{
    struct proc_ranges procs = {0};

    add_ranks(&procs, "b", 4, 5);
    add_ranks(&procs, "a", 6, 7);
    add_ranks(&procs, "b", 0, 3);
    expect_at(&procs, 1, (pmix_proc_t){"b", 5});
    expect_at(&procs, 2, (pmix_proc_t){"a", 6});
    expect_at(&procs, 7, (pmix_proc_t){"b", 3});

    proc_ranges_remove_nspace(&procs, "a");
    cr_assert_not(proc_ranges_has_nspace(&procs, "a"));
    expect_at(&procs, 2, (pmix_proc_t){"b", 0});

    proc_ranges_truncate(&procs, 3);
    cr_assert(proc_ranges_has(&procs, "b", 0));
    cr_assert_not(proc_ranges_has(&procs, "b", 1));
    proc_ranges_truncate(&procs, 2);
    cr_assert_eq(procs.range_count, 1);
    proc_ranges_free(&procs);
}

Test(proc_ranges, has_every_rank_of_a_wildcard)
{
    struct proc_ranges procs = {0};

    cr_assert(proc_ranges_add(&procs, "a", PMIX_RANK_WILDCARD));
    cr_assert(proc_ranges_has(&procs, "a", 7));
    cr_assert_not(proc_ranges_has(&procs, "b", 7));
    cr_assert_eq(proc_ranges_find(&procs, "a", 7), procs.count);
    proc_ranges_free(&procs);
}

Test(proc_list, has_each_process_once_with_its_first_state)
{
    const pmix_proc_t procs[] = {{"a", 1}, {"a", 0}, {"a", 1}, {"b", 1}};
    struct proc_list list = {0};
    struct procs later;

    cr_assert_eq(proc_list_add(&list, (struct procs){procs, 2}, 1), PMIX_SUCCESS);
    cr_assert_eq(proc_list_add(&list, (struct procs){procs + 2, 2}, 2), PMIX_SUCCESS);
    cr_assert_eq(proc_list_size(&list), 3);
    cr_assert_eq(proc_list_select(&list, 2, &later), PMIX_SUCCESS);
    cr_assert_eq(later.count, 1);
    cr_assert(proc_equals(&later.items[0], &procs[3]));
    procs_free(later);
    proc_list_free(&list);
}

Test(proc_list, is_paid_for_by_its_budget)
{
    const pmix_proc_t procs[] = {{"a", 0}, {"a", 1}, {"b", 0}, {"b", 1}};
    struct budget budget = {.limit = sizeof procs};
    struct proc_list list = {.budget = &budget};

    cr_assert_eq(proc_list_add(&list, (struct procs){procs, 2}, 1), PMIX_SUCCESS);
    cr_assert_geq(budget.used, 2 * sizeof *procs);
    cr_assert_eq(proc_list_add(&list, (struct procs){procs + 2, 2}, 1), PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_eq(proc_list_size(&list), 2);
    proc_list_free(&list);
    cr_assert_eq(budget.used, 0);
}
