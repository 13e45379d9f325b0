/* Finding servers, being admitted, launchers, debuggers, and what the library says it supports. */
#include "support/tools.h"
#include "support/outcome.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

TestSuite(tools, .init = confine_search);

static atomic_int admissions;

static void admit(pmix_info_t *info, size_t count, pmix_tool_connection_cbfunc_t done, void *data)
{
    const pmix_value_t *name = find_info(info, count, PMIX_NSPACE);
    pmix_proc_t tool = *proc_of(textf("tool%d", admissions++), 0);

    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, geteuid());
    done(name && strcmp(name->data.string, "unwelcome") == 0 ? PMIX_ERR_INVALID_CRED : PMIX_SUCCESS,
         &tool, data);
}

/* Its arguments are its name, and a flag to give to PMIx_server_init. It has a job, NAME.job. */
SCENARIO(host)
{
    const char *name = scenario_args[0];
    pmix_server_module_t module = {.tool_connected = admit};
    pmix_info_t infos[] = {TEXT_INFO(PMIX_SERVER_NSPACE, name), FLAG("")};

    PMIx_Load_key(infos[1].key, scenario_args[1]);
    if (PMIx_server_init(&module, infos, 2) != PMIX_SUCCESS)
        exit(3);
    CHECK_OK(PMIx_server_register_nspace(textf("%s.job", name), 0, INFOS(TEXT_INFO("home", name)),
                                         NULL, NULL));
    CHECK_OK(PMIx_Register_attributes("spawn", (char *[]){"PMIX_WDIR", "site.key", NULL}));
    CHECK_STATUS(PMIx_Register_attributes("spawn", NULL), PMIX_ERR_REPEAT_ATTR_REGISTRATION);
    mark(name);
    await_mark("done");
    printf("admitted %d\n", admissions);
    CHECK_OK(PMIx_server_finalize());
}

static struct command *start_host(const char *name, const char *flag)
{
    struct command *command = command_start("%s %s %s", scenario_command(host), name, flag);

    await_mark(name);
    return command;
}

static const char *primary(void)
{
    return get_string(&me, PMIX_SERVER_NSPACE);
}

static void check_finds(const char *name, pmix_info_t *info, size_t count)
{
    CHECK_OK(PMIx_tool_init(&me, info, count));
    CHECK(PMIx_tool_is_connected());
    CHECK_STR(primary(), name);
    CHECK_STR(get_string(proc_of(textf("%s.job", name), PMIX_RANK_WILDCARD), "home"), name);
    CHECK_OK(PMIx_tool_finalize());
    CHECK(!PMIx_Initialized());
}

SCENARIO(find_in_every_way)
{
    int descriptors;

    check_finds("b", INFOS(PID_INFO(await_mark("b"))));
    descriptors = count_descriptors(getpid());
    check_finds("a", INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "a")));
    check_finds("b", INFOS(TEXT_INFO(PMIX_TOOL_ATTACHMENT_FILE, "copy")));
    check_finds("system", INFOS(FLAG(PMIX_CONNECT_TO_SYSTEM)));
    check_finds("system", INFOS(FLAG(PMIX_CONNECT_SYSTEM_FIRST)));

    CHECK_OK(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "a"))));
    const char *uri = textf("%s", query_one(PMIX_SERVER_URI, NULL, 0)->data.string);
    CHECK_EQ(query_one(PMIX_QUERY_AVAIL_SERVERS, NULL, 0)->data.darray->size, 3);
    CHECK_OK(PMIx_tool_finalize());
    check_finds("a", INFOS(TEXT_INFO(PMIX_SERVER_URI, uri)));

    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(PID_INFO(await_mark("dead")))), PMIX_ERR_UNREACH);
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "z"))), PMIX_ERR_UNREACH);
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_URI, "a.0;tcp4://localhost:1"))),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_TOOL_ATTACHMENT_FILE, "."))),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_PIDINFO, "12"))),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_tool_finalize(), PMIX_ERR_INIT);
    CHECK_EQ(count_descriptors(getpid()), descriptors);
}

Test(tools, find_a_server_in_every_way_and_pass_over_the_dead)
{
    struct command *dead = start_host("dead", PMIX_SERVER_SYSTEM_SUPPORT);

    command_kill(dead);
    EVENTUALLY(!process_lives(await_mark("dead")));

    struct command *hosts[] = {start_host("a", PMIX_SERVER_TOOL_SUPPORT),
                               start_host("b", PMIX_SERVER_TOOL_SUPPORT),
                               start_host("system", PMIX_SERVER_SYSTEM_SUPPORT)};
    struct command *rival = RUN("%s rival " PMIX_SERVER_SYSTEM_SUPPORT, scenario_command(host));
    CHECK_EQ(rival->status, 3);
    CHECK_CONTAINS(rival->err, "it belongs to a live server");
    RUN_OK("{ printf '\\xef\\xbb\\xbf'; sed 's/=/ = /; s/$/\\r/' $TMPDIR/uvpmix.%d.*/rendezvous; } "
           ">copy",
           await_mark("b"));
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(find_in_every_way))->err,
                   "uvpmix: found no server named z\n");
    mark("done");
    for (int i = 0; i < 3; i++)
        check_success_at(HERE, command_wait(hosts[i]));
    CHECK_STR(hosts[1]->out, "admitted 2\n");
    CHECK_EQ(count_entries(getenv("TMPDIR")), 1); /* the dead one's folder */
}

SCENARIO(announce_elsewhere)
{
    CHECK_OK(PMIx_server_init(&(pmix_server_module_t){.tool_connected = admit},
                              INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "far"),
                                    FLAG(PMIX_SERVER_SYSTEM_SUPPORT),
                                    TEXT_INFO(PMIX_SYSTEM_TMPDIR, "system"),
                                    TEXT_INFO(PMIX_LAUNCHER_RENDEZVOUS_FILE, "contact"))));
    CHECK_OK(PMIx_server_register_nspace((pmix_nspace_t){"far.job"}, 0,
                                         INFOS(TEXT_INFO("home", "far")), NULL, NULL));
    mark("far");
    await_mark("done");
    CHECK_OK(PMIx_server_finalize());
}

SCENARIO(look_elsewhere)
{
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(FLAG(PMIX_CONNECT_TO_SYSTEM))), PMIX_ERR_UNREACH);
    check_finds("far",
                INFOS(FLAG(PMIX_CONNECT_TO_SYSTEM), TEXT_INFO(PMIX_SYSTEM_TMPDIR, "system")));
    check_finds("far", INFOS(TEXT_INFO(PMIX_TOOL_ATTACHMENT_FILE, "contact")));
    check_finds("session", INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "session")));
}

Test(tools, find_rendezvous_files_where_the_host_has_put_them)
{
    RUN_OK("mkdir system");

    struct command *far = command_start("%s", scenario_command(announce_elsewhere));
    start_host("session", PMIX_SERVER_SESSION_SUPPORT);
    await_mark("far");
    RUN_OK("%s", scenario_command(look_elsewhere));
    mark("done");
    check_success_at(HERE, command_wait(far));
    CHECK(count_entries("system") == 0 && access("contact", F_OK) != 0);
}

static atomic_int events;

static void count_event(size_t id, pmix_status_t code, const pmix_proc_t *source,
                        pmix_info_t info[], size_t count, pmix_info_t *results, size_t found,
                        pmix_event_notification_cbfunc_fn_t done, void *data)
{
    (void)id, (void)code, (void)source, (void)info, (void)count, (void)results, (void)found;
    events++;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

static void listen_for(pmix_status_t code)
{
    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, count_event, NULL, NULL) >= 0);
}

static const char *server_list(void)
{
    pmix_proc_t *servers;
    size_t count;
    const char *list = "";

    CHECK_OK(PMIx_tool_get_servers(&servers, &count));
    for (size_t i = 0; i < count; i++)
        list = textf("%s%s", list, servers[i].nspace);
    PMIx_Proc_free(servers, count);
    return list;
}

SCENARIO(hold_several)
{
    pmix_proc_t server, again;
    pmix_value_t *value;

    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_TOOL_DO_NOT_CONNECT))));
    CHECK(!me.nspace[0] && me.rank == PMIX_RANK_UNDEF && !PMIx_tool_is_connected());
    listen_for(PMIX_ERR_LOST_CONNECTION);
    mark("waiting");
    CHECK_OK(PMIx_tool_attach_to_server(&me, &server,
                                        INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "a"),
                                              COUNT_INFO(PMIX_CONNECT_MAX_RETRIES, 5000),
                                              COUNT_INFO(PMIX_CONNECT_RETRY_DELAY, 0))));
    CHECK_STR(me.nspace, "tool0");
    await_mark("b");
    CHECK_OK(PMIx_tool_attach_to_server(&again, &server, NULL, 0));
    CHECK_STR(server.nspace, "b");
    CHECK_STR(again.nspace, me.nspace);
    CHECK_STATUS(PMIx_tool_attach_to_server(NULL, NULL, NULL, 0), PMIX_ERR_UNREACH);
    CHECK_OK(PMIx_tool_attach_to_server(NULL, NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "b"))));
    CHECK_STR(server_list(), "ab");
    CHECK_OK(PMIx_tool_set_server(&server, NULL, 0));
    CHECK_STR(server_list(), "ba");
    CHECK_STR(get_string(proc_of("b.job", PMIX_RANK_WILDCARD), "home"), "b");

    CHECK_OK(PMIx_tool_disconnect(&server));
    CHECK_STATUS(PMIx_tool_disconnect(&server), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Get(proc_of("b.job", PMIX_RANK_WILDCARD), "home", NULL, 0, &value),
                 PMIX_ERR_UNREACH);
    CHECK_STATUS(PMIx_tool_set_server(&server, NULL, 0), PMIX_ERR_UNREACH);
    CHECK_OK(PMIx_tool_connect_to_server(NULL, INFOS(PID_INFO(await_mark("b")))));
    CHECK_STR(primary(), "b");
    CHECK_EQ(events, 0);
    kill(await_mark("a"), SIGKILL);
    EVENTUALLY(events == 1);
    CHECK_STR(server_list(), "b");
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, attach_later_and_hold_several_servers)
{
    struct command *tool = command_start("%s", scenario_command(hold_several));

    await_mark("waiting");
    start_host("a", PMIX_SERVER_TOOL_SUPPORT);
    start_host("b", PMIX_SERVER_TOOL_SUPPORT);
    check_success_at(HERE, command_wait(tool));
}

SCENARIO(be_refused)
{
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "closed"))),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "open"),
                                            TEXT_INFO(PMIX_TOOL_NSPACE, "unwelcome"))),
                 PMIX_ERR_INVALID_CRED);
    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "open"),
                                            TEXT_INFO(PMIX_TOOL_NSPACE, "open.job"))),
                 PMIX_ERR_EXISTS);
    CHECK_OK(PMIx_tool_init(
        &me, INFOS(TEXT_INFO(PMIX_TOOL_NSPACE, "mine"), COUNT_INFO(PMIX_TOOL_RANK, 7))));
    CHECK(strcmp(me.nspace, "mine") == 0 && me.rank == 7);
    CHECK_STR(primary(), "open");
    CHECK_OK(PMIx_tool_finalize());
    CHECK_OK(PMIx_tool_init(NULL, INFOS(PID_INFO(getpid()), FLAG(PMIX_TOOL_CONNECT_OPTIONAL))));
    CHECK(!PMIx_tool_is_connected());
    CHECK_OK(PMIx_tool_finalize());

    check_finds("closed",
                INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "closed"), FLAG(UVPMIX_TOOL_READ_ONLY)));
}

Test(tools, are_admitted_or_refused_by_the_host_and_may_always_look)
{
    need_root(); /* a job without ranks has no user, so only root is shown it */

    struct command *closed = start_host("closed", "nothing");
    start_host("open", PMIX_SERVER_TOOL_SUPPORT);
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(be_refused))->err, "admits no tools");
    mark("done");
    CHECK_STR(command_wait(closed)->out, "admitted 0\n");
}

static pmix_status_t pretend_to_spawn(const pmix_proc_t *proc, const pmix_info_t info[],
                                      size_t count, const pmix_app_t apps[], size_t app_count,
                                      pmix_spawn_cbfunc_t done, void *data)
{
    pmix_nspace_t name;

    (void)proc, (void)info, (void)count, (void)app_count;
    PMIx_Load_nspace(name, apps[0].cmd);
    done(PMIX_SUCCESS, name, data);
    return PMIX_SUCCESS;
}

SCENARIO(launcher)
{
    CHECK_OK(
        PMIx_tool_init(&me, INFOS(FLAG(PMIX_LAUNCHER), TEXT_INFO(PMIX_TOOL_NSPACE, "launcher"))));
    CHECK_STR(server_list(), "initiator");
    CHECK(!getenv(PMIX_LAUNCHER_RNDZ_URI) && !getenv(PMIX_LAUNCHER_RNDZ_FILE));
    CHECK_OK(PMIx_tool_set_server_module(&(pmix_server_module_t){.spawn = pretend_to_spawn}));
    listen_for(PMIX_EVENT_JOB_END);
    CHECK_OK(PMIx_Notify_event(PMIX_LAUNCHER_READY, NULL, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    EVENTUALLY(events == 1);
    CHECK_OK(PMIx_tool_finalize());
}

SCENARIO(initiator)
{
    pmix_nspace_t job;
    int keepalive[2], status;

    CHECK_OK(PMIx_tool_init(
        &me, INFOS(FLAG(PMIX_TOOL_DO_NOT_CONNECT), TEXT_INFO(PMIX_TOOL_NSPACE, "initiator"))));
    CHECK_OK(PMIx_tool_set_server_module(&(pmix_server_module_t){0}));
    listen_for(PMIX_LAUNCHER_READY);
    CHECK(pipe(keepalive) == 0 && fcntl(keepalive[1], F_SETFD, FD_CLOEXEC) == 0);

    const char *line = textf(PMIX_KEEPALIVE_PIPE "=%d " PMIX_LAUNCHER_RNDZ_URI
                                                 "=%s " PMIX_LAUNCHER_RNDZ_FILE "=contact %s",
                             keepalive[0], query_one(PMIX_SERVER_URI, NULL, 0)->data.string,
                             scenario_command(launcher));
    FILE *child = popen(line, "r"); /* NOLINT(cert-env33-c) */
    CHECK_OK(PMIx_tool_set_server(proc_of("launcher", 0), INFOS(FLAG(PMIX_WAIT_FOR_CONNECTION))));
    EVENTUALLY(events == 1);
    CHECK_CONTAINS(read_text("contact"), "nspace=launcher\n");
    CHECK_OK(PMIx_Spawn(NULL, 0, &(pmix_app_t){.cmd = "app", .maxprocs = 1}, 1, job));
    CHECK_STR(job, "app");
    CHECK_OK(PMIx_tool_set_server(&me, NULL, 0));
    CHECK(!PMIx_tool_is_connected());
    close(keepalive[1]);
    status = pclose(child);
    CHECK_EQ(status, 0);
    CHECK(access("contact", F_OK) != 0);
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, launch_through_a_launcher_that_ends_with_them)
{
    RUN_OK("%s", scenario_command(initiator));
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

RANK_SCENARIO(go_on)
{
    mark(textf("past%u", me.rank));
    await_mark("done");
}

SCENARIO(debugger)
{
    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_WAIT_FOR_CONNECTION))));
    listen_for(PMIX_READY_FOR_DEBUG);
    EVENTUALLY(events == 1);
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, hold_a_job_in_init_and_release_it)
{
    struct command *job = command_start("pmixrun --stop-in-init -n 2 %s", scenario_command(go_on));

    RUN_OK("%s", scenario_command(debugger));
    CHECK_EQ(occurrences(RUN_OK("pmixctl ps")->out, " held "), 2);
    CHECK_CONTAINS(RUN_OK("pmixctl why")->out, "a debugger's release");
    RUN_OK("pmixctl release --rank 1");
    await_mark("past1");
    CHECK(!marked("past0"));
    RUN_OK("pmixctl release");
    await_mark("past0");
    mark("done");
    check_success_at(HERE, command_wait(job));
}

SCENARIO(daemon_of_a_debugger)
{
    CHECK_OK(PMIx_tool_init(&me, NULL, 0));
    CHECK_STR(me.nspace, getenv("PMIX_NAMESPACE"));
    put_string("word", "hello");
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), "hello");
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, are_ranks_if_a_server_starts_them)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(daemon_of_a_debugger));
}

static const pmix_regattr_t *attribute(const pmix_value_t *function, const char *level,
                                       const char *key)
{
    const pmix_value_t *list =
        find_info(function->data.darray->array, function->data.darray->size, level);

    for (size_t i = 0; list->type == PMIX_DATA_ARRAY && i < list->data.darray->size; i++) {
        const pmix_regattr_t *row = (pmix_regattr_t *)list->data.darray->array + i;

        if (strcmp(row->string, key) == 0)
            return row;
    }
    return NULL;
}

static bool lists(const char *level, const char *function)
{
    pmix_info_t qualifier = FLAG("");

    PMIx_Load_key(qualifier.key, level);
    return strstr(query_one(PMIX_QUERY_ATTRIBUTE_SUPPORT, &qualifier, 1)->data.string, function);
}

SCENARIO(ask_for_attributes)
{
    char *keys[] = {PMIX_QUERY_ATTRIBUTE_SUPPORT, "PMIx_Get", "PMIx_Spawn_nb", NULL};
    pmix_info_t *results;
    size_t count;

    CHECK_OK(PMIx_tool_init(&me, NULL, 0));
    CHECK_OK(PMIx_Query_info(&(pmix_query_t){.keys = keys}, 1, &results, &count));

    const pmix_value_t *get = find_info(results, count, "PMIx_Get");
    const pmix_value_t *spawn = find_info(results, count, "PMIx_Spawn_nb");
    CHECK_STR(attribute(get, PMIX_CLIENT_ATTRIBUTES, PMIX_OPTIONAL)->name, "PMIX_OPTIONAL");
    CHECK_EQ(attribute(get, PMIX_CLIENT_ATTRIBUTES, PMIX_TIMEOUT)->type, PMIX_INT);
    CHECK(!attribute(get, PMIX_HOST_ATTRIBUTES, PMIX_OPTIONAL));
    CHECK_EQ(attribute(spawn, PMIX_HOST_ATTRIBUTES, PMIX_WDIR)->type, PMIX_STRING);
    CHECK(attribute(spawn, PMIX_HOST_ATTRIBUTES, "site.key"));
    PMIx_Info_free(results, count);
    CHECK_STR(
        query_one(PMIX_QUERY_ATTRIBUTE_SUPPORT, INFOS(FLAG(PMIX_HOST_FUNCTIONS)))->data.string,
        "PMIx_Spawn");
    CHECK(lists(PMIX_CLIENT_FUNCTIONS, "PMIx_Get,") && !lists(PMIX_CLIENT_FUNCTIONS, "_init"));
    CHECK(lists(PMIX_SERVER_FUNCTIONS, "server_init") && !lists(PMIX_SERVER_FUNCTIONS, "tool_"));
    CHECK(lists(PMIX_TOOL_FUNCTIONS, "tool_init") && !lists(PMIX_TOOL_FUNCTIONS, "PMIx_server_"));
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, learn_the_attributes_of_library_and_host)
{
    start_host("a", PMIX_SERVER_TOOL_SUPPORT);
    RUN_OK("%s", scenario_command(ask_for_attributes));
}

RANK_SCENARIO(demand_the_unknown)
{
    pmix_info_t odd = {"nobody.knows", PMIX_INFO_REQD, {PMIX_BOOL, .data.flag = true}};
    pmix_info_t kill[] = {INT_INFO(PMIX_JOB_CTRL_SIGNAL, 0), odd};
    pmix_info_t text = TEXT_INFO(PMIX_LOG_STDOUT, "no"), beat = FLAG(PMIX_MONITOR_HEARTBEAT);
    pmix_byte_object_t bytes = {"x", 1};
    pmix_pdata_t name = {.key = "name"};
    pmix_value_t *value;
    pmix_info_t *results;
    size_t count;
    pmix_fabric_t fabric = {0};
#define TRY(call)                                                                                  \
    {                                                                                              \
#call, call                                                                                \
    }
    const struct {
        const char *call;
        pmix_status_t status;
    } tries[] = {
        TRY(PMIx_Init(NULL, &odd, 1)),
        TRY(PMIx_Finalize(&odd, 1)),
        TRY(PMIx_Get(&me, PMIX_RANK, &odd, 1, &value)),
        TRY(PMIx_Fence(NULL, 0, &odd, 1)),
        TRY(PMIx_Lookup(&name, 1, &odd, 1)),
        TRY(PMIx_Unpublish(NULL, &odd, 1)),
        TRY(PMIx_Spawn(&odd, 1, &(pmix_app_t){.cmd = "true", .maxprocs = 1}, 1, NULL)),
        TRY(PMIx_Connect(&me, 1, &odd, 1)),
        TRY(PMIx_Query_info(&(pmix_query_t){(char *[]){PMIX_QUERY_NUM_PSETS, NULL}, &odd, 1}, 1,
                            &results, &count)),
        TRY(PMIx_Query_info(&(pmix_query_t){(char *[]){PMIX_QUERY_NAMESPACES, NULL}, &odd, 1}, 1,
                            &results, &count)),
        TRY(PMIx_Group_construct("group", &me, 1, &odd, 1, &results, &count)),
        TRY(PMIx_Register_event_handler(NULL, 0, &odd, 1, count_event, NULL, NULL)),
        TRY(PMIx_Job_control(&me, 1, kill, 2, NULL, NULL)),
        TRY(PMIx_Process_monitor(&beat, PMIX_MONITOR_HEARTBEAT_ALERT, &odd, 1, &results, &count)),
        TRY(PMIx_Log(&text, 1, &odd, 1)),
        TRY(PMIx_Get_credential(&odd, 1, &(pmix_byte_object_t){0})),
        TRY(PMIx_Validate_credential(&bytes, &odd, 1, &results, &count)),
        TRY(PMIx_Fabric_register(&fabric, &odd, 1)),
        TRY(PMIx_tool_init(NULL, &odd, 1)),
        TRY(PMIx_IOF_pull(&me, 1, &odd, 1, PMIX_FWD_ALL_CHANNELS, NULL, NULL, NULL)),
        TRY(PMIx_IOF_deregister(0, &odd, 1, NULL, NULL)),
        TRY(PMIx_IOF_push(&me, 1, &bytes, &odd, 1, NULL, NULL)),
        TRY(PMIx_server_init(NULL, &odd, 1)),
    };

    for (size_t i = 0; i < sizeof tries / sizeof *tries; i++) {
        if (tries[i].status != PMIX_ERR_NOT_SUPPORTED)
            printf("%s: %s\n", tries[i].call, PMIx_Error_string(tries[i].status));
    }
    /* With a qualifier that the host knows, the unknown key is merely not found. */
    pmix_info_t known = {PMIX_NSPACE, PMIX_INFO_REQD, {PMIX_STRING, .data.string = me.nspace}};
    pmix_query_t unknown = {(char *[]){"site.key", NULL}, &known, 1};
    CHECK_STATUS(PMIx_Query_info(&unknown, 1, &results, &count), PMIX_ERR_NOT_FOUND);
}

Test(tools, have_an_unknown_required_directive_refused_everywhere)
{
    CHECK_STR(RUN_OK("pmixrun -n 1 %s", scenario_command(demand_the_unknown))->out, "");
}

SCENARIO(stop_the_thread)
{
    struct outcome before = {0};

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_register_nspace((pmix_nspace_t){"job"}, 0, NULL, 0, outcome_op, &before));
    PMIx_Progress_thread_stop(INFOS(FLAG(PMIX_PROGRESS_THREAD_FLUSH)));
    CHECK_EQ(before.calls, 1);
    mark("stopped");
    await_mark("done");
    CHECK_OK(PMIx_server_finalize());
}

static void *stop_often(void *unused)
{
    for (int i = 0; i < 200; i++)
        PMIx_Progress_thread_stop(NULL, 0);
    return unused;
}

SCENARIO(stop_from_two_threads)
{
    pthread_t other;

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_EQ(pthread_create(&other, NULL, stop_often, NULL), 0);
    stop_often(NULL);
    CHECK_EQ(pthread_join(other, NULL), 0);
    CHECK_OK(PMIx_server_finalize());
}

Test(progress_thread, can_be_stopped_by_two_threads_at_once)
{
    RUN_OK("%s", scenario_command(stop_from_two_threads));
}

SCENARIO(get_no_answer)
{
    CHECK_STATUS(
        PMIx_tool_init(NULL, INFOS(PID_INFO(await_mark("stopped")), INT_INFO(PMIX_TIMEOUT, 1))),
        PMIX_ERR_TIMEOUT);
    mark("done");
}

Test(tools, give_up_on_a_server_whose_thread_is_stopped)
{
    struct command *stopped = command_start("%s", scenario_command(stop_the_thread));

    CHECK_CONTAINS(RUN_OK("%s", scenario_command(get_no_answer))->err, "does not answer");
    check_success_at(HERE, command_wait(stopped));
}

SCENARIO(serve_under_a_fixed_name)
{
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "fixed"))));
    mark(scenario_args[0]);
    await_mark(textf("after%s", scenario_args[0]));
    CHECK_OK(PMIx_server_finalize());
}

SCENARIO(ask_each_server_for_its_uri)
{
    CHECK_OK(PMIx_tool_init(NULL, INFOS(FLAG(PMIX_TOOL_DO_NOT_CONNECT))));
    for (int i = 0; i < 2; i++) {
        pid_t pid = await_mark(textf("%d", i));
        pmix_proc_t server;

        CHECK_OK(PMIx_tool_attach_to_server(NULL, &server,
                                            INFOS(PID_INFO(pid), FLAG(UVPMIX_TOOL_READ_ONLY))));
        CHECK_CONTAINS(query_one(PMIX_SERVER_URI, NULL, 0)->data.string,
                       textf("/uvpmix.%d.", (int)pid));
        CHECK_OK(PMIx_tool_disconnect(&server));
        mark(textf("after%d", i));
    }
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, get_the_new_uri_of_a_server_that_has_started_again)
{
    RUN_OK("for i in 0 1; do %s $i || exit; done & %s && wait $!",
           scenario_command(serve_under_a_fixed_name),
           scenario_command(ask_each_server_for_its_uri));
}

SCENARIO(leave_a_stopped_server)
{
    pid_t server = (pid_t)strtol(scenario_args[0], NULL, 10);

    CHECK_OK(PMIx_tool_init(NULL, INFOS(PID_INFO(server))));
    kill(server, SIGSTOP);
    EVENTUALLY(process_stopped(server));
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, can_leave_a_server_that_has_been_stopped)
{
    struct command *run = command_start("exec pmixrun -n 1 sh -c 'echo up; sleep 600'");
    EVENTUALLY(command_printed(run, "up"));
    RUN_OK("%s %d", scenario_command(leave_a_stopped_server), (int)run->pid);
}

RANK_SCENARIO(say_something_odd)
{
    pmix_byte_object_t credential;

    put_string("word", "two\nlines\033[2J");
    exchange();
    CHECK_OK(PMIx_Get_credential(INFOS(TEXT_INFO(PMIX_CREDENTIAL, "password")), &credential));
    PMIx_Byte_object_destruct(&credential);
    printf("%s", getenv("UVPMIX_SERVER_SECRET"));
}

Test(tools, trace_each_message_on_one_line)
{
    struct command *run =
        RUN_OK("UVPMIX_TRACE=1 pmixrun -n 1 %s", scenario_command(say_something_odd));

    CHECK_EQ(occurrences(run->err, "\n"), occurrences(run->err, "uvpmix: "));
    CHECK_EQ(occurrences(run->err, "last=true word(PMIX_GLOBAL)=PMIX_STRING \"two"), 2);
    CHECK_EQ(occurrences(run->err, " fence #3 "), 4);
    CHECK(!strchr(run->err, '\033') && !strstr(run->err, run->out));
    CHECK(strstr(run->err, PMIX_CREDENTIAL "=(hidden)") && !strstr(run->err, "password"));

    run = RUN_OK("UVPMIX_TRACE=1 pmixrun -n 1 bash -c 'for c in \"init pmi_version=1 "
                 "pmi_subversion=1\" finalize; do echo cmd=$c >&$PMI_FD; read -r <&$PMI_FD; done'");
    CHECK_CONTAINS(run->err, ":0 pmi cmd=init pmi_version=1 pmi_subversion=1\n");
    CHECK_CONTAINS(run->err, ":0 pmi cmd=finalize_ack");
}
