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

/* Moves a budget, with all that it has been charged. False if the new parent has no room. */
static inline bool budget_move(struct budget *budget, struct budget *parent)
{
    if (parent == budget->parent)
        return true;
    if (!budget_charge(parent, budget->used))
        return false;
    budget_refund(budget->parent, budget->used);
    budget->parent = parent;
    return true;
}

#endif
