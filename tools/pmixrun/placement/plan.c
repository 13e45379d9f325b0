/* Settles a job before anything starts: how many ranks it has, whether they all belong on this
 * machine, whether they fit, and each one's CPUs. A job with -n and no word on placement needs no
 * topology, and so none is discovered. */
#include "placement/plan.h"

#include "job/environment.h"
#include "placement/advice.h"
#include "placement/here.h"
#include "placement/mapper.h"
#include "placement/nodes.h"
#include "words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A mistake in the list of CPUs is reported when the ranks are bound. */
static uint32_t count_objects(const struct policy *policy, enum level level)
{
    hwloc_bitmap_t cpus = must(hwloc_bitmap_alloc());

    free(mapper_job_cpus(policy, cpus));

    uint32_t count = topology_count(level, cpus);

    hwloc_bitmap_free(cpus);
    return count;
}

/* How many ranks the machine holds without sharing a CPU, but at least one. */
static uint32_t cpu_slots(const struct spec *spec)
{
    const struct policy *policy = &spec->policy;
    uint32_t slots = count_objects(policy, policy_cpu_level(policy));

    if (policy->cpus_per_rank)
        slots /= policy->cpus_per_rank;
    return slots > 0 ? slots : 1;
}

/* 0 if the policy does not say. */
static uint64_t ranks_per_node(const struct policy *policy)
{
    if (policy->ranks_per_node)
        return policy->ranks_per_node;
    if (policy->ranks_per_object)
        return (uint64_t)policy->ranks_per_object * count_objects(policy, policy->map_level);
    return 0;
}

static uint64_t default_size(const struct spec *spec, const struct nodes *nodes)
{
    const struct policy *policy = &spec->policy;
    uint64_t per_node = ranks_per_node(policy);

    if (policy->listed_count && policy->list_form == LIST_RANK_FILE)
        return policy->listed_count;
    if (per_node)
        return nodes->other ? per_node * nodes->count : per_node;
    if (nodes->slots_here && (nodes->manager != MANAGER_NONE || !nodes->other))
        return nodes->slots_here;
    if (nodes->other)
        return nodes->slots;
    return cpu_slots(spec);
}

static char *why_elsewhere_by_rank_file(const struct policy *policy, uint32_t size)
{
    const char *known_here = "+n0"; /* the first node */

    for (uint32_t rank = 0; rank < size && rank < policy->listed_count; rank++) {
        const char *host = policy->listed[rank].host;

        if (!host || strcmp(host, known_here) == 0 || strcmp(host, "+n0") == 0)
            continue;
        if (*host == '+' || !host_is_here(host))
            return text_format("the rank file puts rank %u on %s", rank, host);
        known_here = host;
    }
    return NULL;
}

/* Why some of `size` ranks belong on another of the nodes, or NULL if none does. */
static char *why_elsewhere(const struct spec *spec, const struct nodes *nodes, uint32_t size)
{
    const struct policy *policy = &spec->policy;
    uint64_t per_node = ranks_per_node(policy);
    bool granted = nodes->manager != MANAGER_NONE;

    if (per_node && size > per_node && (nodes->other || !policy->nodes_repeat))
        return text_format("%u ranks at %" PRIu64 " a node need more nodes", size, per_node);
    if (!nodes->other)
        return NULL;
    if (granted && nodes->slots_here == 0)
        return text_format("this machine is not in %s's allocation", manager_name(nodes->manager));
    if (nodes->slots_here > 0 && policy->across_nodes && size > 1)
        return text_format("the map puts ranks on %s", nodes->other);
    if (nodes->slots_here > 0 && (per_node || size <= nodes->slots_here))
        return NULL;
    if (granted)
        return text_format("%s has granted %" PRIu64 " of these %u ranks on this node",
                           manager_name(nodes->manager), nodes->slots_here, size);
    return text_format("the hosts put ranks on %s", nodes->other);
}

/* Consumes the reason. */
static char *refuse_other_nodes(const struct spec *spec, char *reason)
{
    char *line;

    if (spec->command_line) {
        char *command = advice_command(spec, spec->plan.size, ranks_per_node(&spec->policy));

        line = text_format("%s, and pmixrun runs on one machine; use: %s", reason, command);
        free(command);
    } else {
        line = text_format("cannot spawn %s: %s, and pmixrun runs on one machine",
                           spec->apps[0].program, reason);
    }
    free(reason);
    return line;
}

/* `size` ranks share these nodes. */
static char *check_nodes(const struct spec *spec, const struct nodes *nodes, uint32_t size)
{
    char *reason = why_elsewhere(spec, nodes, size);

    if (reason)
        return refuse_other_nodes(spec, reason);
    if (nodes->limit_here && size > nodes->limit_here)
        return text_format("cannot run %u ranks: max_slots is %" PRIu64, size, nodes->limit_here);
    return NULL;
}

static char *check_machine(const struct spec *spec, const struct nodes *job_nodes)
{
    uint32_t sharing = 0;
    char *problem = NULL;

    if (!spec->keep_here)
        problem = why_elsewhere_by_rank_file(&spec->policy, spec->plan.size);
    if (problem)
        return refuse_other_nodes(spec, problem);
    for (size_t i = 0; i < spec->app_count && !problem; i++) {
        const struct app *app = &spec->apps[i];

        if (app->hosts.count > 0) {
            struct nodes own = nodes_of(spec, app, cpu_slots);

            problem = check_nodes(spec, &own, app->size);
        } else {
            sharing += app->size;
        }
    }
    if (!problem && sharing > 0)
        problem = check_nodes(spec, job_nodes, sharing);
    return problem;
}

/* Without -n a job keeps to this node's tasks, which is easy to take for all of them. */
static void warn_of_idle_nodes(struct spec *spec, const struct nodes *nodes)
{
    uint32_t size = spec->plan.size;
    char *command = advice_command(spec, (uint32_t)nodes->slots, ranks_per_node(&spec->policy));

    spec->plan.warning = text_format("running the %u of %" PRIu64
                                     " tasks that %s has granted on this node; for all, use: %s",
                                     size, nodes->slots, manager_name(nodes->manager), command);
    free(command);
}

/* Returns the job's size, which may be beyond the limit. */
static uint64_t settle_sizes(struct spec *spec, const struct nodes *job_nodes)
{
    uint64_t size = 0;
    uint64_t slots = 0;
    bool job_nodes_used = false;

    for (struct app *app = spec->apps; app < spec->apps + spec->app_count; app++) {
        struct nodes nodes = *job_nodes;

        if (app->hosts.count > 0) {
            nodes = nodes_of(spec, app, cpu_slots);
            slots += nodes.slots_here;
        } else {
            job_nodes_used = true;
        }

        uint64_t app_size = app->size ? app->size : default_size(spec, &nodes);

        app->size = (uint32_t)app_size;
        size += app_size;
    }
    if (job_nodes_used)
        slots += job_nodes->slots_here;
    /* A spawned job keeps its parent's. */
    if (spec->command_line)
        spec->slots = slots < MAX_RANKS ? (uint32_t)slots : MAX_RANKS;
    return size;
}

static char *check_fit(const struct spec *spec, uint64_t all)
{
    if (all > MAX_RANKS)
        return text_format("cannot run %" PRIu64 " ranks: the limit is %d", all, MAX_RANKS);
    if (!spec->policy.no_oversubscribe)
        return NULL;

    uint32_t slots = spec->slots ? spec->slots : cpu_slots(spec);

    if (all > slots)
        return text_format("cannot run %" PRIu64 " ranks without oversubscribing: %u fit", all,
                           slots);
    return NULL;
}

/* An OpenMP runtime that is told to bind starts from the first CPU that it may use. Places that are
 * listed by number are the user's own placement. */
static bool binds_its_threads(const struct app *app)
{
    const char *proc_bind = env_get(app->env, "OMP_PROC_BIND");
    const char *places = env_get(app->env, "OMP_PLACES");
    const char *affinity = env_get(app->env, "KMP_AFFINITY");

    if (places && *places && !isalpha((unsigned char)*places))
        return false;
    if (affinity && (strstr(affinity, "compact") || strstr(affinity, "scatter")))
        return true;
    if (proc_bind && *proc_bind)
        return word_is_true(proc_bind);
    return places && *places;
}

static void choose_default_binding(struct spec *spec)
{
    struct policy *policy = &spec->policy;
    bool mapped = policy->map_level != LEVEL_UNSET && policy->map_level != LEVEL_NODE;

    for (size_t i = 0; i < spec->app_count; i++)
        if (spec->plan.size > 1 && binds_its_threads(&spec->apps[i]))
            policy->equal_shares = true;
    if (policy->equal_shares)
        return;
    /* As in Open MPI, a map binds too, unless the ranks outnumber the CPUs. */
    if (mapped && spec->plan.size <= cpu_slots(spec))
        policy->bind_level = policy->map_level;
    else
        policy->bind_level = LEVEL_NONE;
}

static char *choose_cpus(struct spec *spec)
{
    const struct policy *policy = &spec->policy;

    if (!policy_decides_binding(policy))
        choose_default_binding(spec);
    if (policy->bind_level == LEVEL_NONE && !policy->cpu_list && !policy->listed_count)
        return NULL;
    spec->plan.cpus = allocate(spec->plan.size, sizeof(*spec->plan.cpus));
    return mapper_bind(policy, spec->plan.size, spec->plan.cpus);
}

pmix_status_t plan_make(struct spec *spec, uint32_t running, char **problem)
{
    struct nodes nodes = nodes_of(spec, &(struct app){0}, cpu_slots);
    bool size_is_default = spec->apps[0].size == 0 && spec->apps[0].hosts.count == 0;
    uint64_t size = settle_sizes(spec, &nodes);

    spec->plan.size = (uint32_t)size;
    *problem = check_machine(spec, &nodes);
    if (*problem)
        return PMIX_ERR_JOB_FAILED_TO_MAP;
    *problem = check_fit(spec, size + running);
    if (*problem)
        return PMIX_ERR_JOB_INSUFFICIENT_RESOURCES;
    *problem = choose_cpus(spec);
    if (*problem)
        return PMIX_ERR_JOB_FAILED_TO_MAP;
    if (size_is_default && nodes.manager != MANAGER_NONE && nodes.other)
        warn_of_idle_nodes(spec, &nodes);
    return PMIX_SUCCESS;
}
