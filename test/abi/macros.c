/* Uses the public macros as programs do. It is both C99 and C++, and check.py compiles it as each,
 * so it does without the test framework. */
#include <pmix.h>

static int failures;

static void check(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s does not hold\n", line, condition);
        failures++;
    }
}

#define CHECK(condition) check(condition, #condition, __LINE__)

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses
/* `member` is one that is 0 or NULL in an empty struct. */
#define LIFE(NAME, type, initializer, member)                                                      \
    do {                                                                                           \
        type fixed = initializer;                                                                  \
        type one;                                                                                  \
        type *several;                                                                             \
        memset(&one, 1, sizeof one);                                                               \
        PMIX_##NAME##_CONSTRUCT(&one);                                                             \
        PMIX_##NAME##_CREATE(several, 2);                                                          \
        CHECK(!fixed.member && !one.member && !several[1].member);                                 \
        PMIX_##NAME##_DESTRUCT(&one);                                                              \
        PMIX_##NAME##_DESTRUCT(&fixed);                                                            \
        PMIX_##NAME##_FREE(several, 2);                                                            \
        CHECK(!several);                                                                           \
    } while (0)

#define RELEASE(NAME, type)                                                                        \
    do {                                                                                           \
        type *one;                                                                                 \
        PMIX_##NAME##_CREATE(one, 1);                                                              \
        PMIX_##NAME##_RELEASE(one);                                                                \
        CHECK(!one);                                                                               \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static void lives(void)
{
    LIFE(APP, pmix_app_t, PMIX_APP_STATIC_INIT, info);
    LIFE(BYTE_OBJECT, pmix_byte_object_t, PMIX_BYTE_OBJECT_STATIC_INIT, size);
    LIFE(CPUSET, pmix_cpuset_t, PMIX_CPUSET_STATIC_INIT, bitmap);
    LIFE(DEVICE, pmix_device_t, PMIX_DEVICE_STATIC_INIT, type);
    LIFE(DEVICE_DIST, pmix_device_distance_t, PMIX_DEVICE_DIST_STATIC_INIT, type);
    LIFE(DISK_STATS, pmix_disk_stats_t, PMIX_DISK_STATS_STATIC_INIT, milliseconds_io);
    LIFE(ENDPOINT, pmix_endpoint_t, PMIX_ENDPOINT_STATIC_INIT, endpt.size);
    LIFE(ENVAR, pmix_envar_t, PMIX_ENVAR_STATIC_INIT, separator);
    LIFE(GEOMETRY, pmix_geometry_t, PMIX_GEOMETRY_STATIC_INIT, ncoords);
    LIFE(INFO, pmix_info_t, PMIX_INFO_STATIC_INIT, value.type);
    LIFE(NET_STATS, pmix_net_stats_t, PMIX_NET_STATS_STATIC_INIT, num_send_errs);
    LIFE(NODE_STATS, pmix_node_stats_t, PMIX_NODE_STATS_STATIC_INIT, nnetstats);
    LIFE(PDATA, pmix_pdata_t, PMIX_LOOKUP_STATIC_INIT, value.type);
    LIFE(PROC, pmix_proc_t, PMIX_PROC_STATIC_INIT, nspace[PMIX_MAX_NSLEN]);
    LIFE(PROC_INFO, pmix_proc_info_t, PMIX_PROC_INFO_STATIC_INIT, state);
    LIFE(PROC_STATS, pmix_proc_stats_t, PMIX_PROC_STATS_STATIC_INIT, processor);
    LIFE(QUERY, pmix_query_t, PMIX_QUERY_STATIC_INIT, nqual);
    LIFE(REGATTR, pmix_regattr_t, PMIX_REGATTR_STATIC_INIT, description);
    LIFE(RESOURCE_UNIT, pmix_resource_unit_t, PMIX_RESOURCE_UNIT_STATIC_INIT, count);
    LIFE(TOPOLOGY, pmix_topology_t, PMIX_TOPOLOGY_STATIC_INIT, topology);
    LIFE(VALUE, pmix_value_t, PMIX_VALUE_STATIC_INIT, type);

    RELEASE(APP, pmix_app_t);
    RELEASE(DISK_STATS, pmix_disk_stats_t);
    RELEASE(NET_STATS, pmix_net_stats_t);
    RELEASE(NODE_STATS, pmix_node_stats_t);
    RELEASE(PDATA, pmix_pdata_t);
    RELEASE(PROC, pmix_proc_t);
    RELEASE(PROC_INFO, pmix_proc_info_t);
    RELEASE(PROC_STATS, pmix_proc_stats_t);
    RELEASE(QUERY, pmix_query_t);
    RELEASE(VALUE, pmix_value_t);
}

static void values(void)
{
    pmix_value_t value;
    pmix_value_t direct;
    pmix_value_t *copy = NULL;
    pmix_status_t rc;
    uint16_t small = 300;
    double wide = 0;
    char *text = NULL;
    size_t size;

    PMIX_VALUE_LOAD(&value, &small, PMIX_UINT16);
    PMIX_VALUE_GET_NUMBER(rc, &value, wide, double);
    CHECK(rc == PMIX_SUCCESS && wide == 300);
    CHECK(PMIX_CHECK_BOOL(&value) == PMIX_NON_BOOL);
    CHECK(!PMIX_CHECK_TRUE(&value));
    PMIX_VALUE_XFER_DIRECT(rc, &direct, &value);
    CHECK(rc == PMIX_SUCCESS && direct.data.uint16 == 300);

    PMIX_VALUE_LOAD(&value, "yes", PMIX_STRING);
    PMIX_VALUE_GET_NUMBER(rc, &value, wide, double);
    CHECK(rc == PMIX_ERR_BAD_PARAM && wide == 300);
    PMIX_VALUE_XFER(rc, copy, &value);
    CHECK(rc == PMIX_SUCCESS && PMIX_CHECK_TRUE(copy));
    PMIX_VALUE_UNLOAD(rc, copy, (void **)&text, &size);
    CHECK(rc == PMIX_SUCCESS && strcmp(text, "yes") == 0);
    pmix_free(text);
    PMIX_VALUE_RELEASE(copy);
    PMIX_VALUE_DESTRUCT(&value);
}

static void infos(void)
{
    pmix_data_array_t array = PMIX_DATA_ARRAY_STATIC_INIT;
    pmix_info_t info;
    pmix_info_t copy;
    pmix_status_t rc[5];
    void *list;

    PMIX_INFO_LOAD(&info, PMIX_OPTIONAL, NULL, PMIX_BOOL);
    CHECK(PMIX_INFO_TRUE(&info) && PMIX_CHECK_KEY(&info, PMIX_OPTIONAL));
    CHECK(PMIX_INFO_IS_OPTIONAL(&info) && !PMIX_INFO_WAS_PROCESSED(&info));
    PMIX_INFO_REQUIRED(&info);
    PMIX_INFO_PROCESSED(&info);
    PMIX_INFO_SET_END(&info);
    PMIX_INFO_SET_QUALIFIER(&info);
    PMIX_INFO_SET_PERSISTENT(&info);
    CHECK(PMIX_INFO_IS_REQUIRED(&info) && PMIX_INFO_WAS_PROCESSED(&info));
    CHECK(PMIX_INFO_IS_END(&info) && PMIX_INFO_IS_QUALIFIER(&info));
    CHECK(PMIX_INFO_IS_PERSISTENT(&info) && info.flags == 0x1f);
    PMIX_INFO_XFER(&copy, &info);
    PMIX_INFO_OPTIONAL(&copy);
    CHECK(copy.flags == 0xe);

    PMIX_INFO_LIST_START(list);
    PMIX_INFO_LIST_ADD(rc[0], list, "second", "text", PMIX_STRING);
    PMIX_INFO_LIST_PREPEND(rc[1], list, "first", NULL, PMIX_BOOL);
    PMIX_INFO_LIST_XFER(rc[2], list, &info);
    PMIX_INFO_LIST_INSERT(rc[3], list, &info);
    PMIX_INFO_LIST_CONVERT(rc[4], list, &array);
    PMIX_INFO_LIST_RELEASE(list);
    CHECK(!(rc[0] | rc[1] | rc[2] | rc[3] | rc[4]) && array.size == 4);
    CHECK(PMIX_CHECK_KEY((pmix_info_t *)array.array, "first"));
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

static void names(void)
{
    pmix_proc_t one, two, three, four;
    pmix_nspace_t cluster, job, both;
    pmix_key_t key;
    char cut[4];

    PMIX_LOAD_PROCID(&one, "job", 1);
    PMIX_PROC_LOAD(&two, "job", PMIX_RANK_WILDCARD);
    PMIX_XFER_PROCID(&three, &one);
    PMIX_PROCID_XFER(&four, &two);
    CHECK(PMIX_CHECK_PROCID(&three, &four) && !PMIX_PROCID_INVALID(&three));
    CHECK(PMIX_RANK_IS_VALID(three.rank) && !PMIX_RANK_IS_VALID(four.rank));
    CHECK(!PMIX_CHECK_RANK(1, 2));

    PMIX_LOAD_NSPACE(cluster, "west");
    PMIX_MULTICLUSTER_NSPACE_CONSTRUCT(both, cluster, one.nspace);
    CHECK(strcmp(both, "west:job") == 0 && pmix_nslen(both) == 8);
    PMIX_MULTICLUSTER_NSPACE_PARSE(both, cluster, job);
    CHECK(!PMIX_NSPACE_INVALID(job) && PMIX_CHECK_NSPACE(job, "job"));
    CHECK(strcmp(cluster, "west") == 0);

    PMIX_LOAD_KEY(key, PMIX_RANK);
    CHECK(PMIX_CHECK_RESERVED_KEY(key) && pmix_keylen(key) == 9 && pmix_keylen(NULL) == 0);
    pmix_strncpy(cut, key, 3);
    CHECK(strcmp(cut, "pmi") == 0 && !PMIX_CHECK_RESERVED_KEY(cut));
    CHECK(PMIX_SYSTEM_EVENT(PMIX_EVENT_NODE_DOWN) && !PMIX_SYSTEM_EVENT(PMIX_EVENT_JOB_END));
}

static void vectors(void)
{
    char **argv, **copy;
    char *text;
    pmix_status_t rc[4];
    int count;

    PMIX_ARGV_SPLIT(argv, "b,c", ',');
    PMIX_ARGV_APPEND(rc[0], argv, "d");
    PMIX_ARGV_PREPEND(rc[1], argv, "a");
    PMIX_ARGV_APPEND_UNIQUE(rc[2], &argv, "b");
    PMIX_SETENV(rc[3], "E", "f", &argv);
    PMIX_ARGV_COPY(copy, argv);
    PMIX_ARGV_COUNT(count, copy);
    PMIX_ARGV_JOIN(text, copy, ' ');
    CHECK(!(rc[0] | rc[1] | rc[2] | rc[3]) && count == 5 && strcmp(text, "a b c d E=f") == 0);
    free(text);
    PMIX_ARGV_FREE(argv);
    PMIX_ARGV_FREE(copy);
    CHECK(!argv);

    argv = pmix_argv_split_with_empty("b,,c", ',');
    pmix_argv_append_nosize(&argv, "d");
    pmix_argv_append_unique_nosize(&argv, "d");
    pmix_argv_prepend_nosize(&argv, "a");
    pmix_setenv("E", "f", false, &argv);
    copy = pmix_argv_copy(argv);
    text = pmix_argv_join(copy, ',');
    pmix_argv_free(argv);
    argv = pmix_argv_split(text, ',');
    CHECK(strcmp(text, "a,b,,c,d,E=f") == 0 && pmix_argv_count(argv) == 5);
    pmix_argv_free(argv);
    pmix_argv_free(copy);
    free(text);
}

static void containers(void)
{
    pmix_data_buffer_t fixed = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_data_buffer_t *buffer;
    pmix_data_array_t array, *made;
    pmix_byte_object_t object;
    void *bytes = pmix_calloc(3, 1);
    int size = 3;

    PMIX_DATA_BUFFER_CONSTRUCT(&fixed);
    PMIX_DATA_BUFFER_LOAD(&fixed, pmix_malloc(1), 1);
    CHECK(fixed.bytes_used == 1);
    PMIX_DATA_BUFFER_DESTRUCT(&fixed);
    PMIX_DATA_BUFFER_CREATE(buffer);
    PMIX_DATA_BUFFER_LOAD(buffer, bytes, size);
    size = 0;
    PMIX_DATA_BUFFER_UNLOAD(buffer, bytes, size);
    PMIX_DATA_BUFFER_RELEASE(buffer);
    PMIX_BYTE_OBJECT_LOAD(&object, bytes, size);
    CHECK(!buffer && !bytes && !size && object.size == 3);
    PMIX_BYTE_OBJECT_DESTRUCT(&object);

    PMIX_DATA_ARRAY_INIT(&array, PMIX_INT);
    CHECK(array.type == PMIX_INT && !array.size && !array.array);
    PMIX_DATA_ARRAY_CONSTRUCT(&array, 2, PMIX_PROC);
    PMIX_DATA_ARRAY_CREATE(made, 3, PMIX_STRING);
    CHECK(array.size == 2 && made->size == 3 && made->type == PMIX_STRING);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    PMIX_DATA_ARRAY_FREE(made);
}

static void requests(void)
{
    pmix_proc_t proc = {"job", 2};
    pmix_pdata_t pdata, pdata_copy;
    pmix_regattr_t attribute = PMIX_REGATTR_STATIC_INIT, attribute_copy;
    pmix_app_t app = PMIX_APP_STATIC_INIT;
    pmix_query_t query = PMIX_QUERY_STATIC_INIT;
    pmix_envar_t envar;

    PMIX_PDATA_LOAD(&pdata, &proc, "port", "80", PMIX_STRING);
    PMIX_PDATA_XFER(&pdata_copy, &pdata);
    PMIX_PDATA_DESTRUCT(&pdata);
    CHECK(pdata_copy.proc.rank == 2 && PMIX_CHECK_KEY(&pdata_copy, "port"));
    CHECK(strcmp(pdata_copy.value.data.string, "80") == 0);
    PMIX_PDATA_DESTRUCT(&pdata_copy);

    PMIX_REGATTR_LOAD(&attribute, "NAME", "key", PMIX_INT, "one");
    PMIX_REGATTR_LOAD(&attribute, NULL, NULL, PMIX_INT, "two");
    PMIX_REGATTR_XFER(&attribute_copy, &attribute);
    PMIX_REGATTR_DESTRUCT(&attribute);
    CHECK(strcmp(attribute_copy.name, "NAME") == 0 && strcmp(attribute_copy.string, "key") == 0);
    CHECK(strcmp(attribute_copy.description[1], "two") == 0);
    PMIX_REGATTR_DESTRUCT(&attribute_copy);

    PMIX_APP_INFO_CREATE(&app, 2);
    PMIX_QUERY_QUALIFIERS_CREATE(&query, 3);
    PMIX_ENVAR_LOAD(&envar, "PATH", "/bin", ':');
    CHECK(app.ninfo == 2 && query.nqual == 3 && PMIX_INFO_IS_END(&query.qualifiers[2]));
    CHECK(strcmp(envar.value, "/bin") == 0 && envar.separator == ':');
    PMIX_APP_DESTRUCT(&app);
    PMIX_QUERY_DESTRUCT(&query);
    PMIX_ENVAR_DESTRUCT(&envar);
}

static void hardware(void)
{
    pmix_fabric_t fabric = PMIX_FABRIC_STATIC_INIT;
    pmix_node_pid_t process = PMIX_NODE_PID_STATIC_INIT;
    pmix_coord_t coord = PMIX_COORD_STATIC_INIT;
    pmix_coord_t *coords;

    fabric.index = coord.dims = 1;
    PMIX_FABRIC_CONSTRUCT(&fabric);
    PMIX_COORD_CONSTRUCT(&coord);
    PMIX_COORD_CREATE(coords, 2, 3);
    CHECK(!fabric.index && !coord.dims && !process.pid);
    CHECK(coords[1].dims == 3 && coords[1].coord[2] == 0);
    PMIX_COORD_DESTRUCT(&coords[0]);
    PMIX_COORD_FREE(coords, 2);
}

int main(void)
{
    lives();
    values();
    infos();
    names();
    vectors();
    containers();
    requests();
    hardware();
    return failures != 0;
}
