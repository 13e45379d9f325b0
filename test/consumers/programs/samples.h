/* A value of each type that OpenPMIx's wire carries. openpmix_client.c puts them, and
 * test/unit/openpmix_captures.c looks for them in what each release sent. It calls no helper, since
 * 3.2 has few of them. */
#ifndef PROGRAMS_SAMPLES_H
#define PROGRAMS_SAMPLES_H

#include <pmix_common.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ARRAY(type, items)                                                                         \
    {                                                                                              \
        PMIX_DATA_ARRAY, .data.darray = &(pmix_data_array_t){type, COUNT(items), items},           \
    }

static pmix_proc_t sample_procs[] = {{"job", 1}, {"other", PMIX_RANK_WILDCARD}};
static size_t sample_sizes[] = {0, 300, SIZE_MAX};
static int sample_ints[] = {-1, 0, 70000};
static unsigned sample_uints[] = {1, 4000000000U};
static pid_t sample_pids[] = {1, 4194304};
static uint8_t sample_bytes[] = {0, 200, 7};
static bool sample_flags[] = {true, false};
static char *sample_words[] = {"one", "", "three"};
static char *sample_argv[] = {"a.out", "-x", NULL};
static char *sample_env[] = {"A=1", NULL};
static uint32_t sample_point[] = {3, 400};
static pmix_info_t sample_infos[] = {
    {"required", PMIX_INFO_REQD, {PMIX_SIZE, .data.size = 5}},
    {"nested", 0, ARRAY(PMIX_INT, sample_ints)},
};
static pmix_app_t sample_apps[] = {{"a.out", sample_argv, sample_env, "/", 4, sample_infos, 2}};
static pmix_query_t sample_queries[] = {{sample_argv, sample_infos, 1}};
static pmix_pdata_t sample_pdata[] = {{{"job", 2}, "port", {PMIX_STRING, .data.string = "p"}}};
static pmix_proc_info_t sample_proc_info = {{"job", 3}, "n1", "a.out", 99, 0, 5};
static pmix_coord_t sample_coord = {1, sample_point, 2};
static pmix_geometry_t sample_geometry = {2, "uuid", "eth0", &sample_coord, 1};
static pmix_device_distance_t sample_distance = {"uuid", "gpu0", 2, 10, 300};
static pmix_endpoint_t sample_endpoint = {"uuid", "ib0", {"abc", 3}};
static pmix_regattr_t sample_attributes[] = {{"NAME", "key", UINT16_MAX, sample_argv}};
static pmix_nspace_t sample_nspace = "other";

static struct sample {
    const char *key;
    int since; /* the first major release that can carry it */
    pmix_value_t value;
} samples[] = {
    {"bool", 3, {PMIX_BOOL, .data.flag = true}},
    {"byte", 3, {PMIX_BYTE, .data.byte = 200}},
    {"string", 3, {PMIX_STRING, .data.string = "text"}},
    {"size", 3, {PMIX_SIZE, .data.size = (size_t)1 << 40}},
    {"pid", 3, {PMIX_PID, .data.pid = 4194304}},
    {"int", 3, {PMIX_INT, .data.integer = -70000}},
    {"int8", 3, {PMIX_INT8, .data.int8 = -100}},
    {"int16", 3, {PMIX_INT16, .data.int16 = INT16_MIN}},
    {"int32", 3, {PMIX_INT32, .data.int32 = INT32_MIN}},
    {"int64", 3, {PMIX_INT64, .data.int64 = INT64_MIN}},
    {"uint", 3, {PMIX_UINT, .data.uint = 4000000000U}},
    {"uint8", 3, {PMIX_UINT8, .data.uint8 = UINT8_MAX}},
    {"uint16", 3, {PMIX_UINT16, .data.uint16 = UINT16_MAX}},
    {"uint32", 3, {PMIX_UINT32, .data.uint32 = UINT32_MAX}},
    {"uint64", 3, {PMIX_UINT64, .data.uint64 = UINT64_MAX}},
    {"float", 3, {PMIX_FLOAT, .data.fval = 1.5F}},
    {"double", 3, {PMIX_DOUBLE, .data.dval = -1024.125}},
    {"timeval", 3, {PMIX_TIMEVAL, .data.tv = {1700000000, 999999}}},
    {"time", 3, {PMIX_TIME, .data.time = 1700000000}},
    {"status", 3, {PMIX_STATUS, .data.status = PMIX_ERR_TIMEOUT}},
    {"rank", 3, {PMIX_PROC_RANK, .data.rank = PMIX_RANK_WILDCARD}},
    {"proc", 3, {PMIX_PROC, .data.proc = sample_procs}},
    {"object", 3, {PMIX_BYTE_OBJECT, .data.bo = {"a\0b", 3}}},
    {"persist", 3, {PMIX_PERSIST, .data.persist = PMIX_PERSIST_APP}},
    {"scope", 3, {PMIX_SCOPE, .data.scope = PMIX_REMOTE}},
    {"range", 3, {PMIX_DATA_RANGE, .data.range = PMIX_RANGE_SESSION}},
    {"state", 3, {PMIX_PROC_STATE, .data.state = PMIX_PROC_STATE_RUNNING}},
    {"proc-info", 4, {PMIX_PROC_INFO, .data.pinfo = &sample_proc_info}},
    {"envar", 3, {PMIX_ENVAR, .data.envar = {"PATH", "/bin", ':'}}},
    {"sizes", 3, ARRAY(PMIX_SIZE, sample_sizes)},
    {"ints", 3, ARRAY(PMIX_INT, sample_ints)},
    {"uints", 3, ARRAY(PMIX_UINT, sample_uints)},
    {"pids", 3, ARRAY(PMIX_PID, sample_pids)},
    {"bytes", 3, ARRAY(PMIX_UINT8, sample_bytes)},
    {"flags", 4, ARRAY(PMIX_BOOL, sample_flags)},
    {"words", 3, ARRAY(PMIX_STRING, sample_words)},
    {"procs", 3, ARRAY(PMIX_PROC, sample_procs)},
    {"infos", 3, ARRAY(PMIX_INFO, sample_infos)},
    {"apps", 3, ARRAY(PMIX_APP, sample_apps)},
    {"queries", 3, ARRAY(PMIX_QUERY, sample_queries)},
    {"pdata", 3, ARRAY(PMIX_PDATA, sample_pdata)},
    {"empty", 3, {PMIX_DATA_ARRAY, .data.darray = &(pmix_data_array_t){PMIX_SIZE, 0, NULL}}},
    {"coord", 4, {PMIX_COORD, .data.coord = &sample_coord}},
    {"geometry", 4, {PMIX_GEOMETRY, .data.geometry = &sample_geometry}},
    {"distance", 4, {PMIX_DEVICE_DIST, .data.devdist = &sample_distance}},
    {"endpoint", 4, {PMIX_ENDPOINT, .data.endpoint = &sample_endpoint}},
    {"attributes", 4, ARRAY(PMIX_REGATTR, sample_attributes)},
    {"nspace", 4, {PMIX_PROC_NSPACE, .data.nspace = &sample_nspace}},
    {"job-state", 4, {PMIX_JOB_STATE, .data.jstate = PMIX_JOB_STATE_RUNNING}},
    {"link-state", 4, {PMIX_LINK_STATE, .data.linkstate = PMIX_LINK_UP}},
    {"devtype", 4, {PMIX_DEVTYPE, .data.devtype = PMIX_DEVTYPE_GPU}},
    {"locality", 4, {PMIX_LOCTYPE, .data.locality = PMIX_LOCALITY_SHARE_NODE}},
};

/* Under the key "long": as many of 'x', which is enough for 6.1 to compress them. */
enum {
    LONG_SAMPLE = 4200
};

#endif
