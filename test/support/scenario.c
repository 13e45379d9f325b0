/* The main function of every integration test, and the short forms that scenarios use. */
#include "support/scenario.h"

#include "support/allocation.h"
#include "support/mock_host.h"

#include <dlfcn.h>
#include <pmix_server.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct scenario {
    const char *name;
    scenario_fn *body;
    bool is_rank;
    struct scenario *next;
};

static struct scenario *scenarios;
char **scenario_args;
pmix_proc_t me;

void add_scenario(const char *name, scenario_fn *body, bool is_rank)
{
    struct scenario *scenario = keep(malloc(sizeof *scenario));

    *scenario = (struct scenario){name, body, is_rank, scenarios};
    scenarios = scenario;
}

char **scenario_argv(scenario_fn *body)
{
    const struct scenario *scenario = scenarios;
    char **argv = keep(calloc(4, sizeof *argv));

    while (scenario && scenario->body != body)
        scenario = scenario->next;
    CHECK(scenario);
    argv[0] = keep(realpath("/proc/self/exe", NULL));
    argv[1] = "--scenario";
    argv[2] = (char *)scenario->name;
    return argv;
}

const char *scenario_command(scenario_fn *body)
{
    char **argv = scenario_argv(body);

    return textf("%s %s %s", quoted(argv[0]), argv[1], argv[2]);
}

pmix_app_t scenario_app(scenario_fn *body, int ranks)
{
    char **argv = scenario_argv(body);

    return (pmix_app_t){.cmd = argv[0], .argv = argv, .maxprocs = ranks};
}

pid_t start_client(const pmix_proc_t *proc, scenario_fn *body)
{
    char **env = PMIx_Argv_copy(environ);
    char **argv = scenario_argv(body);

    CHECK_OK(PMIx_server_setup_fork(proc, &env));
    pid_t child = fork();
    if (child == 0) {
        execve(argv[0], argv, env);
        _exit(1);
    }
    PMIx_Argv_free(env);
    return child;
}

void await_client(pid_t child)
{
    int status;

    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

void serve_one_client(scenario_fn *client)
{
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    await_client(start_client(proc_of("job0", 0), client));
    CHECK_OK(PMIx_server_finalize());
}

static int play(const char *name, char **args)
{
    const struct scenario *scenario = scenarios;
    const char *nspace = getenv("PMIX_NAMESPACE"), *rank = getenv("PMIX_RANK");

    reporter = nspace && rank ? textf("%s, rank %s of %s", name, rank, nspace) : name;
    while (scenario && strcmp(scenario->name, name) != 0)
        scenario = scenario->next;
    CHECK(scenario);
    scenario_args = args;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (scenario->is_rank)
        CHECK_OK(PMIx_Init(&me, NULL, 0));
    scenario->body();
    if (scenario->is_rank)
        CHECK_OK(PMIx_Finalize(NULL, 0));
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc >= 3 && strcmp(argv[1], "--scenario") == 0)
        return play(argv[2], argv + 3);

    struct criterion_test_set *tests = criterion_initialize();
    bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const pmix_proc_t *proc_of(const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t *proc = keep(malloc(sizeof *proc));

    PMIx_Load_procid(proc, nspace, rank);
    return proc;
}

const pmix_proc_t *peer(pmix_rank_t rank)
{
    return proc_of(me.nspace, rank);
}

void put_string(const char *key, const char *text)
{
    pmix_value_t value = {.type = PMIX_STRING, .data.string = (char *)text};

    CHECK_OK(PMIx_Put(PMIX_GLOBAL, key, &value));
}

static pmix_value_t *get_value(const pmix_proc_t *proc, const char *key)
{
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(proc, key, NULL, 0, &value);

    if (status != PMIX_SUCCESS)
        FAIL("Get of %s from rank %d of %s gave %s", key, proc ? (int)proc->rank : (int)me.rank,
             proc ? proc->nspace : me.nspace, PMIx_Error_string(status));
    return value;
}

const char *get_string(const pmix_proc_t *proc, const char *key)
{
    pmix_value_t *value = get_value(proc, key);

    CHECK_EQ(value->type, PMIX_STRING);
    const char *text = keep(value->data.string);
    free(value);
    return text;
}

long long get_number(const pmix_proc_t *proc, const char *key)
{
    pmix_value_t *value = get_value(proc, key);
    int64_t number = 0;

    CHECK_OK(PMIx_Value_get_number(value, &number, PMIX_INT64));
    free(value);
    return number;
}

void barrier(void)
{
    CHECK_OK(PMIx_Fence(NULL, 0, NULL, 0));
}

void exchange(void)
{
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Fence(NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA))));
}

void die(void)
{
    raise(SIGKILL);
    abort();
}

const pmix_value_t *find_info(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(info[i].key, key) == 0)
            return &info[i].value;
    }
    return NULL;
}

/* These two live in the build of the library that a cluster with `failing_allocations` loads. */

void fail_allocation(long nth)
{
    void (*in_library)(long) = (void (*)(long))dlsym(RTLD_NEXT, "fail_allocation");

    CHECK(in_library);
    in_library(nth);
}

bool allocation_failed(void)
{
    bool (*in_library)(void) = (bool (*)(void))dlsym(RTLD_NEXT, "allocation_failed");

    CHECK(in_library);
    return in_library();
}
