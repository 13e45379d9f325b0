/* A scenario is a function of a test file that runs in a process of its own: the test's program,
 * started again with `--scenario NAME`. It passes by returning.
 *
 *     RANK_SCENARIO(greet)
 *     {
 *         put_string("word", "hello");
 *         exchange();
 *         CHECK_STR(get_string(peer(0), "word"), "hello");
 *     }
 *
 *     Test(greeting, arrives)
 *     {
 *         RUN_OK("pmixrun -n 4 %s", scenario_command(greet));
 *     }
 */
#ifndef SUPPORT_SCENARIO_H
#define SUPPORT_SCENARIO_H

#include "support/command.h"

#include <criterion/criterion.h>
#include <pmix.h>

typedef void scenario_fn(void);

/* A bare process: a tool, a host, or a rank that calls PMIx_Init itself. */
#define SCENARIO(name) DEFINE_SCENARIO(name, false)
/* A rank. PMIx_Init comes before the body and sets `me`, and PMIx_Finalize comes after. */
#define RANK_SCENARIO(name) DEFINE_SCENARIO(name, true)

#define DEFINE_SCENARIO(name, is_rank)                                                             \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_scenario(#name, name, is_rank);                                                        \
    }                                                                                              \
    static void name(void)
void add_scenario(const char *name, scenario_fn *body, bool is_rank);

/* Three ways to start one. Words that follow the command reach it as `scenario_args`. */
const char *scenario_command(scenario_fn *body);
char **scenario_argv(scenario_fn *body);
/* For PMIx_Spawn. Nothing in it is the caller's to free. */
pmix_app_t scenario_app(scenario_fn *body, int ranks);

/* For a scenario that is a host: starts another as that process, and checks that it passes. */
pid_t start_client(const pmix_proc_t *proc, scenario_fn *body);
void await_client(pid_t child);
/* A whole host: that of mock_host.h, with the scenario as rank 0 of job0. */
void serve_one_client(scenario_fn *client);

extern char **scenario_args;
extern pmix_proc_t me;

/* Short forms of common calls. They check the status, and what they return needs no freeing. */
const pmix_proc_t *proc_of(const char *nspace, pmix_rank_t rank);
/* A rank of the caller's own job, or PMIX_RANK_WILDCARD. */
const pmix_proc_t *peer(pmix_rank_t rank);
void put_string(const char *key, const char *text);
const char *get_string(const pmix_proc_t *proc, const char *key);
/* A value of any integer type. */
long long get_number(const pmix_proc_t *proc, const char *key);
/* A fence over the job, without data. */
void barrier(void);
/* Commit, and a fence over the job that collects data. */
void exchange(void);
/* Ends this process by SIGKILL. */
_Noreturn void die(void);

/* Static, since a program that holds the library's objects has another function of this name. */
static inline pmix_rank_t job_size(void)
{
    return (pmix_rank_t)get_number(peer(PMIX_RANK_WILDCARD), PMIX_JOB_SIZE);
}

/* The value under a key, or NULL. */
const pmix_value_t *find_info(const pmix_info_t info[], size_t count, const char *key);

/* Initialisers of infos that own nothing, as in `pmix_info_t info[] = {FLAG(PMIX_OPTIONAL)}`. */
#define INFO(name, kind, member, content)                                                          \
    {                                                                                              \
        .key = {name}, .value = {.type = (kind), .data.member = (content) }                        \
    }
#define FLAG(name) INFO(name, PMIX_BOOL, flag, true)
#define TEXT_INFO(name, text) INFO(name, PMIX_STRING, string, (char *)(text))
#define INT_INFO(name, number) INFO(name, PMIX_INT, integer, number)
/* Two arguments of a call, the array and its length: `PMIx_Fence(NULL, 0, INFOS(FLAG(...)))`. */
#define INFOS(...)                                                                                 \
    (pmix_info_t[]){__VA_ARGS__}, sizeof((pmix_info_t[]){__VA_ARGS__}) / sizeof(pmix_info_t)

#endif
