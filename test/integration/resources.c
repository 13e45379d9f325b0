/* What a host sets up around its jobs: resources, inventory, and applications' environment. */
#include "support/cluster.h"
#include "support/outcome.h"

#include <stdlib.h>
#include <string.h>

#define NESTED(name, ...)                                                                          \
    INFO(name, PMIX_DATA_ARRAY, darray,                                                            \
         (&(pmix_data_array_t){PMIX_INFO,                                                          \
                               sizeof((pmix_info_t[]){__VA_ARGS__}) / sizeof(pmix_info_t),         \
                               (pmix_info_t[]){__VA_ARGS__}}))
#define NODE(name, ...) NESTED(PMIX_NODE_INFO_ARRAY, TEXT_INFO(PMIX_HOSTNAME, name), __VA_ARGS__)
#define DEVICE(id) NESTED(PMIX_FABRIC_DEVICE, TEXT_INFO(PMIX_DEVICE_ID, id))
#define VARIABLE(how, name, text)                                                                  \
    {                                                                                              \
        .key = {how}, .value = { PMIX_ENVAR, .data.envar = {(char *)(name), (char *)(text), ':'} } \
    }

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
    CHECK_OK(
        PMIx_server_register_resources(INFOS(NODE(node, TEXT_INFO("rack", rack))), NULL, NULL));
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
    CHECK_OK(PMIx_server_register_resources(
        INFOS(NESTED(PMIX_NODE_INFO_ARRAY, INFO(PMIX_NODEID, PMIX_UINT32, uint32, 99), FLAG("up")),
              NODE("late", INFO(PMIX_NODEID, PMIX_UINT32, uint32, 99))),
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
