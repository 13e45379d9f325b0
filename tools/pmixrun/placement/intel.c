/* Intel MPI's pinning, in terms of a policy. A domain is the set of CPUs that one rank gets, and
 * its size counts hardware threads. Where a domain is given, the processor list is not read. */
#include "placement/intel.h"

#include "words.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct shape {
    const char *name;
    enum level level;
};

static const struct shape domain_shapes[] = {
    {"core", LEVEL_CORE}, {"cache1", LEVEL_L1}, {"cache2", LEVEL_L2},      {"cache3", LEVEL_L3},
    {"cache", LEVEL_L3},  {"numa", LEVEL_NUMA}, {"socket", LEVEL_PACKAGE}, {"node", LEVEL_NODE},
};

static const struct shape processor_sets[] = {
    {"all", LEVEL_HWTHREAD},
    {"allcores", LEVEL_CORE},
    {"allsocks", LEVEL_PACKAGE},
};

static const struct pin_order {
    const char *name;
    enum level map_level;
    enum ranking ranking;
} orders[] = {
    {"compact", LEVEL_UNSET, RANKING_AS_MAPPED},   {"range", LEVEL_UNSET, RANKING_AS_MAPPED},
    {"scatter", LEVEL_PACKAGE, RANKING_AS_MAPPED}, {"spread", LEVEL_PACKAGE, RANKING_FILL},
    {"bunch", LEVEL_PACKAGE, RANKING_FILL},
};

/* What follows the bracket in "[55,aa]": a hexadecimal mask for each rank. */
static bool pin_to_masks(struct policy *policy, char *rest)
{
    hwloc_bitmap_t mask = must(hwloc_bitmap_alloc());
    bool valid = true;

    rest[strcspn(rest, "]")] = '\0';
    policy->list_form = LIST_INTEL;
    for (uint32_t rank = 0; rest && valid; rank++) {
        valid = hwloc_bitmap_taskset_sscanf(mask, strsep(&rest, ",")) == 0 &&
                hwloc_bitmap_weight(mask) > 0 &&
                hwloc_bitmap_list_asprintf(&policy_list_rank(policy, rank)->cpus, mask) > 0;
    }
    hwloc_bitmap_free(mask);
    return valid;
}

static bool pin_to_domain(struct policy *policy, char *domain, const char *omp_num_threads)
{
    if (*domain == '[')
        return pin_to_masks(policy, domain + 1);

    char *layout = domain;
    const char *size = strsep(&layout, ":");
    const struct shape *shape = KEYWORD_FIND(size, domain_shapes);

    if (layout && strcasecmp(layout, "compact") != 0)
        return false;
    if (strcasecmp(size, "auto") == 0) {
        policy->equal_shares = true;
        return true;
    }
    if (shape) {
        policy->bind_level = shape->level;
        return true;
    }
    if (strcasecmp(size, "omp") == 0 && !omp_num_threads) {
        policy->bind_level = LEVEL_NONE;
        return true;
    }
    if (strcasecmp(size, "omp") == 0)
        size = omp_num_threads;
    policy->bind_level = LEVEL_HWTHREAD;
    return number_parse(size, 1, UINT16_MAX, &policy->bind_width);
}

static bool pin_to_processors(struct policy *policy, const char *list)
{
    const struct shape *set = KEYWORD_FIND(list, processor_sets);
    struct numbers numbers;

    if (set) {
        policy->bind_level = set->level;
        return true;
    }

    bool valid = numbers_parse(list, &numbers);

    policy->list_form = LIST_INTEL;
    for (uint32_t rank = 0; valid && rank < numbers.count; rank++)
        policy_list_rank(policy, rank)->cpus = text_format("%u", numbers.items[rank]);
    free(numbers.items);
    return valid;
}

static char *pin_in_order(struct policy *policy, const char *name)
{
    const struct pin_order *order = KEYWORD_FIND(name, orders);

    if (!order)
        return text_format("the order of pinning is compact, range, scatter, spread or bunch, not "
                           "'%s'",
                           name);
    policy->map_level = order->map_level;
    policy->ranking = order->ranking;
    return NULL;
}

char *intel_pin(struct policy *policy, const struct intel_pinning *pinning)
{
    const char *asked = pinning->domain ? pinning->domain : pinning->processor_list;
    bool valid = true;

    if (pinning->pin && !word_is_true(pinning->pin)) {
        policy->bind_level = LEVEL_NONE;
        return NULL;
    }
    if (pinning->domain) {
        char *domain = text_copy(pinning->domain);

        valid = pin_to_domain(policy, domain, pinning->omp_num_threads);
        free(domain);
    } else if (pinning->processor_list) {
        valid = pin_to_processors(policy, pinning->processor_list);
    } else if (pinning->pin || pinning->order) {
        policy->equal_shares = true; /* Intel's default domain */
    }
    if (!valid)
        return text_format("cannot pin to '%s': use --map-by and --bind-to", asked);
    if (pinning->order)
        return pin_in_order(policy, pinning->order);
    return NULL;
}
