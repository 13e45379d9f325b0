/* How a node of the test host registers a job, starts its ranks and learns of their ends. */
#include "support/hub.h"

#include "base/buf.h"

#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct rank {
    pmix_proc_t proc;
    pid_t pid;
    int status;
    struct list link;
};

struct launch {
    const struct job *job;
    const pmix_proc_t *parent;
    pmix_app_t *apps;
    size_t napps;
    bool registered;
    pid_t *pids; /* filled in for a caller that reaps the ranks itself */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list running;
static char **nspaces;

static bool is_local(const struct job *job, int rank)
{
    return node_of(job, (pmix_rank_t)rank) == this_node;
}

static void add_number(void *list, const char *key, int number)
{
    CHECK_OK(PMIx_Info_list_add(list, key, &(uint32_t){(uint32_t)number}, PMIX_UINT32));
}

static void add_map(void *list, const char *key, struct buf *text,
                    pmix_status_t (*generate)(const char *, char **))
{
    char *map;

    /* Each item came with a separator before it. */
    CHECK_OK(generate(text->bytes + 1, &map));
    CHECK_OK(PMIx_Info_list_add(list, key, map, PMIX_STRING));
    free(map);
    buf_free(text);
}

static void add_maps(void *list, const struct job *job)
{
    struct buf names = {0}, ranks = {0};

    for (int node = 0; node < cluster.nodes; node++) {
        char separator = ';';

        for (pmix_rank_t rank = 0; rank < (pmix_rank_t)job->ranks; rank++) {
            if (node_of(job, rank) == node) {
                CHECK(buf_printf(&ranks, "%c%u", separator, rank));
                separator = ',';
            }
        }
        if (separator == ',')
            CHECK(buf_printf(&names, ",node%d", node));
    }
    add_map(list, PMIX_NODE_MAP, &names, PMIx_generate_regex);
    add_map(list, PMIX_PROC_MAP, &ranks, PMIx_generate_ppn);
}

static void add_apps(void *list, const struct launch *launch)
{
    pmix_rank_t leader = 0;

    add_number(list, PMIX_JOB_NUM_APPS, (int)launch->napps);
    for (uint32_t i = 0; i < launch->napps; leader += (pmix_rank_t)launch->apps[i++].maxprocs) {
        pmix_info_t facts[] = {
            INFO(PMIX_APPNUM, PMIX_UINT32, uint32, i),
            INFO(PMIX_APP_SIZE, PMIX_UINT32, uint32, (uint32_t)launch->apps[i].maxprocs),
            INFO(PMIX_APPLDR, PMIX_PROC_RANK, rank, leader),
        };
        pmix_data_array_t array = {.type = PMIX_INFO, .size = COUNT_OF(facts), .array = facts};

        CHECK_OK(PMIx_Info_list_add(list, PMIX_APP_INFO_ARRAY, &array, PMIX_DATA_ARRAY));
    }
}

static void register_nspace(const struct launch *launch, int local_ranks)
{
    const struct job *job = launch->job;
    void *list = PMIx_Info_list_start();
    pmix_data_array_t info = {0};

    if (!cluster.own_job_data) {
        add_number(list, PMIX_JOB_SIZE, job->ranks);
        add_number(list, PMIX_UNIV_SIZE, job->ranks);
        add_maps(list, job);
        add_apps(list, launch);
    }
    if (launch->parent) {
        CHECK_OK(PMIx_Info_list_add(list, PMIX_SPAWNED, &(bool){true}, PMIX_BOOL));
        CHECK_OK(PMIx_Info_list_add(list, PMIX_PARENT_ID, launch->parent, PMIX_PROC));
    }
    if (cluster.edit_job_data)
        cluster.edit_job_data(job, list);
    pmix_status_t status = PMIx_Info_list_convert(list, &info);
    CHECK(status == PMIX_SUCCESS || status == PMIX_ERR_EMPTY);
    PMIx_Info_list_release(list);
    CHECK_OK(
        PMIx_server_register_nspace(job->name, local_ranks, info.array, info.size, NULL, NULL));
    PMIx_Data_array_destruct(&info);
}

static void register_client(const struct job *job, int rank)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, job->name, (pmix_rank_t)rank);
    if (cluster.before_client)
        cluster.before_client(&proc);
    CHECK_OK(PMIx_server_register_client(&proc, job->uid ? job->uid : getuid(),
                                         job->uid ? job->uid : getgid(), NULL, NULL, NULL));
}

static _Noreturn void become_rank(const pmix_proc_t *proc, const pmix_app_t *app, uid_t uid,
                                  char **env)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (uid)
        CHECK(setgroups(0, NULL) == 0 && setgid(uid) == 0 && setuid(uid) == 0);
    if (app->cwd && *app->cwd)
        CHECK(chdir(app->cwd) == 0);
    if (cluster.sets_up_in_child)
        CHECK_OK(PMIx_server_setup_fork(proc, &env));
    if (cluster.before_exec)
        cluster.before_exec(proc, &env);
    execvpe(app->cmd, app->argv ? app->argv : (char *[]){app->cmd, NULL}, env);
    FAIL("cannot start %s: %m", app->cmd);
}

static char **environment_for(const pmix_app_t *app)
{
    char **env = PMIx_Argv_copy(environ);

    for (char **entry = app->env; entry && *entry; entry++) {
        char *name = strndup(*entry, strcspn(*entry, "="));

        CHECK(name && strchr(*entry, '='));
        CHECK_OK(PMIx_Setenv(name, strchr(*entry, '=') + 1, true, &env));
        free(name);
    }
    return env;
}

static void start_rank(const struct launch *launch, int number)
{
    const pmix_app_t *app = launch->apps;
    pmix_proc_t proc;

    for (int rest = number; rest >= app->maxprocs; app++)
        rest -= app->maxprocs;
    PMIx_Load_procid(&proc, launch->job->name, (pmix_rank_t)number);
    char **env = environment_for(app);
    if (!cluster.sets_up_in_child)
        CHECK_OK(PMIx_server_setup_fork(&proc, &env));
    if (cluster.before_fork)
        cluster.before_fork(&proc, &env);

    /* The lock keeps the service thread from hearing of its end before it is listed. */
    pthread_mutex_lock(&lock);
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0)
        become_rank(&proc, app, launch->job->uid, env);
    if (launch->pids) {
        launch->pids[number] = pid;
    } else {
        struct rank *rank = malloc(sizeof *rank);

        CHECK(rank);
        *rank = (struct rank){.proc = proc, .pid = pid};
        list_append(&running, &rank->link);
    }
    pthread_mutex_unlock(&lock);
    PMIx_Argv_free(env);
    if (cluster.after_fork)
        cluster.after_fork(&proc, pid);
}

/* Says whether it registered the namespace. */
static bool register_and_start(const struct launch *launch)
{
    const struct job *job = launch->job;
    enum registration order = cluster.registration;
    bool registers = !launch->registered;
    int local_ranks = 0;

    for (int rank = 0; rank < job->ranks; rank++)
        local_ranks += is_local(job, rank);
    if (!local_ranks && job->only_where_it_runs)
        return false;
    if (registers && order != CLIENTS_FIRST)
        register_nspace(launch, local_ranks);
    for (int rank = 0; registers && order != ONE_BY_ONE && rank < job->ranks; rank++) {
        if (is_local(job, rank))
            register_client(job, rank);
    }
    if (registers && order == CLIENTS_FIRST)
        register_nspace(launch, local_ranks);
    for (int rank = 0; rank < job->ranks; rank++) {
        if (!is_local(job, rank))
            continue;
        if (registers && order == ONE_BY_ONE)
            register_client(job, rank);
        start_rank(launch, rank);
    }
    return registers;
}

static bool launch_described(struct launch launch)
{
    const struct job *job = launch.job;
    char *shell[] = {"bash", "-c", (char *)job->command, NULL};
    pmix_app_t app = job->scenario
                         ? scenario_app(job->scenario, job->ranks)
                         : (pmix_app_t){.cmd = shell[0], .argv = shell, .maxprocs = job->ranks};

    launch.apps = &app;
    launch.napps = 1;
    return register_and_start(&launch);
}

void launch_job(const struct job *job, const struct message *spawn)
{
    struct launch launch = {.job = job};

    if (spawn) {
        launch.parent = spawn->procs;
        launch.apps = unpack_items(spawn, PMIX_APP, sizeof *launch.apps, &launch.napps);
    }
    if (spawn ? register_and_start(&launch) : launch_described(launch)) {
        pthread_mutex_lock(&lock);
        CHECK_OK(PMIx_Argv_append_nosize(&nspaces, job->name));
        pthread_mutex_unlock(&lock);
    }
    if (spawn)
        PMIx_App_free(launch.apps, launch.napps);
}

void host_run_job(const struct job *job, bool registered)
{
    struct job local = *job;
    pid_t *pids = calloc((size_t)job->ranks, sizeof *pids);
    int status;

    CHECK(pids && job->name[0]);
    local.first_node = this_node;
    local.nodes = 1;
    launch_described((struct launch){.job = &local, .registered = registered, .pids = pids});
    for (int rank = 0; rank < job->ranks; rank++) {
        CHECK_EQ(waitpid(pids[rank], &status, 0), pids[rank]);
        CHECK_EQ(status, 0);
    }
    if (!registered)
        PMIx_server_deregister_nspace(job->name, NULL, NULL);
    free(pids);
}

static void report_end(pmix_status_t status, void *context)
{
    struct rank *rank = context;

    (void)status;
    tell_hub((struct message){
        .kind = MESSAGE_ENDED, .number = rank->status, .procs = &rank->proc, .nprocs = 1});
    free(rank);
}

void reap_ranks(void)
{
    struct list ended = {0};

    pthread_mutex_lock(&lock);
    for (struct list *link = list_first(&running), *next; link; link = next) {
        struct rank *rank = CONTAINER_OF(link, struct rank, link);

        next = list_next(&running, link);
        if (waitpid(rank->pid, &rank->status, WNOHANG) > 0) {
            list_remove(link);
            list_append(&ended, link);
        }
    }
    pthread_mutex_unlock(&lock);

    for (struct list *link; (link = list_pop(&ended));) {
        struct rank *rank = CONTAINER_OF(link, struct rank, link);

        if (cluster.rank_ended)
            cluster.rank_ended(&rank->proc, rank->status);
        if (cluster.hides_deaths)
            report_end(PMIX_SUCCESS, rank);
        else
            PMIx_server_deregister_client(&rank->proc, report_end, rank);
    }
}

void deregister_jobs(void)
{
    pthread_mutex_lock(&lock);
    for (char **name = nspaces; name && *name; name++) {
        pmix_nspace_t nspace;

        PMIx_Load_nspace(nspace, *name);
        PMIx_server_deregister_nspace(nspace, NULL, NULL);
    }
    pthread_mutex_unlock(&lock);
}
