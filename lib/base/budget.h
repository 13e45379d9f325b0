/* Memory is charged to a budget, and to the budgets above it, before it is allocated. */
#ifndef BASE_BUDGET_H
#define BASE_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

struct budget {
    size_t used, limit;
    struct budget *parent;
};

/* A NULL budget has no limit. */
static inline bool budget_charge(struct budget *budget, size_t size)
{
    for (const struct budget *at = budget; at; at = at->parent) {
        if (size > at->limit - at->used)
            return false;
    }
    for (; budget; budget = budget->parent)
        budget->used += size;
    return true;
}

static inline void budget_refund(struct budget *budget, size_t size)
{
    for (; budget; budget = budget->parent)
        budget->used -= size;
}

#endif
