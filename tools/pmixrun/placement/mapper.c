/* Chooses each rank's CPUs, in the three steps that Open MPI's manual names.
 *
 *   Map   Ranks go in turn to the domains, which are the objects of --map-by. A domain that is full
 *         is passed over until all are.
 *   Bind  Within its domain a rank takes the next units, which are the objects of --bind-to.
 *   Rank  The places are sorted as --rank-by says, and numbered.
 *
 * A list of each rank's CPUs stands in for all three. */
#include "placement/mapper.h"

#include "placement/rankfile.h"
#include "words.h"

#include <assert.h>
#include <stdlib.h>

struct domain {
    hwloc_bitmap_t cpus;
    struct parts units;
    uint32_t units_taken;
    uint32_t ranks;
};

struct mapper {
    const struct policy *policy;
    hwloc_const_bitmap_t job_cpus;
    enum level unit_level;
    uint32_t width; /* units for each rank */
    struct domain *domains;
    uint32_t domain_count;
    uint32_t next_domain;
    uint32_t round; /* how often a unit may be given out before all are full */
};

struct place {
    hwloc_bitmap_t cpus;
    uint32_t object; /* its domain, or later the object that it is ranked by */
    uint32_t turn;   /* how many earlier places that object has */
};

/* So that a spawned job does not start on its parent's cores. */
static uint64_t cpus_given_before;

/* Sets `cpus` to the object with a logical number from a list of CPUs. */
static char *listed_cpu(const struct parts *all, uint32_t number, hwloc_bitmap_t cpus)
{
    if (number >= all->count)
        return text_format("there is no CPU %u, only 0-%u", number, all->count - 1);
    hwloc_bitmap_and(cpus, all->cpus[number], topology_usable());
    if (hwloc_bitmap_iszero(cpus))
        return text_format("CPU %u is not among those that pmixrun may use", number);
    return NULL;
}

/* The policy's list of CPUs, in its order. The caller frees `*parts`. */
static char *read_cpu_list(const struct policy *policy, struct parts *parts)
{
    struct parts all = topology_all_parts(policy_cpu_level(policy));
    struct numbers numbers;
    char *problem = NULL;

    numbers_parse(policy->cpu_list, &numbers);
    *parts = (struct parts){.cpus = allocate(numbers.count, sizeof(*parts->cpus))};
    for (size_t i = 0; i < numbers.count && !problem; i++) {
        parts->cpus[parts->count++] = must(hwloc_bitmap_alloc());
        problem = listed_cpu(&all, numbers.items[i], parts->cpus[i]);
    }
    free(numbers.items);
    parts_free(&all);
    return problem;
}

char *mapper_job_cpus(const struct policy *policy, hwloc_bitmap_t cpus)
{
    struct parts listed;

    if (!policy->cpu_list) {
        hwloc_bitmap_copy(cpus, topology_usable());
        return NULL;
    }

    char *problem = read_cpu_list(policy, &listed);

    hwloc_bitmap_zero(cpus);
    for (uint32_t i = 0; i < listed.count; i++)
        hwloc_bitmap_or(cpus, cpus, listed.cpus[i]);
    parts_free(&listed);
    return problem;
}

static char *bind_in_order(const struct policy *policy, uint32_t size, hwloc_bitmap_t *cpus)
{
    struct parts listed;

    if (!policy->cpu_list)
        return text_copy("an ordered binding needs --cpu-list");

    char *problem = read_cpu_list(policy, &listed);

    assert(listed.count > 0); /* policy_cpu_list takes no empty list */
    for (uint32_t rank = 0; rank < size && !problem; rank++)
        cpus[rank] = must(hwloc_bitmap_dup(listed.cpus[rank % listed.count]));
    parts_free(&listed);
    return problem;
}

static char *read_entry(const struct policy *policy, const char *entry, hwloc_bitmap_t cpus)
{
    char *problem = NULL;

    if (policy->list_form == LIST_RANK_FILE) {
        problem = rankfile_slot_cpus(entry, policy_cpu_level(policy), cpus);
    } else {
        struct numbers numbers;

        numbers_parse(entry, &numbers);
        for (size_t i = 0; i < numbers.count; i++)
            hwloc_bitmap_set(cpus, numbers.items[i]);
        free(numbers.items);
    }
    hwloc_bitmap_and(cpus, cpus, topology_usable());
    if (!problem && hwloc_bitmap_iszero(cpus))
        problem = text_copy("pmixrun may use none of those CPUs");
    return problem;
}

static char *bind_as_listed(const struct policy *policy, uint32_t size, hwloc_bitmap_t *cpus)
{
    for (uint32_t rank = 0; rank < size; rank++) {
        const char *entry = NULL;

        if (rank < policy->listed_count || policy->list_form == LIST_INTEL)
            entry = policy->listed[rank % policy->listed_count].cpus;
        if (!entry && policy->list_form == LIST_RANK_FILE)
            return text_format("the rank file has no line for rank %u", rank);
        if (!entry)
            continue;
        cpus[rank] = must(hwloc_bitmap_alloc());

        char *problem = read_entry(policy, entry, cpus[rank]);

        if (problem) {
            char *whole = text_format("cannot bind rank %u to %s: %s", rank, entry, problem);

            free(problem);
            return whole;
        }
    }
    return NULL;
}

static void choose_unit(struct mapper *mapper)
{
    const struct policy *policy = mapper->policy;

    mapper->width = 1;
    if (policy->cpus_per_rank || policy->equal_shares) {
        mapper->unit_level = policy_cpu_level(policy);
        if (policy->cpus_per_rank)
            mapper->width = policy->cpus_per_rank;
    } else {
        mapper->unit_level = policy->bind_level;
        if (policy->bind_width)
            mapper->width = policy->bind_width;
    }
}

static enum level domain_level(const struct mapper *mapper)
{
    const struct policy *policy = mapper->policy;

    if (policy->map_level == LEVEL_UNSET)
        return LEVEL_NODE;
    /* As in "core:PE=4", where a rank goes on from the core that it is mapped to. */
    if (mapper->width > 1 && policy->map_level <= mapper->unit_level && policy->map_width <= 1 &&
        !policy->ranks_per_object)
        return LEVEL_NODE;
    return policy->map_level;
}

/* Leaves out those that are too small for one rank. */
static char *make_domains(struct mapper *mapper)
{
    struct parts objects = topology_parts(domain_level(mapper), mapper->job_cpus);
    uint32_t group = mapper->policy->map_width ? mapper->policy->map_width : 1;
    uint32_t most_units = 0;

    mapper->domains = allocate(objects.count, sizeof(*mapper->domains));
    for (uint32_t first = 0; first < objects.count; first += group) {
        struct domain domain = {.cpus = must(hwloc_bitmap_alloc())};

        for (uint32_t i = first; i < first + group && i < objects.count; i++)
            hwloc_bitmap_or(domain.cpus, domain.cpus, objects.cpus[i]);
        domain.units = topology_parts(mapper->unit_level, domain.cpus);
        if (domain.units.count > most_units)
            most_units = domain.units.count;
        if (domain.units.count >= mapper->width) {
            mapper->domains[mapper->domain_count++] = domain;
        } else {
            parts_free(&domain.units);
            hwloc_bitmap_free(domain.cpus);
        }
    }
    parts_free(&objects);
    if (mapper->domain_count > 0)
        return NULL;
    return text_format("cannot give each rank %u %ss: there are %u in a %s", mapper->width,
                       level_name(mapper->unit_level), most_units,
                       level_name(domain_level(mapper)));
}

static void free_domains(struct mapper *mapper)
{
    for (uint32_t i = 0; i < mapper->domain_count; i++) {
        parts_free(&mapper->domains[i].units);
        hwloc_bitmap_free(mapper->domains[i].cpus);
    }
    free(mapper->domains);
}

static struct domain *next_domain_with_room(struct mapper *mapper)
{
    for (;; mapper->round++) {
        for (uint32_t tries = 0; tries < mapper->domain_count; tries++) {
            struct domain *domain = &mapper->domains[mapper->next_domain];

            mapper->next_domain = (mapper->next_domain + 1) % mapper->domain_count;
            if (domain->units_taken + mapper->width <= domain->units.count * mapper->round)
                return domain;
        }
    }
}

static hwloc_bitmap_t take_units(const struct mapper *mapper, struct domain *domain)
{
    hwloc_bitmap_t cpus = must(hwloc_bitmap_alloc());

    for (uint32_t i = 0; i < mapper->width; i++) {
        uint32_t unit = domain->units_taken++ % domain->units.count;

        hwloc_bitmap_or(cpus, cpus, domain->units.cpus[unit]);
    }
    return cpus;
}

static void pass_over_earlier_jobs(struct mapper *mapper)
{
    int left = (int)(cpus_given_before % (uint64_t)hwloc_bitmap_weight(mapper->job_cpus));

    while (left > 0) {
        hwloc_bitmap_t cpus = take_units(mapper, next_domain_with_room(mapper));

        left -= hwloc_bitmap_weight(cpus);
        hwloc_bitmap_free(cpus);
    }
}

static void map(struct mapper *mapper, struct place *places, uint32_t size)
{
    uint32_t per_domain = mapper->policy->ranks_per_object;

    assert(mapper->domain_count > 0);
    if (!per_domain)
        pass_over_earlier_jobs(mapper);
    for (uint32_t i = 0; i < size; i++) {
        struct domain *domain;

        if (per_domain)
            domain = &mapper->domains[i / per_domain % mapper->domain_count];
        else
            domain = next_domain_with_room(mapper);
        places[i].cpus = take_units(mapper, domain);
        places[i].object = (uint32_t)(domain - mapper->domains);
        places[i].turn = domain->ranks++;
        cpus_given_before += (uint64_t)hwloc_bitmap_weight(places[i].cpus);
    }
}

/* A domain with more ranks than cores is divided by hardware threads. */
static void divide_equally(struct mapper *mapper, struct place *places, uint32_t size)
{
    for (uint32_t i = 0; i < mapper->domain_count; i++) {
        struct domain *domain = &mapper->domains[i];

        if (domain->ranks > domain->units.count) {
            parts_free(&domain->units);
            domain->units = topology_parts(LEVEL_HWTHREAD, domain->cpus);
        }
    }
    for (struct place *place = places; place < places + size; place++) {
        const struct domain *domain = &mapper->domains[place->object];
        uint32_t first = place->turn * domain->units.count / domain->ranks;
        uint32_t end = (place->turn + 1) * domain->units.count / domain->ranks;

        hwloc_bitmap_copy(place->cpus, domain->units.cpus[first]);
        for (uint32_t unit = first + 1; unit < end; unit++)
            hwloc_bitmap_or(place->cpus, place->cpus, domain->units.cpus[unit]);
    }
}

/* A rank gets the whole of each object of --bind-to that it touches. */
static void widen(const struct mapper *mapper, struct place *places, uint32_t size)
{
    struct parts objects = topology_parts(mapper->policy->bind_level, mapper->job_cpus);

    for (struct place *place = places; place < places + size; place++)
        for (uint32_t i = 0; i < objects.count; i++)
            if (hwloc_bitmap_intersects(place->cpus, objects.cpus[i]))
                hwloc_bitmap_or(place->cpus, place->cpus, objects.cpus[i]);
    parts_free(&objects);
}

/* Counts each place for the first object of the level that it touches. */
static void regroup(const struct mapper *mapper, enum level level, struct place *places,
                    uint32_t size)
{
    struct parts objects = topology_parts(level, mapper->job_cpus);
    uint32_t *turns = allocate(objects.count, sizeof(*turns));

    for (struct place *place = places; place < places + size; place++) {
        place->object = 0;
        while (!hwloc_bitmap_intersects(place->cpus, objects.cpus[place->object]))
            place->object++;
        place->turn = turns[place->object]++;
    }
    free(turns);
    parts_free(&objects);
}

static int by_object(const void *a, const void *b)
{
    const struct place *one = a;
    const struct place *other = b;

    if (one->object != other->object)
        return (int)one->object - (int)other->object;
    return (int)one->turn - (int)other->turn;
}

static int by_turn(const void *a, const void *b)
{
    const struct place *one = a;
    const struct place *other = b;

    if (one->turn != other->turn)
        return (int)one->turn - (int)other->turn;
    return (int)one->object - (int)other->object;
}

static void rank(const struct mapper *mapper, struct place *places, uint32_t size)
{
    const struct policy *policy = mapper->policy;
    enum level level = policy->rank_level;

    if (policy->ranking == RANKING_AS_MAPPED)
        return;
    if (level == LEVEL_UNSET && policy->map_level == LEVEL_UNSET)
        level = mapper->unit_level;
    if (level != LEVEL_UNSET)
        regroup(mapper, level, places, size);
    qsort(places, size, sizeof(*places), policy->ranking == RANKING_FILL ? by_object : by_turn);
}

static char *bind_by_levels(struct mapper *mapper, uint32_t size, hwloc_bitmap_t *cpus)
{
    choose_unit(mapper);

    char *problem = make_domains(mapper);

    if (!problem) {
        struct place *places = allocate(size, sizeof(*places));

        map(mapper, places, size);
        if (mapper->policy->equal_shares)
            divide_equally(mapper, places, size);
        else if (mapper->policy->bind_level != LEVEL_UNSET)
            widen(mapper, places, size);
        rank(mapper, places, size);
        for (uint32_t i = 0; i < size; i++)
            cpus[i] = places[i].cpus;
        free(places);
    }
    free_domains(mapper);
    return problem;
}

char *mapper_bind(const struct policy *policy, uint32_t size, hwloc_bitmap_t *cpus)
{
    if (policy->listed_count)
        return bind_as_listed(policy, size, cpus);
    if (policy->ordered)
        return bind_in_order(policy, size, cpus);

    hwloc_bitmap_t job_cpus = must(hwloc_bitmap_alloc());
    struct mapper mapper = {.policy = policy, .job_cpus = job_cpus, .round = 1};
    char *problem = mapper_job_cpus(policy, job_cpus);

    if (!problem && policy->bind_level != LEVEL_NONE)
        problem = bind_by_levels(&mapper, size, cpus);
    else if (policy->cpu_list)
        for (uint32_t i = 0; i < size; i++)
            cpus[i] = must(hwloc_bitmap_dup(job_cpus));
    hwloc_bitmap_free(job_cpus);
    return problem;
}
