/* Reads an allocation's nodes, and the tasks granted on each, from what the resource manager has
 * left in the environment. Each reader adds no host if its manager is not there. */
#include "placement/allocation.h"

#include "words.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Slurm's batch, extern and interactive steps have numbers from here on. */
#define SLURM_FIRST_SPECIAL_STEP 0xfffffff0U

/* NULL for one that is empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* "4(x2),3" is 4 on each of the first two nodes, and 3 on the third. */
static bool deal_slurm_tasks(struct hosts *hosts, char *rest)
{
    size_t node = 0;

    while (rest) {
        char *repeat = strsep(&rest, ",");
        const char *count = strsep(&repeat, "(");
        uint32_t nodes = 1;
        uint32_t tasks;

        if (repeat && *repeat++ != 'x')
            return false;
        if (repeat && !number_parse(strsep(&repeat, ")"), 1, UINT32_MAX, &nodes))
            return false;
        if (!number_parse(count, 0, UINT16_MAX, &tasks))
            return false;
        for (; nodes > 0 && node < hosts->count; nodes--)
            hosts->items[node++].slots = tasks;
    }
    return true;
}

/* Under srun the step's nodes count, since the user has already chosen those among the job's. */
static char *read_slurm(struct hosts *hosts)
{
    const char *step = variable("SLURM_STEP_ID");
    const char *nodes = variable("SLURM_JOB_NODELIST");
    const char *tasks = variable("SLURM_TASKS_PER_NODE");
    uint32_t number;

    if (!variable("SLURM_JOB_ID") && !variable("SLURM_JOBID"))
        return NULL;
    if (!nodes)
        nodes = variable("SLURM_NODELIST");
    if (step && number_parse(step, 0, SLURM_FIRST_SPECIAL_STEP - 1, &number) &&
        variable("SLURM_STEP_NODELIST")) {
        nodes = variable("SLURM_STEP_NODELIST");
        tasks = variable("SLURM_STEP_TASKS_PER_NODE");
    }
    if (!tasks)
        tasks = variable("SLURM_JOB_CPUS_PER_NODE");
    if (!nodes)
        return NULL;

    char *problem = hosts_add_list(hosts, nodes);

    hosts->bare_means_all_cpus = true;
    if (problem || !tasks)
        return problem;

    char *copy = text_copy(tasks);

    if (!deal_slurm_tasks(hosts, copy))
        problem = text_format("'%s' is not a list of tasks", tasks);
    free(copy);
    return problem;
}

/* Flux puts no nodes in the environment, so its instance is asked. A task of a Flux job has been
 * placed already, and the instance around it may be the whole cluster. */
static char *read_flux(struct hosts *hosts)
{
    if (!variable("FLUX_URI") || variable("FLUX_JOB_ID"))
        return NULL;

    FILE *answer = popen("flux getattr hostlist 2>/dev/null", "re");
    char *line = NULL;
    char *problem = NULL;
    size_t size = 0;

    if (!answer)
        return text_copy("cannot run flux");
    if (getline(&line, &size, answer) > 0)
        problem = hosts_add_list(hosts, line);
    hosts->bare_means_all_cpus = true;
    free(line);
    pclose(answer);
    return problem;
}

/* A line for each task. A container may have the variable without the file. */
static char *read_pbs(struct hosts *hosts)
{
    const char *path = variable("PBS_NODEFILE");

    if (!path || access(path, F_OK) < 0)
        return NULL;
    return hosts_add_file(hosts, path);
}

/* "a 4 b 4" */
static char *read_lsf(struct hosts *hosts)
{
    const char *list = variable("LSB_MCPU_HOSTS");

    if (!list)
        list = variable("LSB_HOSTS");
    if (!list)
        return NULL;
    return hosts_add_list(hosts, list);
}

/* Each line is "HOST SLOTS QUEUE BINDING". */
static char *read_grid_engine(struct hosts *hosts)
{
    static const char blanks[] = " \t";
    const char *path = variable("PE_HOSTFILE");
    struct lines lines;
    char *line;

    if (!path || access(path, F_OK) < 0)
        return NULL;

    char *problem = lines_open(&lines, path);

    while (!problem && (line = lines_next(&lines))) {
        line += strspn(line, blanks);

        char *slots = line + strcspn(line, blanks);

        slots += strspn(slots, blanks);
        slots[strcspn(slots, blanks)] = '\0';
        if (*line)
            problem = hosts_add_list(hosts, line);
    }
    lines_close(&lines);
    return problem;
}

static const struct {
    const char *name;
    char *(*read)(struct hosts *hosts);
} managers[] = {
    [MANAGER_SLURM] = {"Slurm", read_slurm},
    [MANAGER_FLUX] = {"Flux", read_flux},
    [MANAGER_PBS] = {"PBS", read_pbs},
    [MANAGER_LSF] = {"LSF", read_lsf},
    [MANAGER_GRID_ENGINE] = {"Grid Engine", read_grid_engine},
};

/* Flux comes first, since it is often started inside another's allocation. */
static const enum manager search_order[] = {
    MANAGER_FLUX, MANAGER_SLURM, MANAGER_PBS, MANAGER_LSF, MANAGER_GRID_ENGINE,
};

char *allocation_read(struct allocation *allocation)
{
    for (size_t i = 0; i < COUNT_OF(search_order); i++) {
        enum manager manager = search_order[i];
        char *problem = managers[manager].read(&allocation->hosts);

        if (problem) {
            char *whole =
                text_format("cannot read %s's allocation: %s", manager_name(manager), problem);

            free(problem);
            return whole;
        }
        if (allocation->hosts.count > 0) {
            allocation->manager = manager;
            return NULL;
        }
        hosts_free(&allocation->hosts);
    }
    return NULL;
}

const char *manager_name(enum manager manager)
{
    return managers[manager].name;
}
