/* Reads the values of --map-by, --rank-by and --bind-to, in the forms of Open MPI 4 and 5 and of
 * Hydra. Each is a keyword and its modifiers, with colons between them. */
#include "placement/policy.h"

#include "placement/rankfile.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LEVEL_NAMES "hwthread, core, l1cache, l2cache, l3cache, numa, package"

static const struct level_keyword {
    const char *name;
    enum level level;
} level_keywords[] = {
    {"hwthread", LEVEL_HWTHREAD}, {"core", LEVEL_CORE},      {"l1", LEVEL_L1},
    {"l1cache", LEVEL_L1},        {"l1dcache", LEVEL_L1},    {"l2", LEVEL_L2},
    {"l2cache", LEVEL_L2},        {"l2ucache", LEVEL_L2},    {"l3", LEVEL_L3},
    {"l3cache", LEVEL_L3},        {"l3ucache", LEVEL_L3},    {"numa", LEVEL_NUMA},
    {"package", LEVEL_PACKAGE},   {"socket", LEVEL_PACKAGE}, {"board", LEVEL_NODE},
    {"machine", LEVEL_NODE},      {"node", LEVEL_NODE},      {"slot", LEVEL_NODE},
};

static enum level level_named(const char *name)
{
    const struct level_keyword *row = KEYWORD_FIND(name, level_keywords);

    return row ? row->level : LEVEL_UNSET;
}

static bool is(const char *word, const char *keyword)
{
    return strcasecmp(word, keyword) == 0;
}

enum map_modifier {
    MAP_PE,
    MAP_PE_LIST,
    MAP_ORDERED,
    MAP_FILE,
    MAP_SPAN,
    MAP_OVERSUBSCRIBE,
    MAP_NO_OVERSUBSCRIBE,
    MAP_HWTHREADS,
    MAP_CORES,
    MAP_NO_INHERIT,
    MAP_NO_LOCAL,
};

static const struct map_modifier_name {
    const char *name;
    enum map_modifier modifier;
    bool has_value;
} map_modifiers[] = {
    {"pe", MAP_PE, true},
    {"pe-list", MAP_PE_LIST, true},
    {"ordered", MAP_ORDERED, false},
    {"file", MAP_FILE, true},
    {"span", MAP_SPAN, false},
    {"oversubscribe", MAP_OVERSUBSCRIBE, false},
    {"nooversubscribe", MAP_NO_OVERSUBSCRIBE, false},
    {"hwtcpus", MAP_HWTHREADS, false},
    {"corecpus", MAP_CORES, false},
    {"noinherit", MAP_NO_INHERIT, false},
    {"nolocal", MAP_NO_LOCAL, false},
};

static char *modify_map(struct policy *policy, char *word)
{
    char *value = word;
    const char *name = strsep(&value, "=");
    const struct map_modifier_name *row = KEYWORD_FIND(name, map_modifiers);

    if (!row || row->has_value != (value != NULL))
        return text_format("the modifiers are PE=N, pe-list=CPUS, ordered, file=FILE, span, "
                           "[no]oversubscribe, hwtcpus and corecpus, not '%s'",
                           name);
    switch (row->modifier) {
    case MAP_PE:
        if (!number_parse(value, 1, UINT16_MAX, &policy->cpus_per_rank))
            return text_format("PE takes a number of CPUs, not '%s'", value);
        break;
    case MAP_PE_LIST:
        return policy_cpu_list(policy, value);
    case MAP_ORDERED:
        policy->ordered = true;
        break;
    case MAP_FILE:
        return rankfile_read(policy, value);
    case MAP_SPAN:
        policy->across_nodes = true;
        break;
    case MAP_OVERSUBSCRIBE:
    case MAP_NO_OVERSUBSCRIBE:
        policy->no_oversubscribe = row->modifier == MAP_NO_OVERSUBSCRIBE;
        break;
    case MAP_HWTHREADS:
    case MAP_CORES:
        policy->hwthreads_are_cpus = row->modifier == MAP_HWTHREADS;
        break;
    case MAP_NO_INHERIT: /* a spawned job never does */
        break;
    case MAP_NO_LOCAL:
        return text_copy("nolocal leaves no machine to run on: use srun or your MPI's mpiexec");
    }
    return NULL;
}

/* Open MPI 4 takes commas between modifiers too. Those in a list of CPUs or a path stay. */
static char *next_modifier(char **rest)
{
    if (strncasecmp(*rest, "pe-list=", 8) == 0 || strncasecmp(*rest, "file=", 5) == 0)
        return strsep(rest, ":");
    return strsep(rest, ":,");
}

/* What follows "ppr:", as in "2:package". */
static char *map_per_resource(struct policy *policy, char **rest)
{
    const char *count_text = strsep(rest, ":");
    const char *level_text = strsep(rest, ":,");
    uint32_t count;

    if (!level_text || !number_parse(count_text, 1, UINT16_MAX, &count) ||
        level_named(level_text) == LEVEL_UNSET)
        return text_copy("ppr takes a count and a level, as in ppr:2:package");
    if (level_named(level_text) == LEVEL_NODE) {
        policy->ranks_per_node = count;
    } else {
        policy->map_level = level_named(level_text);
        policy->ranks_per_object = count;
    }
    return NULL;
}

static char *map_by_keyword(struct policy *policy, char **rest)
{
    const char *keyword = strsep(rest, ":");

    if (!*keyword || is(keyword, "none") || is(keyword, "rankfile"))
        return NULL;
    if (is(keyword, "ppr"))
        return map_per_resource(policy, rest);
    if (level_named(keyword) == LEVEL_UNSET)
        return text_format("the levels are slot, node, " LEVEL_NAMES " and ppr:N:LEVEL, not '%s'",
                           keyword);
    policy->map_level = level_named(keyword);
    policy->across_nodes = is(keyword, "node");
    return NULL;
}

char *policy_map_by(struct policy *policy, const char *text)
{
    char *copy = text_copy(text);
    char *rest = copy;
    char *problem = NULL;

    /* Open MPI 5 has pe-list= in the keyword's place. */
    if (text[strcspn(text, ":=")] != '=')
        problem = map_by_keyword(policy, &rest);
    while (rest && !problem) {
        char *word = next_modifier(&rest);

        if (*word && !number_parse(word, 1, UINT16_MAX, &policy->map_width))
            problem = modify_map(policy, word);
    }
    if (!problem && strncasecmp(text, "rankfile", 8) == 0 && policy->listed_count == 0)
        problem = text_copy("rankfile needs :file=FILE");
    free(copy);
    return problem;
}

/* Open MPI 4's modifiers, span and fill, order the nodes, of which there is one. */
char *policy_rank_by(struct policy *policy, const char *text)
{
    char *copy = text_copy(text);
    char *modifier = copy;
    const char *keyword = strsep(&modifier, ":");
    enum level level = level_named(keyword);
    bool valid = !modifier || is(modifier, "span") || is(modifier, "fill");

    policy->rank_level = level;
    if (is(keyword, "span"))
        policy->ranking = RANKING_IN_TURN;
    else if (is(keyword, "fill") || level == LEVEL_CORE || level == LEVEL_HWTHREAD)
        policy->ranking = RANKING_FILL;
    else if (level == LEVEL_UNSET)
        valid = false;
    else if (modifier && is(modifier, "fill"))
        policy->ranking = RANKING_FILL;
    else if (level == LEVEL_NODE)
        policy->ranking = RANKING_AS_MAPPED;
    else
        policy->ranking = RANKING_IN_TURN;
    free(copy);
    if (!valid)
        return text_format("the orders are slot, node, fill, span, " LEVEL_NAMES ", not '%s'",
                           text);
    return NULL;
}

/* Hydra's "user:0+2,1": a comma ends a rank's CPUs. */
static char *bind_to_user_list(struct policy *policy, char *rest)
{
    policy->list_form = LIST_HYDRA;
    for (uint32_t rank = 0; rest; rank++) {
        const char *cpus = strsep(&rest, ",");
        struct numbers numbers;
        bool valid = numbers_parse(cpus, &numbers);

        free(numbers.items);
        if (!valid)
            return text_format("user: takes each rank's CPUs, as in user:0+1,2-3, not '%s'", cpus);
        text_replace(&policy_list_rank(policy, rank)->cpus, cpus);
    }
    return NULL;
}

/* Hydra's "rr": the hardware threads in the order of the kernel's numbers. */
static void bind_in_kernels_order(struct policy *policy)
{
    hwloc_const_bitmap_t usable = topology_usable();
    uint32_t rank = 0;

    policy->list_form = LIST_INTEL;
    for (int cpu = hwloc_bitmap_first(usable); cpu >= 0; cpu = hwloc_bitmap_next(usable, cpu)) {
        struct listed_rank *entry = policy_list_rank(policy, rank++);

        free(entry->cpus);
        entry->cpus = text_format("%d", cpu);
    }
}

static char *modify_binding(struct policy *policy, const char *word)
{
    /* Overloading is always allowed, and Linux can always bind. */
    static const char *const always[] = {"overload-allowed", "if-supported"};

    if (is(word, "ordered"))
        policy->ordered = true;
    else if (is(word, "no-overload"))
        policy->no_oversubscribe = true;
    else if (!KEYWORD_FIND(word, always) && !number_parse(word, 1, UINT16_MAX, &policy->bind_width))
        return text_format("the modifiers are a count, ordered, overload-allowed, no-overload and "
                           "if-supported, not '%s'",
                           word);
    return NULL;
}

static char *bind_to_words(struct policy *policy, char *rest)
{
    const char *keyword = strsep(&rest, ":");
    char *problem = NULL;

    policy->bind_level = LEVEL_UNSET;
    policy->bind_width = 0;
    if (is(keyword, "user") && rest)
        return bind_to_user_list(policy, rest);
    if (is(keyword, "rr"))
        bind_in_kernels_order(policy);
    else if (is(keyword, "none"))
        policy->bind_level = LEVEL_NONE;
    else if (level_named(keyword) != LEVEL_UNSET)
        policy->bind_level = level_named(keyword);
    else if (*keyword && !is(keyword, "cpu-list") && !is(keyword, "cpulist"))
        return text_format("the levels are none, " LEVEL_NAMES ", cpu-list and user:CPUS, not '%s'",
                           keyword);
    while (rest && !problem)
        problem = modify_binding(policy, strsep(&rest, ":,"));
    return problem;
}

char *policy_bind_to(struct policy *policy, const char *text)
{
    char *copy = text_copy(text);
    char *problem = bind_to_words(policy, copy);

    free(copy);
    return problem;
}

char *policy_cpu_list(struct policy *policy, const char *text)
{
    struct numbers numbers;
    bool valid = numbers_parse(text, &numbers);

    free(numbers.items);
    if (!valid)
        return text_format("a list of CPUs looks like 0-3,8, not '%s'", text);
    text_replace(&policy->cpu_list, text);
    return NULL;
}

struct listed_rank *policy_list_rank(struct policy *policy, uint32_t rank)
{
    if (rank >= policy->listed_count) {
        policy->listed = must(reallocarray(policy->listed, rank + 1, sizeof(*policy->listed)));
        while (policy->listed_count <= rank)
            policy->listed[policy->listed_count++] = (struct listed_rank){0};
    }
    return &policy->listed[rank];
}

bool policy_decides_binding(const struct policy *policy)
{
    return policy->bind_level != LEVEL_UNSET || policy->cpus_per_rank || policy->listed_count ||
           policy->ordered || policy->equal_shares;
}

enum level policy_cpu_level(const struct policy *policy)
{
    if (policy->hwthreads_are_cpus || policy->bind_level == LEVEL_HWTHREAD ||
        policy->map_level == LEVEL_HWTHREAD)
        return LEVEL_HWTHREAD;
    return LEVEL_CORE;
}

void policy_free(struct policy *policy)
{
    for (uint32_t i = 0; i < policy->listed_count; i++) {
        free(policy->listed[i].cpus);
        free(policy->listed[i].host);
    }
    free(policy->listed);
    free(policy->cpu_list);
    *policy = (struct policy){0};
}
