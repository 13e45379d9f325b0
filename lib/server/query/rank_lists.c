/* A run of consecutive ranks is written when it ends, so the cost is that of the text alone. */
#include "server/query/rank_lists.h"

#include <string.h>

static bool write_run(struct rank_lists *lists)
{
    if (lists->text.size > 0 && !buf_printf(&lists->text, ","))
        return false;
    if (lists->first >= PMIX_RANK_VALID)
        return buf_printf(&lists->text, "*");
    if (lists->first == lists->last)
        return buf_printf(&lists->text, "%u", lists->first);
    return buf_printf(&lists->text, "%u-%u", lists->first, lists->last);
}

static void end_run(struct rank_lists *lists)
{
    if (!write_run(lists))
        info_array_fail(&lists->jobs, PMIX_ERR_NOMEM);
}

static void end_job(struct rank_lists *lists)
{
    if (!lists->nspace)
        return;
    end_run(lists);
    info_array_add(&lists->jobs, lists->nspace, lists->text.bytes, PMIX_STRING);
    buf_free(&lists->text);
}

void rank_lists_add(struct rank_lists *lists, const char *nspace, pmix_rank_t rank)
{
    if (!lists->nspace || strcmp(lists->nspace, nspace) != 0) {
        end_job(lists);
        lists->first = rank;
    } else if (rank - lists->last > 1) {
        end_run(lists);
        lists->first = rank;
    }
    lists->nspace = nspace;
    lists->last = rank;
}

void rank_lists_end(struct rank_lists *lists, struct info_array *into, const char *key)
{
    if (!lists->nspace)
        return;
    end_job(lists);
    info_array_nest(into, key, &lists->jobs);
}
