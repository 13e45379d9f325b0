/* The public helpers, at their edges. test/abi/macros.c has their ordinary use. */
#include "base/list.h"
#include "support/allocation.h"
#include "types/types.h"

#include <criterion/criterion.h>
#include <hwloc.h>
#include <math.h>
#include <pmix.h>
#include <pmix/src/include/pmix_frameworks.h>

#define VALUE(id, member, ...) (&(pmix_value_t){id, {.member = __VA_ARGS__}})

static void assert_text(char *own, const char *expected)
{
    cr_assert_str_eq(own, expected);
    free(own);
}

static void assert_argv(char **own, const char *expected)
{
    assert_text(PMIx_Argv_join(own, '|'), expected);
    PMIx_Argv_free(own);
}

Test(value, load_takes_text_and_pointers_as_they_are)
{
    pmix_value_t value = PMIX_VALUE_STATIC_INIT;

    cr_assert_eq(PMIx_Value_load(&value, &value, PMIX_POINTER), PMIX_SUCCESS);
    cr_assert_eq(value.data.ptr, &value);
    cr_assert_eq(PMIx_Value_load(&value, "raw:n1", PMIX_REGEX), PMIX_SUCCESS);
    cr_assert(value.data.bo.size == 7 && strcmp(value.data.bo.bytes, "raw:n1") == 0);
    PMIx_Value_destruct(&value);
    cr_assert_eq(value.type, PMIX_UNDEF);
    cr_assert_eq(PMIx_Value_load(&value, "job", PMIX_PROC_NSPACE), PMIX_SUCCESS);
    cr_assert_str_eq(*value.data.nspace, "job");
    PMIx_Value_destruct(&value);
}

Test(value, load_of_null_is_empty_or_true)
{
    pmix_value_t value;

    cr_assert(!PMIx_Value_load(&value, NULL, PMIX_BOOL) && value.data.flag);
    cr_assert(!PMIx_Value_load(&value, NULL, PMIX_STRING) && !value.data.string);
    cr_assert(!PMIx_Value_load(&value, NULL, PMIX_PROC) && value.type == PMIX_PROC &&
              !value.data.proc);
    cr_assert_eq(PMIx_Value_load(&value, &value, 499), PMIX_ERR_UNKNOWN_DATA_TYPE);
    cr_assert_eq(value.type, PMIX_UNDEF);
    cr_assert_eq(PMIx_Value_load(NULL, NULL, PMIX_INT), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Value_xfer(&value, NULL), PMIX_ERR_BAD_PARAM);
}

Test(value, unload_fills_the_callers_storage_for_plain_types)
{
    uint16_t numbers[] = {0, 9};
    pmix_proc_t proc;
    void *data = numbers;
    size_t size;

    cr_assert_eq(PMIx_Value_unload(VALUE(PMIX_UINT16, uint16, 7), &data, &size), PMIX_SUCCESS);
    cr_assert(data == numbers && size == 2 && numbers[0] == 7 && numbers[1] == 9);
    data = &proc;
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_PROC, proc, &(pmix_proc_t){"job", 3}), &data, &size));
    cr_assert(proc.rank == 3 && size == sizeof proc);
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_PROC_NSPACE, ptr, "other"), &data, &size));
    cr_assert_str_eq(proc.nspace, "other");
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_POINTER, ptr, &size), &data, &size) && data == &size);

    data = NULL;
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_INT, integer, -1), &data, &size) && *(int *)data == -1);
    free(data);
    data = NULL;
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_PROC, proc, &(pmix_proc_t){"job", 4}), &data, &size));
    cr_assert_eq(((pmix_proc_t *)data)->rank, 4);
    free(data);
}

Test(value, unload_allocates_for_other_types)
{
    pmix_data_array_t array = {PMIX_INT, 1, &(int){5}};
    void *data = &array;
    size_t size;

    cr_assert(!PMIx_Value_unload(VALUE(PMIX_STRING, string, "abc"), &data, &size) && size == 3);
    assert_text(data, "abc");
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_BYTE_OBJECT, bo, {"ab", 3}), &data, &size) &&
              size == 3);
    assert_text(data, "ab");
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_DATA_ARRAY, darray, &array), &data, &size));
    cr_assert_eq(*(int *)((pmix_data_array_t *)data)->array, 5);
    PMIx_Data_array_free(data);
    cr_assert(!PMIx_Value_unload(VALUE(PMIX_STRING, string, NULL), &data, &size) && !data && !size);
    cr_assert_eq(PMIx_Value_unload(VALUE(PMIX_PROC, proc, NULL), &data, &size), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Value_unload(VALUE(PMIX_UNDEF, ptr, NULL), &data, &size),
                 PMIX_ERR_UNKNOWN_DATA_TYPE);
}

Test(value, truth)
{
    char *yes[] = {NULL, "", " ", "yes", "TRUE", "1", " 10"};
    char *no[] = {"no", "False", "0", "000"};
    char *neither[] = {"y", "maybe", "-1", "1x"};

    for (size_t i = 0; i < COUNT_OF(yes); i++)
        cr_assert_eq(PMIx_Value_true(VALUE(PMIX_STRING, string, yes[i])), PMIX_BOOL_TRUE);
    for (size_t i = 0; i < COUNT_OF(no); i++) {
        cr_assert_eq(PMIx_Value_true(VALUE(PMIX_STRING, string, no[i])), PMIX_BOOL_FALSE);
        cr_assert_eq(PMIx_Value_true(VALUE(PMIX_STRING, string, neither[i])), PMIX_NON_BOOL);
    }
    cr_assert_eq(PMIx_Value_true(VALUE(PMIX_UNDEF, flag, false)), PMIX_BOOL_TRUE);
    cr_assert_eq(PMIx_Value_true(VALUE(PMIX_BOOL, flag, false)), PMIX_BOOL_FALSE);
    cr_assert_eq(PMIx_Value_true(VALUE(PMIX_INT, integer, 1)), PMIX_NON_BOOL);
}

Test(value, a_number_converts_only_exactly)
{
    int8_t small = 0;
    uint64_t large = 0;
    float real = 0;

    cr_assert(!PMIx_Value_get_number(VALUE(PMIX_DOUBLE, dval, -128), &small, PMIX_INT8));
    cr_assert(!PMIx_Value_get_number(VALUE(PMIX_SIZE, size, SIZE_MAX), &large, PMIX_UINT64));
    cr_assert(!PMIx_Value_get_number(VALUE(PMIX_INT, integer, 3), &real, PMIX_FLOAT));

    pmix_value_t *inexact[] = {VALUE(PMIX_INT, integer, 128), VALUE(PMIX_FLOAT, fval, 0.5F),
                               VALUE(PMIX_DOUBLE, dval, 1e300), VALUE(PMIX_DOUBLE, dval, NAN)};
    for (size_t i = 0; i < COUNT_OF(inexact); i++)
        cr_assert_eq(PMIx_Value_get_number(inexact[i], &small, PMIX_INT8), PMIX_ERR_LOST_PRECISION);
    cr_assert_eq(PMIx_Value_get_number(VALUE(PMIX_INT, integer, -1), &large, PMIX_UINT64),
                 PMIX_ERR_CHANGE_SIGN);
    cr_assert_eq(PMIx_Value_get_number(VALUE(PMIX_STRING, string, "1"), &small, PMIX_INT8),
                 PMIX_ERR_BAD_PARAM);
    cr_assert(small == -128 && large == SIZE_MAX && real == 3);
}

Test(value, order)
{
    pmix_value_t *rising[][2] = {
        {VALUE(PMIX_INT8, int8, -1), VALUE(PMIX_INT8, int8, 1)},
        {VALUE(PMIX_UINT8, uint8, 1), VALUE(PMIX_UINT8, uint8, 255)},
        {VALUE(PMIX_DOUBLE, dval, NAN), VALUE(PMIX_DOUBLE, dval, -1)},
        {VALUE(PMIX_STRING, string, NULL), VALUE(PMIX_STRING, string, "")},
        {VALUE(PMIX_STRING, string, "ab"), VALUE(PMIX_STRING, string, "b")},
        {VALUE(PMIX_TIMEVAL, tv, {1, 9}), VALUE(PMIX_TIMEVAL, tv, {2, 0})},
        {VALUE(PMIX_BYTE_OBJECT, bo, {"ab", 1}), VALUE(PMIX_BYTE_OBJECT, bo, {"ab", 2})},
    };

    for (size_t i = 0; i < COUNT_OF(rising); i++)
        cr_assert_eq(PMIx_Value_compare(rising[i][0], rising[i][1]), PMIX_VALUE2_GREATER, "%zu", i);
    cr_assert_eq(PMIx_Value_compare(rising[0][1], rising[1][0]), PMIX_VALUE_TYPE_DIFFERENT);
    cr_assert_eq(PMIx_Value_compare(rising[0][1], NULL), PMIX_VALUE_COMPARISON_NOT_AVAIL);
}

Test(value, size_counts_what_is_owned)
{
    pmix_data_array_t array = {PMIX_STRING, 2, (char *[]){"abc", NULL}};
    pmix_info_t info = {"key", 0, {PMIX_DATA_ARRAY, {.darray = &array}}};
    size_t owned = sizeof array + 2 * sizeof(char *) + 4;
    size_t size;

    cr_assert(!PMIx_Value_get_size(&info.value, &size) && size == sizeof info.value + owned);
    cr_assert(!PMIx_Info_get_size(&info, &size) && size == sizeof info + owned);
    cr_assert_eq(PMIx_Value_get_size(NULL, &size), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Info_get_size(&info, NULL), PMIX_ERR_BAD_PARAM);
}

Test(info, a_key_is_never_cut_short)
{
    char key[PMIX_MAX_KEYLEN + 2] = {0};
    pmix_info_t info;

    memset(&info, 0xff, sizeof info);
    memset(key, 'k', PMIX_MAX_KEYLEN);
    cr_assert_eq(PMIx_Info_load(&info, key, NULL, PMIX_BOOL), PMIX_SUCCESS);
    cr_assert(strcmp(info.key, key) == 0 && info.flags == 0);
    key[PMIX_MAX_KEYLEN] = 'k';
    cr_assert_eq(PMIx_Info_load(&info, key, NULL, PMIX_BOOL), PMIX_ERR_BAD_PARAM);
    cr_assert(!info.key[0] && info.value.type == PMIX_UNDEF);
    cr_assert_eq(PMIx_Info_load(&info, NULL, NULL, PMIX_BOOL), PMIX_ERR_BAD_PARAM);
}

Test(info, a_persistent_value_is_not_freed_nor_shared)
{
    char text[] = "on the stack";
    pmix_info_t info = {"key", PMIX_INFO_PERSISTENT, {PMIX_STRING, {.string = text}}}, copy;

    cr_assert_eq(PMIx_Info_xfer(&copy, &info), PMIX_SUCCESS);
    cr_assert(copy.flags == 0 && copy.value.data.string != text);
    PMIx_Info_destruct(&info);
    PMIx_Info_destruct(&copy);
    cr_assert(info.value.type == PMIX_UNDEF && !info.key[0] && !info.flags);
}

Test(info, directives_are_found)
{
    pmix_proc_t procs[2] = {0};
    pmix_info_t items[] = {
        {"n", 0, {PMIX_INT, {.integer = 1}}},
        {"n", 0, {PMIX_INT16, {.int16 = -2}}},
        {"huge", 0, {PMIX_UINT64, {.uint64 = UINT64_MAX}}},
        {"rank", 0, {PMIX_PROC_RANK, {.rank = PMIX_RANK_WILDCARD}}},
        {"text", 0, {PMIX_STRING, {.string = "true"}}},
        {"one", 0, {PMIX_PROC, {.proc = procs}}},
        {"two", 0, {PMIX_DATA_ARRAY, {.darray = &(pmix_data_array_t){PMIX_PROC, 2, procs}}}},
    };
    struct infos infos =
        value_infos(VALUE(PMIX_DATA_ARRAY, darray, &(pmix_data_array_t){PMIX_INFO, 7, items}));
    size_t count;

    cr_assert_eq(infos_integer(infos, "n", 0), -2);
    cr_assert_eq(infos_integer(infos, "rank", 0), PMIX_RANK_WILDCARD);
    cr_assert(infos_integer(infos, "huge", 5) == 5 && infos_integer(infos, "text", 5) == 5);
    cr_assert(infos_flag(infos, "text") && !infos_flag(infos, "n") && !infos_flag(infos, "none"));
    cr_assert(strcmp(infos_string(infos, "text"), "true") == 0 && !infos_string(infos, "n"));
    cr_assert(value_procs(infos_find(infos, "one"), &count) == procs && count == 1);
    cr_assert(value_procs(infos_find(infos, "two"), &count) == procs && count == 2);
    cr_assert(!value_procs(NULL, &count) && count == 0);
    cr_assert_eq(value_infos(infos_find(infos, "two")).count, 0);
    cr_assert_null(infos_find((struct infos){NULL, 3}, "n"));
}

Test(info_list, only_the_last_info_ends_the_array)
{
    void *list = PMIx_Info_list_start();
    pmix_data_array_t array;

    cr_assert(!PMIx_Info_list_xfer(
        list, &(pmix_info_t){"a", .flags = PMIX_INFO_ARRAY_END | PMIX_INFO_REQD}));
    cr_assert(!PMIx_Info_list_add(list, "b", NULL, PMIX_BOOL));
    cr_assert(!PMIx_Info_list_convert(list, &array));
    cr_assert_eq(((pmix_info_t *)array.array)[0].flags, PMIX_INFO_REQD);
    cr_assert_eq(((pmix_info_t *)array.array)[1].flags, PMIX_INFO_ARRAY_END);
    PMIx_Data_array_destruct(&array);
    PMIx_Info_list_release(list);
}

Test(info_list, unique_adds_keep_or_replace)
{
    void *list = PMIx_Info_list_start();
    pmix_info_t info = {"c", 0, {PMIX_STRING, {.string = "new"}}};
    pmix_data_array_t array;
    void *at = NULL;

    cr_assert_eq(PMIx_Info_list_convert(list, &array), PMIX_ERR_EMPTY);
    cr_assert(!PMIx_Info_list_get_info(list, NULL, &at) && !at);
    cr_assert(!PMIx_Info_list_add_value(list, "b", VALUE(PMIX_STRING, string, "old")));
    cr_assert(!PMIx_Info_list_prepend(list, "a", "old", PMIX_STRING));
    cr_assert(!PMIx_Info_list_add_unique(list, "a", "new", PMIX_STRING, false));
    cr_assert(!PMIx_Info_list_add_value_unique(list, "b", &info.value, true));
    cr_assert(!PMIx_Info_list_xfer_unique(list, &info, true));
    cr_assert_eq(PMIx_Info_list_add(list, "d", NULL, PMIX_KVAL), PMIX_ERR_UNKNOWN_DATA_TYPE);
    cr_assert_eq(PMIx_Info_list_add(NULL, "d", "lost", PMIX_STRING), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Info_list_get_size(list), 3);
    for (int i = 0; i < 3; i++) {
        const pmix_info_t *entry = PMIx_Info_list_get_info(list, at, &at);

        cr_assert_eq(entry->key[0], 'a' + i);
        cr_assert_str_eq(entry->value.data.string, i ? "new" : "old");
    }
    cr_assert_null(at);
    PMIx_Info_list_release(list);
}

Test(structs, empty_ones)
{
    pmix_proc_t *procs = PMIx_Proc_create(2);
    pmix_device_distance_t distance;
    pmix_fabric_t fabric = {.index = 1};
    pmix_node_pid_t process, *processes = PMIx_Node_pid_create(2);
    pmix_data_array_t *array = PMIx_Data_array_create(0, PMIX_INFO);

    PMIx_Device_distance_construct(&distance);
    PMIx_Fabric_construct(&fabric);
    PMIx_Node_pid_construct(&process);
    cr_assert(process.nodeid == UINT32_MAX && process.pid == -1 && processes[1].pid == -1);
    process.hostname = strdup("n1");
    PMIx_Node_pid_destruct(&process);
    cr_assert(procs[1].rank == PMIX_RANK_UNDEF && distance.maxdist == UINT16_MAX && !fabric.index);
    cr_assert(!process.hostname && array->type == PMIX_INFO && !array->size);
    cr_assert(!PMIx_Info_create(0) && !PMIx_Info_create(SIZE_MAX / 2));
    cr_assert_null(PMIx_Data_array_create(1, PMIX_KVAL));
    PMIx_Proc_free(procs, 2);
    PMIx_Node_pid_free(processes, 2);
    PMIx_Data_array_free(array);
    PMIx_Info_free(NULL, 3);
    PMIx_App_release(PMIx_App_create(1));
    PMIx_Query_release(PMIx_Query_create(1));
}

Test(structs, pdata_is_copied)
{
    pmix_pdata_t pdata, copy;

    PMIx_Pdata_load(&pdata, &(pmix_proc_t){"job", 1}, "port", "80", PMIX_STRING);
    PMIx_Pdata_xfer(&copy, &pdata);
    PMIx_Pdata_destruct(&pdata);
    cr_assert(copy.proc.rank == 1 && strcmp(copy.key, "port") == 0);
    cr_assert_str_eq(copy.value.data.string, "80");
    PMIx_Pdata_destruct(&copy);
}

Test(proc, matching)
{
    pmix_nspace_t longest, target, none;
    char longer[300] = {0};

    cr_assert(PMIx_Check_nspace("", "a") && PMIx_Check_nspace("a", NULL));
    cr_assert(!PMIx_Check_nspace("a", "ab") && !PMIx_Check_key("a", "ab") &&
              !PMIx_Check_key("a", NULL));
    cr_assert_not(PMIx_Check_procid(&(pmix_proc_t){"a", 1}, &(pmix_proc_t){"a", 2}));
    cr_assert(PMIx_Procid_invalid(&(pmix_proc_t){"a", PMIX_RANK_INVALID}));
    cr_assert(PMIx_Rank_valid(0) && !PMIx_Rank_valid(PMIX_RANK_LOCAL_PEERS));

    PMIx_Load_nspace(longest, memset(longer, 'n', sizeof longer - 1));
    cr_assert_eq(strlen(longest), PMIX_MAX_NSLEN);
    PMIx_Multicluster_nspace_construct(target, longest, longest);
    cr_assert_str_empty(target);
    PMIx_Multicluster_nspace_parse(longest, target, none);
    cr_assert(strcmp(target, longest) == 0 && !none[0]);
}

Test(argv, edges)
{
    char **argv = NULL;

    assert_argv(PMIx_Argv_split(",a,,b,", ','), "a|b");
    assert_argv(PMIx_Argv_split_with_empty(",a,,b,", ','), "|a||b");
    assert_argv(PMIx_Argv_split_inter("a::b", ':', true), "a||b");
    cr_assert(!PMIx_Argv_split("", ',') && !PMIx_Argv_split(",", ',') &&
              !PMIx_Argv_split(NULL, ','));
    cr_assert(!PMIx_Argv_copy(NULL) && PMIx_Argv_count(NULL) == 0);
    assert_argv(NULL, "");
    cr_assert_eq(PMIx_Argv_append_unique_nosize(&argv, NULL), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Argv_prepend_nosize(&argv, "a"), PMIX_SUCCESS);
    assert_argv(argv, "a");
}

Test(argv, setenv_matches_whole_names)
{
    char **env = NULL;

    cr_assert(!PMIx_Setenv("AB", "1", false, &env) && !PMIx_Setenv("A", "2", false, &env));
    cr_assert_eq(PMIx_Setenv("A", "3", false, &env), PMIX_ERR_EXISTS);
    cr_assert_eq(PMIx_Setenv("A=", "3", true, &env), PMIX_ERR_BAD_PARAM);
    cr_assert(!PMIx_Setenv("AB", NULL, true, &env));
    assert_argv(env, "AB=|A=2");

    cr_assert(!PMIx_Setenv("UVPMIX_TEST", "1", true, &environ));
    cr_assert_str_eq(getenv("UVPMIX_TEST"), "1");
    cr_assert_eq(PMIx_Setenv("UVPMIX_TEST", "2", false, &environ), PMIX_ERR_EXISTS);
    cr_assert(!PMIx_Setenv("UVPMIX_TEST", NULL, true, &environ) && !getenv("UVPMIX_TEST"));
}

/* Says whether all of it worked. */
static bool use_many_helpers(void)
{
    char **argv = PMIx_Argv_split("a,b", ',');
    char **copy = PMIx_Argv_copy(argv);
    char *joined = PMIx_Argv_join(argv, ',');
    char *flags = PMIx_Info_directives_string(PMIX_INFO_REQD);
    void *list = PMIx_Info_list_start();
    pmix_coord_t *coords = PMIx_Coord_create(2, 2);
    pmix_data_array_t *made = PMIx_Data_array_create(2, PMIX_INFO);
    pmix_data_array_t array = PMIX_DATA_ARRAY_STATIC_INIT;
    pmix_envar_t envar;

    PMIx_Envar_load(&envar, "A", "b", ':');
    bool ok = copy && joined && flags && list && coords && made && envar.envar &&
              !PMIx_Argv_append_nosize(&argv, "c") && !PMIx_Setenv("D", "e", true, &argv) &&
              !PMIx_Info_list_add(list, "a", "b", PMIX_STRING) &&
              !PMIx_Info_list_convert(list, &array);
    PMIx_Argv_free(argv);
    PMIx_Argv_free(copy);
    free(joined);
    free(flags);
    PMIx_Info_list_release(list);
    PMIx_Coord_free(coords, 2);
    PMIx_Data_array_free(made);
    PMIx_Data_array_destruct(&array);
    PMIx_Envar_destruct(&envar);
    return ok;
}

Test(structs, each_failed_allocation_shows)
{
    bool failed = true;

    for (long n = 1; failed; n++) {
        fail_allocation(n);
        bool ok = use_many_helpers();
        failed = allocation_failed();
        cr_assert_neq(ok, failed, "allocation %ld", n);
    }
}

Test(names, constants_are_spelled_as_in_the_headers)
{
#define NAMES(function, constant) cr_assert_str_eq(PMIx_##function##_string(constant), #constant)
    NAMES(Error, PMIX_SUCCESS);
    NAMES(Error, PMIX_ERR_EXISTS);
    NAMES(Error, PMIX_EVENT_JOB_END);
    NAMES(Error, PMIX_ERR_PROC_KILLED_BY_CMD);
    NAMES(Error, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    NAMES(Data_type, PMIX_PROC_INFO);
    NAMES(Proc_state, PMIX_PROC_STATE_RUNNING);
    NAMES(Job_state, PMIX_JOB_STATE_AWAITING_ALLOC);
    NAMES(Scope, PMIX_REMOTE);
    NAMES(Data_range, PMIX_RANGE_INVALID);
    NAMES(Persistence, PMIX_PERSIST_APP);
    NAMES(Alloc_directive, PMIX_ALLOC_EXTEND);
    NAMES(Resource_block_directive, PMIX_RESOURCE_BLOCK_DEFINE);
    NAMES(Link_state, PMIX_LINK_UP);
    NAMES(Device_type, PMIX_DEVTYPE_GPU);
    NAMES(Value_comparison, PMIX_VALUE2_GREATER);
    NAMES(Group_operation, PMIX_GROUP_DESTRUCT);
    cr_assert_str_eq(PMIx_Error_string(12345), "UNKNOWN");
    cr_assert_eq(PMIx_Error_code("pmix_err_timeout"), PMIX_ERR_TIMEOUT);
    cr_assert_eq(PMIx_Error_code("PMIX_EXISTS"), PMIX_ERR_EXISTS);
    cr_assert_eq(PMIx_Error_code("nothing"), INT32_MIN);

    cr_assert_str_eq(PMIx_IOF_channel_string(PMIX_FWD_STDOUT_CHANNEL | PMIX_FWD_STDERR_CHANNEL),
                     "STDOUT|STDERR");
    cr_assert_str_eq(PMIx_IOF_channel_string(PMIX_FWD_ALL_CHANNELS), "STDIN|STDOUT|STDERR|STDDIAG");
    assert_text(PMIx_Info_directives_string(3), "PMIX_INFO_REQD|PMIX_INFO_ARRAY_END");
    assert_text(PMIx_Info_directives_string(0), "NONE");
}

Test(names, every_attribute_is_known)
{
    FILE *facts = fopen(SOURCE_DIR "/test/abi/facts.tsv", "r");
    char line[1024], name[100], key[100];
    int count = 0;

    while (fgets(line, sizeof line, facts)) {
        if (sscanf(line, "attribute %99s %99s", name, key) != 2)
            continue;
        cr_assert_str_eq(PMIx_Get_attribute_string(name), key);
        cr_assert_eq(strncmp(PMIx_Get_attribute_name(key), "PMIX_", strlen("PMIX_")), 0);
        cr_assert_str_eq(PMIx_Get_attribute_string(PMIx_Get_attribute_name(key)), key);
        count++;
    }
    fclose(facts);
    cr_assert_gt(count, 600);
    cr_assert_str_eq(PMIx_Get_attribute_name("mine"), "mine");
    cr_assert_str_eq(PMIx_Get_attribute_string("mine"), "mine");
}

Test(names, the_version_agrees_with_the_header)
{
    char level[32];

    snprintf(level, sizeof level, "PMIx %ld.%ld.%ld)", PMIX_VERSION_MAJOR, PMIX_VERSION_MINOR,
             PMIX_VERSION_RELEASE);
    cr_assert_eq(strstr(PMIx_Get_version(), "uvpmix " UVPMIX_VERSION), PMIx_Get_version());
    cr_assert_not_null(strstr(PMIx_Get_version(), level));
    cr_assert_null(pmix_framework_names[0]);
}

Test(print, one_safe_line)
{
    pmix_data_array_t array = {PMIX_STATUS, 2, (int[]){PMIX_ERR_TIMEOUT, -9999}};
    pmix_info_t info = {"a\n\"\033", 1, {PMIX_DATA_ARRAY, {.darray = &array}}};
    pmix_app_t app = {.cmd = "ls", .argv = (char *[]){"ls", "-l", NULL}, .maxprocs = 2};
    pmix_cpuset_t cpuset = {NULL, hwloc_bitmap_alloc()};
    char *text;

    assert_text(PMIx_Info_string(&info),
                "{key: \"a\\x0a\\\"\\x1b\", flags: 1, value: "
                "PMIX_DATA_ARRAY of PMIX_STATUS [PMIX_ERR_TIMEOUT, -9999]}");
    assert_text(PMIx_App_string(&app), "{cmd: \"ls\", argv: [\"ls\", \"-l\"], env: [], cwd: NULL, "
                                       "maxprocs: 2, info: []}");
    assert_text(PMIx_Proc_string(&(pmix_proc_t){"job", PMIX_RANK_WILDCARD}),
                "job:PMIX_RANK_WILDCARD");
    assert_text(PMIx_Resource_unit_string(&(pmix_resource_unit_t){PMIX_DEVTYPE_GPU, 4}),
                "{type: PMIX_DEVTYPE_GPU, count: 4}");
    assert_text(PMIx_Value_string(VALUE(PMIX_BYTE_OBJECT, bo, {"\xff\x01", 2})),
                "PMIX_BYTE_OBJECT 2 bytes ff01");
    assert_text(PMIx_Value_string(VALUE(PMIX_FLOAT, fval, 0.1F)), "PMIX_FLOAT 0.1");
    hwloc_bitmap_set_range(cpuset.bitmap, 2, 5);
    assert_text(PMIx_Value_string(VALUE(PMIX_PROC_CPUSET, cpuset, &cpuset)),
                "PMIX_PROC_CPUSET cpus 2-5");
    PMIx_Cpuset_destruct(&cpuset);

    cr_assert_eq(PMIx_Data_print(&text, "> ", "%s", PMIX_STRING), PMIX_SUCCESS);
    assert_text(text, "> PMIX_STRING \"%s\"");
    cr_assert_eq(PMIx_Data_print(&text, NULL, "raw:n1", PMIX_REGEX), PMIX_SUCCESS);
    assert_text(text, "PMIX_REGEX \"raw:n1\"");
    cr_assert_eq(PMIx_Data_print(&text, NULL, &app, 400), PMIX_ERR_BAD_PARAM);
    cr_assert_null(PMIx_Value_string(NULL));
}
