/* A debugger's front end and its daemon. The front end starts a launcher that holds its job in
 * PMIx_Init, attaches to it, and spawns a daemon there. The daemon finds the job's processes, where
 * a real one would trace them, and lets them go.
 *
 *     cc -D_GNU_SOURCE debugger.c -o debugger $(pkg-config --cflags --libs pmix)
 *     ./debugger pmixrun --stop-in-init -n 4 ./client
 */
#include <pmix_tool.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FLAG(name)                                                                                 \
    {                                                                                              \
        name, .value = { PMIX_BOOL, .data.flag = true }                                            \
    }
#define TEXT(name, text)                                                                           \
    {                                                                                              \
        name, .value = { PMIX_STRING, .data.string = (text) }                                      \
    }
#define PROC(name, process)                                                                        \
    {                                                                                              \
        name, .value = { PMIX_PROC, .data.proc = (process) }                                       \
    }

static char folder[] = "/tmp/debugger.XXXXXX", file[sizeof folder + 16];
static pmix_nspace_t launcher;
static pmix_proc_t target;
static int exit_code;
static sem_t news; /* the job is held, or the launcher has ended */

static void check(pmix_status_t status, const char *call)
{
    if (status < 0) {
        fprintf(stderr, "debugger: %s: %s\n", call, PMIx_Error_string(status));
        exit(EXIT_FAILURE);
    }
}

static int run_daemon(void)
{
    pmix_proc_t me, job;
    pmix_value_t *whom;
    pmix_info_t *results;
    size_t count;

    check(PMIx_tool_init(&me, NULL, 0), "PMIx_tool_init");
    PMIX_LOAD_PROCID(&job, me.nspace, PMIX_RANK_WILDCARD);
    check(PMIx_Get(&job, PMIX_DEBUG_TARGET, NULL, 0, &whom), "PMIx_Get");

    pmix_info_t of_target = TEXT(PMIX_NSPACE, whom->data.proc->nspace);
    pmix_query_t query = {(char *[]){PMIX_QUERY_LOCAL_PROC_TABLE, NULL}, &of_target, 1};
    check(PMIx_Query_info(&query, 1, &results, &count), "PMIx_Query_info");

    const pmix_data_array_t *table = results[0].value.data.darray;
    for (size_t i = 0; i < table->size; i++) {
        const pmix_proc_info_t *row = (const pmix_proc_info_t *)table->array + i;

        printf("rank %u is held as process %d\n", row->proc.rank, (int)row->pid);
    }
    fflush(stdout);
    PMIX_INFO_FREE(results, count);

    /* Open MPI's default handler aborts on any event, so this one must pass it by. */
    pmix_info_t release[] = {PROC(PMIX_EVENT_CUSTOM_RANGE, whom->data.proc),
                             FLAG(PMIX_EVENT_NON_DEFAULT)};
    check(PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, &me, PMIX_RANGE_CUSTOM, release, 2, NULL, NULL),
          "PMIx_Notify_event");
    PMIX_VALUE_RELEASE(whom);
    check(PMIx_tool_finalize(), "PMIx_tool_finalize");
    return 0;
}

static const pmix_value_t *find(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++) {
        if (PMIX_CHECK_KEY(&info[i], key))
            return &info[i].value;
    }
    return NULL;
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t nresults,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    const pmix_value_t *about = find(info, count, PMIX_EVENT_AFFECTED_PROC);
    const pmix_value_t *status = find(info, count, PMIX_EXIT_CODE);

    (void)id, (void)source, (void)results, (void)nresults;
    if (about && code == PMIX_READY_FOR_DEBUG) {
        target = *about->data.proc;
        sem_post(&news);
    } else if (about && PMIX_CHECK_NSPACE(about->data.proc->nspace, launcher)) {
        exit_code = status ? status->data.integer : 0;
        sem_post(&news);
    }
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

/* With no server to ask, the library starts the program itself. The launcher then writes where its
 * own server listens into the file. */
static void start_launcher(char **argv)
{
    char setting[sizeof file + 32];

    snprintf(setting, sizeof setting, PMIX_LAUNCHER_RNDZ_FILE "=%s", file);

    pmix_app_t app = {.cmd = argv[0], .argv = argv, .env = (char *[]){setting, NULL}};
    check(PMIx_Spawn(NULL, 0, &app, 1, launcher), argv[0]);
}

static void remove_folder(void)
{
    unlink(file);
    rmdir(folder);
}

static void attach(void)
{
    pmix_info_t how[] = {TEXT(PMIX_TOOL_ATTACHMENT_FILE, file),
                         FLAG(PMIX_WAIT_FOR_CONNECTION),
                         FLAG(PMIX_PRIMARY_SERVER),
                         {PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = 30}}};

    check(PMIx_tool_attach_to_server(NULL, NULL, how, 4), "PMIx_tool_attach_to_server");
}

static void start_daemon(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    pmix_app_t app = {.cmd = self, .argv = (char *[]){self, "--daemon", NULL}};
    pmix_info_t role[] = {FLAG(PMIX_DEBUGGER_DAEMONS),
                          PROC(PMIX_DEBUG_TARGET, &target),
                          {PMIX_DEBUG_DAEMONS_PER_NODE, .value = {PMIX_UINT16, .data.uint16 = 1}}};

    check(PMIx_Spawn(role, 3, &app, 1, NULL), "PMIx_Spawn");
    free(self);
}

int main(int argc, char **argv)
{
    pmix_info_t role[] = {FLAG(PMIX_LAUNCHER), FLAG(PMIX_TOOL_DO_NOT_CONNECT)};
    pmix_status_t codes[] = {PMIX_READY_FOR_DEBUG, PMIX_EVENT_JOB_END};
    pmix_proc_t me;

    if (argc < 2) {
        fputs("usage: debugger pmixrun --stop-in-init [OPTION...] PROGRAM [ARGUMENT...]\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], "--daemon") == 0)
        return run_daemon();

    sem_init(&news, 0, 0);
    check(PMIx_tool_init(&me, role, 2), "PMIx_tool_init");
    check(mkdtemp(folder) ? PMIX_SUCCESS : PMIX_ERROR, "mkdtemp");
    snprintf(file, sizeof file, "%s/server", folder);
    atexit(remove_folder);
    start_launcher(argv + 1);
    attach();

    /* Events that came before the handler have been kept for it. */
    check(PMIx_Register_event_handler(codes, 2, NULL, 0, on_event, NULL, NULL), "register");
    sem_wait(&news);
    if (target.nspace[0]) {
        start_daemon();
        sem_wait(&news);
    }
    printf("the launcher has ended with status %d\n", exit_code);
    check(PMIx_tool_finalize(), "PMIx_tool_finalize");
    return exit_code;
}
