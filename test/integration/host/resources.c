/* What a host sets up around its jobs: resources, inventory, and applications' environment. */
#include "support/cluster.h"
#include "support/outcome.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NESTED(name, ...)                                                                          \
    INFO(name, PMIX_DATA_ARRAY, darray,                                                            \
         (&(pmix_data_array_t){PMIX_INFO,                                                          \
                               sizeof((pmix_info_t[]){__VA_ARGS__}) / sizeof(pmix_info_t),         \
                               (pmix_info_t[]){__VA_ARGS__}}))
#define NODE(name, ...) NESTED(PMIX_NODE_INFO_ARRAY, TEXT_INFO(PMIX_HOSTNAME, name), __VA_ARGS__)
#define ID(id) INFO(PMIX_NODEID, PMIX_UINT32, uint32, id)
#define NUMBERED(id, ...) NESTED(PMIX_NODE_INFO_ARRAY, ID(id), __VA_ARGS__)
#define DEVICE(id) NESTED(PMIX_FABRIC_DEVICE, TEXT_INFO(PMIX_DEVICE_ID, id))
#define VARIABLE(how, name, text)                                                                  \
    {                                                                                              \
        .key = {how}, .value = { PMIX_ENVAR, .data.envar = {(char *)(name), (char *)(text), ':'} } \
    }
#define REGISTER(...) CHECK_OK(PMIx_server_register_resources(INFOS(__VA_ARGS__), NULL, NULL))
#define DEREGISTER(...) CHECK_OK(PMIx_server_deregister_resources(INFOS(__VA_ARGS__), NULL, NULL))

/* NULL if it is not there. */
static const pmix_value_t *fact(const char *node, const char *key)
{
    static pmix_value_t *value;
    pmix_info_t directives[] = {FLAG(PMIX_OPTIONAL), FLAG(PMIX_NODE_INFO),
                                TEXT_INFO(PMIX_HOSTNAME, node)};

    PMIx_Value_free(value, 1);
    value = NULL;
    PMIx_Get(peer(PMIX_RANK_WILDCARD), key, directives, node ? 3 : 1, &value);
    return value;
}

static void change_resources(void)
{
    struct outcome added = {0}, removed = {0};

    REGISTER(NODE("early", FLAG("up")), NUMBERED(9, FLAG("up")), DEVICE("loose"));
    DEREGISTER(FLAG(PMIX_NODE_INFO_ARRAY), DEVICE("loose"));
    CHECK_OK(PMIx_server_register_resources(
        INFOS(TEXT_INFO("site", "old"), TEXT_INFO("queue", "all"), TEXT_INFO("gone", "soon"),
              NODE("node0", TEXT_INFO("rack", "1"), TEXT_INFO("gpu", "yes")),
              NODE("node1", TEXT_INFO("rack", "2"))),
        NULL, NULL));
    CHECK_OK(PMIx_server_register_resources(
        INFOS(TEXT_INFO("site", "new"),
              NODE("node0", NESTED(PMIX_FABRIC_DEVICES, DEVICE("a"), DEVICE("b")))),
        outcome_op, &added));
    CHECK_OK(outcome_await(&added));
    CHECK_OK(PMIx_server_deregister_resources(
        INFOS(FLAG("gone"), NODE("node0", FLAG("gpu")), TEXT_INFO(PMIX_DEVICE_ID, "a"),
              NESTED(PMIX_NODE_INFO_ARRAY, TEXT_INFO(PMIX_HOSTNAME, "node1"))),
        outcome_op, &removed));
    CHECK_OK(outcome_await(&removed));
    CHECK_STATUS(PMIx_server_deregister_resources(INFOS(FLAG("gone")), NULL, NULL),
                 PMIX_ERR_NOT_FOUND);
}

static void name_own_queue(const struct job *job, void *list)
{
    CHECK_OK(PMIx_Info_list_add(list, "queue", job->name, PMIX_STRING));
}

RANK_SCENARIO(read_resources)
{
    CHECK_STR(fact(NULL, "site")->data.string, "new");
    CHECK_STR(fact(NULL, "queue")->data.string, me.nspace);
    CHECK_STR(fact("node0", "rack")->data.string, "1");
    CHECK(!fact("early", "up") && !fact(NULL, PMIX_FABRIC_DEVICE));
    CHECK(!fact(NULL, "gone") && !fact("node0", "gpu") && !fact("node1", "rack"));

    const pmix_data_array_t *devices = fact("node0", PMIX_FABRIC_DEVICES)->data.darray;
    CHECK_EQ(devices->size, 1);
    const pmix_info_t *left = ((pmix_info_t *)devices->array)->value.data.darray->array;
    CHECK_STR(left->value.data.string, "b");
}

Test(resources, reach_later_jobs_unless_those_have_their_own)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = read_resources}},
                .after_init = change_resources, .edit_job_data = name_own_queue);
}

enum {
    MANY_NODES = 20000
};

static void set_rack(const char *node, const char *rack)
{
    REGISTER(NODE(node, TEXT_INFO("rack", rack)));
}

/* Whatever goes, or has no name, changes how the nodes after it are found. */
static void register_many_nodes(void)
{
    static pmix_info_t nodes[MANY_NODES];

    for (int i = 0; i < MANY_NODES; i++)
        CHECK_OK(PMIx_Info_xfer(&nodes[i], &(pmix_info_t)NODE(textf("far%d", i), FLAG("up"))));
    CHECK_OK(PMIx_server_register_resources(nodes, MANY_NODES, NULL, NULL));
    set_rack("far7", "old");
    CHECK_OK(PMIx_server_deregister_resources(
        INFOS(NESTED(PMIX_NODE_INFO_ARRAY, TEXT_INFO(PMIX_HOSTNAME, "far1"))), NULL, NULL));
    set_rack("far7", "new");
    set_rack("far1", "back");
    CHECK_OK(PMIx_server_register_resources(INFOS(NUMBERED(99, FLAG("up")), NODE("late", ID(99))),
                                            NULL, NULL));
    set_rack("late", "last");
}

RANK_SCENARIO(read_many_nodes)
{
    CHECK_STR(fact("far7", "rack")->data.string, "new");
    CHECK_STR(fact("far1", "rack")->data.string, "back");
    CHECK_STR(fact("late", "rack")->data.string, "last");
    CHECK(fact("far7", "up") && fact("far19999", "up") && fact("late", "up"));
    CHECK(!fact("far1", "up") && !fact("far8", "rack"));
}

Test(resources, of_many_nodes_stay_with_their_nodes)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = read_many_nodes}},
                .after_init = register_many_nodes);
}

enum {
    BATCH = 20,
    LAST_ID = 3 * MANY_NODES
};

/* In quadratic time this would take minutes. */
static void come_and_go_by_id(void)
{
    pmix_info_t facts[BATCH][2], nodes[BATCH];
    pmix_data_array_t arrays[BATCH];

    for (uint32_t step = 0; step < 2 * LAST_ID - BATCH; step++) {
        bool coming = step < LAST_ID;
        uint32_t at = step % BATCH;

        facts[at][0] = (pmix_info_t)ID(step % LAST_ID + 1);
        facts[at][1] = (pmix_info_t)FLAG("up");
        arrays[at] = (pmix_data_array_t){PMIX_INFO, coming ? 2 : 1, facts[at]};
        nodes[at] = (pmix_info_t)INFO(PMIX_NODE_INFO_ARRAY, PMIX_DATA_ARRAY, darray, &arrays[at]);
        if (at == BATCH - 1)
            CHECK_OK(coming ? PMIx_server_register_resources(nodes, BATCH, NULL, NULL)
                            : PMIx_server_deregister_resources(nodes, BATCH, NULL, NULL));
    }
    REGISTER(NODE("gone", ID(7)), NODE("kept", ID(LAST_ID)));
}

RANK_SCENARIO(read_those_left)
{
    CHECK(fact("kept", "up") && !fact("gone", "up"));
}

Test(resources, of_nodes_with_only_an_id_come_and_go_in_linear_time)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = read_those_left}},
                .after_init = come_and_go_by_id);
}

static void name_nodes_two_ways(void)
{
    REGISTER(NUMBERED(5, TEXT_INFO("rack", "old"), FLAG("up")),
             NODE("far", TEXT_INFO("row", "old")));
    REGISTER(NODE("far", ID(5), TEXT_INFO("row", "new")), NODE("far", TEXT_INFO("rack", "newer")));
    REGISTER(NESTED(PMIX_NODE_INFO_ARRAY, INFO(PMIX_NODEID, PMIX_INT, integer, 5), FLAG("gpu")));
    DEREGISTER(NODE("far", FLAG("gpu")));
    REGISTER(INFO(PMIX_NODE_INFO_ARRAY, PMIX_DATA_ARRAY, darray, NULL)); /* says nothing */
}

RANK_SCENARIO(read_one_node)
{
    CHECK_STR(fact("far", "row")->data.string, "new");
    CHECK_STR(fact("far", "rack")->data.string, "newer");
    CHECK(fact("far", "up") && !fact("far", "gpu"));
}

Test(resources, given_by_name_and_by_id_are_of_one_node)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = read_one_node}},
                .after_init = name_nodes_two_ways);
}

static void register_nonsense(void)
{
    const pmix_info_t nonsense[] = {NESTED(PMIX_NODE_INFO_ARRAY, FLAG("up")),
                                    TEXT_INFO(PMIX_NODE_INFO_ARRAY, "node0"),
                                    TEXT_INFO(PMIX_LOCAL_PEERS, "all")};

    for (size_t i = 0; i < sizeof nonsense / sizeof *nonsense; i++)
        CHECK_STATUS(PMIx_server_register_resources(INFOS(FLAG("site"), nonsense[i]), NULL, NULL),
                     PMIX_ERR_BAD_PARAM);
}

RANK_SCENARIO(read_nothing)
{
    CHECK(!fact(NULL, "site"));
}

Test(resources, that_no_job_could_take_are_refused_whole)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = read_nothing}}, .after_init = register_nonsense);
}

RANK_SCENARIO(read_topology)
{
    CHECK_CONTAINS(fact(NULL, PMIX_HWLOC_XML_V2)->data.string, "mlx5_0");
    CHECK_STR(fact(NULL, PMIX_SERVER_NSPACE)->data.string, "daemons");
}

SCENARIO(serve_a_singleton)
{
    setenv("HWLOC_XMLFILE", SOURCE_DIR "/test/data/two-packages.xml", 1);
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SINGLETON, "lone.0"),
                                          FLAG(PMIX_SERVER_SHARE_TOPOLOGY),
                                          TEXT_INFO(PMIX_SERVER_NSPACE, "daemons"))));
    await_client(start_client(proc_of("lone", 0), read_topology));
    CHECK_OK(PMIx_server_finalize());
}

Test(resources, of_the_server_reach_the_singleton_that_started_it)
{
    RUN_OK("%s", scenario_command(serve_a_singleton));
}

/* Plays the scheduler too, which is given the same inventory for a second node. */
static void on_inventory(pmix_status_t status, pmix_info_t *info, size_t count, void *outcome,
                         pmix_release_cbfunc_t release, void *release_data)
{
    CHECK_OK(status);
    CHECK_OK(PMIx_server_deliver_inventory(info, count, NULL, 0, NULL, NULL));

    pmix_info_t *name = info->value.data.darray->array;
    CHECK_STR(name->value.data.string, textf("node%d", this_node));
    name->value.data.string[strlen("node")] ^= 1;
    CHECK_OK(PMIx_server_deliver_inventory(info, count, NULL, 0, outcome_op, outcome));
    release(release_data);
}

static void take_inventory(void)
{
    struct outcome delivered = {0};

    setenv("HWLOC_XMLFILE", SOURCE_DIR "/test/data/two-packages.xml", 1);
    CHECK_OK(PMIx_server_collect_inventory(NULL, 0, on_inventory, &delivered));
    CHECK_OK(outcome_await(&delivered));
}

RANK_SCENARIO(read_inventory)
{
    CHECK_CONTAINS(fact(textf("node%u", me.rank), PMIX_HWLOC_XML_V2)->data.string, "mlx5_0");
    CHECK(!fact(textf("node%u", 1 - me.rank), PMIX_HWLOC_XML_V2));
    CHECK_EQ(fact("node0", PMIX_FABRIC_DEVICES)->data.darray->size, 2);
    CHECK_EQ(fact("node1", PMIX_FABRIC_DEVICES)->data.darray->size, 2);
}

Test(resources, the_inventory_is_the_topology_and_its_devices)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = read_inventory}},
                .after_init = take_inventory);
}

static void on_setup(pmix_status_t status, pmix_info_t info[], size_t count, void *outcome,
                     pmix_op_cbfunc_t release, void *release_data)
{
    CHECK_OK(status);
    CHECK_STATUS(PMIx_server_setup_local_support((pmix_nspace_t){"none"}, info, count, NULL, NULL),
                 PMIX_ERR_NOT_FOUND);
    CHECK_OK(
        PMIx_server_setup_local_support((pmix_nspace_t){"job0"}, info, count, outcome_op, outcome));
    release(PMIX_SUCCESS, release_data);
}

static void set_up(const pmix_proc_t *proc)
{
    struct outcome outcome = {0};

    if (strcmp(proc->nspace, "job0") != 0)
        return;
    setenv("OMPI_MCA_harvested", "a=b", 1);
    setenv("MPIR_CVAR_OTHER_MODEL", "1", 1);
    CHECK_OK(PMIx_server_setup_application(
        proc->nspace,
        INFOS(FLAG(PMIX_SETUP_APP_ALL), TEXT_INFO(PMIX_PROGRAMMING_MODEL, "ompi"),
              VARIABLE(PMIX_SET_ENVAR, "SET", "new"), VARIABLE(PMIX_ADD_ENVAR, "KEPT", "new"),
              VARIABLE(PMIX_ADD_ENVAR, "ADDED", "new"), TEXT_INFO(PMIX_UNSET_ENVAR, "UNSET"),
              VARIABLE(PMIX_PREPEND_ENVAR, "LIST", "0"), VARIABLE(PMIX_APPEND_ENVAR, "LIST", "3"),
              VARIABLE(PMIX_FIRST_ENVAR, "LIST", "2"), VARIABLE(PMIX_APPEND_ENVAR, "FRESH", "1"),
              NESTED(PMIX_ALLOC_FABRIC, TEXT_INFO(PMIX_ALLOC_FABRIC_ID, "my.net"),
                     FLAG(PMIX_ALLOC_FABRIC_SEC_KEY))),
        on_setup, &outcome));
    CHECK_OK(outcome_await(&outcome));
    unsetenv("OMPI_MCA_harvested");
    unsetenv("MPIR_CVAR_OTHER_MODEL");
    CHECK_STATUS(PMIx_server_setup_local_support(
                     proc->nspace, INFOS(VARIABLE(PMIX_SET_ENVAR, "A=B", "")), NULL, NULL),
                 PMIX_ERR_BAD_PARAM);
}

static const char *shown(const char *name)
{
    return getenv(name) ? getenv(name) : "-";
}

/* As a host does that has forked, and will exec with its own environment. */
SCENARIO(set_up_in_place)
{
    const pmix_proc_t *proc = proc_of("job", 0);

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_register_nspace(proc->nspace, 1, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_server_setup_local_support(
        proc->nspace,
        INFOS(TEXT_INFO(PMIX_UNSET_ENVAR, "UNSET"), VARIABLE(PMIX_APPEND_ENVAR, "LIST", "2")), NULL,
        NULL));
    CHECK_OK(PMIx_server_setup_fork(proc, &environ));
    CHECK_STR(textf("%s %s", shown("UNSET"), shown("LIST")), "- 1:2");
    CHECK_OK(PMIx_server_finalize());
}

Test(resources, an_applications_setup_can_change_the_hosts_own_environment)
{
    RUN_OK("UNSET=old LIST=1 %s", scenario_command(set_up_in_place));
}

RANK_SCENARIO(read_environment)
{
    const char *names[] = {"OMPI_MCA_harvested",
                           "MPIR_CVAR_OTHER_MODEL",
                           "SET",
                           "KEPT",
                           "ADDED",
                           "UNSET",
                           "LIST",
                           "FRESH"};
    const char *values = "";

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        values = textf("%s%s ", values, shown(names[i]));
    if (strcmp(me.nspace, "job0") != 0) {
        CHECK_STR(values, "- - old old - old 1:2 - ");
        return;
    }
    CHECK_STR(values, "a=b - new old new - 2:0:1:3 1 ");

    const pmix_data_array_t *net = fact(NULL, "my.net")->data.darray;
    CHECK_EQ(find_info(net->array, net->size, PMIX_ALLOC_FABRIC_SEC_KEY)->data.bo.size, 16);
}

Test(resources, an_applications_setup_reaches_its_ranks_and_no_others)
{
    setenv("SET", "old", 1);
    setenv("KEPT", "old", 1);
    setenv("UNSET", "old", 1);
    setenv("LIST", "1:2", 1);
    for (int in_child = 0; in_child < 2; in_child++)
        RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = read_environment},
                             {.ranks = 1, .scenario = read_environment}},
                    .before_client = set_up, .sets_up_in_child = in_child);
}
