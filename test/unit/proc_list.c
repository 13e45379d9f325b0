/* Lists of a group's members. */
#include "server/core/proc_list.h"

#include <criterion/criterion.h>

Test(roll, is_paid_for_by_its_budget)
{
    const pmix_proc_t procs[] = {{"a", 0}, {"a", 1}, {"b", 0}, {"b", 1}};
    struct budget budget = {.limit = sizeof procs};
    struct proc_list roll = {.budget = &budget};

    cr_assert_eq(proc_list_add(&roll, procs, 2, 1), PMIX_SUCCESS);
    cr_assert_geq(budget.used, 2 * sizeof *procs);
    cr_assert_eq(proc_list_add(&roll, procs + 2, 2, 1), PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_eq(roll.count, 2);
    proc_list_free(&roll);
    cr_assert_eq(budget.used, 0);
}
