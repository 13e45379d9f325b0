/* When a node forgets what the other nodes of a set have. */
#include "server/modex/basis.h"
#include "base/limits.h"
#include "server/core/job.h"

#include <criterion/criterion.h>

static pmix_proc_t everyone = {"job0", PMIX_RANK_WILDCARD};
static const struct procset set = {&everyone, 1};

static void stop(void)
{
    basis_forget_all();
    jobs_remove_all();
}

TestSuite(basis, .fini = stop);

static uint64_t name_of(uint64_t fence)
{
    return basis_find(&set, fence).name;
}

static void end_round(uint64_t fence, uint64_t basis)
{
    struct blob_survey survey = {.fence = fence};

    blob_survey_add_collector(&survey, 7, basis);
    blob_survey_add_collector(&survey, 8, basis);
    basis_advance(&set, &survey, &(struct buf){0});
}

Test(basis, is_forgotten_when_a_job_is_registered_anew)
{
    struct job *job = jobs_obtain("job0");

    end_round(1, 0);
    cr_assert_neq(name_of(1), 0);
    job_remove(job);
    jobs_obtain("job0");
    cr_assert_eq(name_of(1), 0);
}

Test(basis, does_not_advance_if_it_was_lost_during_the_round)
{
    end_round(1, 0);

    uint64_t sent = name_of(1);
    basis_forget(1);
    end_round(1, sent);
    cr_assert_eq(name_of(1), 0);
}

Test(basis, of_the_set_that_has_been_idle_longest_gives_way)
{
    for (uint64_t fence = 1; fence <= LIMIT_REMEMBERED_SETS; fence++)
        end_round(fence, 0);
    end_round(1, name_of(1));
    end_round(LIMIT_REMEMBERED_SETS + 1, 0);
    cr_assert_neq(name_of(1), 0);
    cr_assert_eq(name_of(2), 0);
    cr_assert_neq(name_of(3), 0);
}
