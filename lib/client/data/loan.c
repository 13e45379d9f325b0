/* Equal values share one copy, so that a loop of Gets leaves memory flat. */
#include "client/data/loan.h"

#include "base/map.h"
#include "base/section.h"
#include "runtime/self.h"

#include <pmix.h>
#include <stdlib.h>

struct loan {
    struct writer encoded;
    pmix_value_t value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map loans; /* by their encoding */

static void loan_free(void *value)
{
    struct loan *loan = value;

    buf_free(&loan->encoded.buf);
    PMIx_Value_destruct(&loan->value);
    free(loan);
}

static void recall_loans(void)
{
    section_lock(&lock);
    map_free(&loans, loan_free);
    section_unlock(&lock);
}

/* The equal loan that is there already, or this one. NULL if memory is short. */
static struct loan *find_or_add(struct loan *loan)
{
    const struct buf *key = &loan->encoded.buf;

    if (loan->encoded.error != PMIX_SUCCESS)
        return NULL;

    section_lock(&lock);
    struct loan *found = map_get(&loans, key->bytes, key->size);
    if (!found && map_put(&loans, key->bytes, key->size, loan))
        found = loan;
    section_unlock(&lock);
    return found;
}

pmix_value_t *loan_value(pmix_value_t *value)
{
    static struct cleanup cleanup = {.after_thread = recall_loans};
    struct loan *loan = calloc(1, sizeof *loan);

    if (!loan) {
        PMIx_Value_destruct(value);
        return NULL;
    }
    loan->value = *value;
    put_value(&loan->encoded, value);
    self_add_cleanup(&cleanup);

    struct loan *lent = find_or_add(loan);
    if (lent != loan)
        loan_free(loan);
    if (!lent)
        return NULL;
    return &lent->value;
}
