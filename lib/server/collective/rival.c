/* Taking turns at the host's fence. */
#include "server/collective/rival.h"

static struct list yielded;

static bool is_busy(const struct collective *collective)
{
    if (collective_has_round(collective) || collective->failures_reported < collective->failures)
        return true;
    if (collective->arrived == 0)
        return false;
    /* If its count is stale, its round may turn out to be due. */
    return collective->stale || collective->arrived >= collective->expected;
}

struct collective *collective_rival(const struct collective *collective, const char *kind_name)
{
    struct collective *rival = collective_find(kind_name, &collective->set);

    if (!rival || !is_busy(rival))
        return NULL;
    return rival;
}

void collective_yield(struct collective *collective)
{
    list_append(&yielded, &collective->yielding);
}

void collective_put_first(struct collective *collective)
{
    collective->goes_first = true;
    collective_schedule(collective); /* it may have yielded */
}

void collectives_wake_yielded(void)
{
    while (!list_empty(&yielded))
        collective_run_again(LIST_POP_ITEM(&yielded, struct collective, yielding));
}
