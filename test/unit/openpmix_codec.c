/* The writer and the reader of OpenPMIx's encodings: round trips, bad bytes and limits. */
#include "base/limits.h"
#include "openpmix.h"
#include "support/allocation.h"
#include "support/random_value.h"

#include <math.h>
#include <zlib.h>

enum {
    SEEDS = 1500
};

/* Reads one KVAL. */
static pmix_status_t outcome(struct openpmix_reader in)
{
    pmix_value_t value;

    openpmix_get_kval(&in, &value);
    PMIx_Value_destruct(&value);
    return in.error;
}

static void assert_reads_as(struct openpmix_reader in, pmix_value_t wanted)
{
    pmix_value_t value;

    cr_assert_str_eq(openpmix_get_kval(&in, &value), "k");
    assert_all_read(&in);
    assert_same_value(&value, &wanted);
    PMIx_Value_destruct(&value);
}

static void assert_arrives_as(struct openpmix_dialect dialect, pmix_value_t sent,
                              pmix_value_t wanted)
{
    struct openpmix_writer out = openpmix_writer_of(dialect);

    openpmix_put_kval(&out, "k", &sent);
    assert_reads_as(reader_over(&out), wanted);
    buf_free(&out.buf);
}

static pmix_value_t string_value(const char *text)
{
    return (pmix_value_t){PMIX_STRING, .data.string = (char *)text};
}

static pmix_value_t regex_value(const char *bytes, size_t size)
{
    return (pmix_value_t){PMIX_REGEX, .data.bo = {(char *)bytes, size}};
}

static pmix_value_t array_value(pmix_data_array_t *array)
{
    return (pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array};
}

/* Returns whether the value came back equal. The wire loses a few things, such as an exit code, but
 * nothing more on a second trip. */
static bool survives(struct openpmix_dialect dialect, pmix_value_t *sent)
{
    struct openpmix_writer out = openpmix_writer_of(dialect);
    pmix_value_t arrived;

    openpmix_put_kval(&out, "k", sent);

    struct openpmix_reader in = reader_over(&out);
    openpmix_get_kval(&in, &arrived);
    assert_all_read(&in);
    assert_arrives_as(dialect, arrived, arrived);

    bool equal = PMIx_Value_compare(&arrived, sent) == PMIX_EQUAL;
    PMIx_Value_destruct(&arrived);
    buf_free(&out.buf);
    return equal;
}

static bool has_lossy_part(const pmix_value_t *value)
{
    static const pmix_data_type_t lossy[] = {
        PMIX_VALUE, PMIX_APP,     PMIX_INFO,  PMIX_PDATA,       PMIX_PROC_INFO, PMIX_DATA_ARRAY,
        PMIX_QUERY, PMIX_REGATTR, PMIX_REGEX, PMIX_PROC_CPUSET, PMIX_POINTER,
    };
    pmix_data_type_t type = value->type;

    if (type == PMIX_DATA_ARRAY && value->data.darray)
        type = value->data.darray->type;
    for (size_t i = 0; i < COUNT_OF(lossy); i++) {
        if (type == lossy[i])
            return true;
    }
    return false;
}

Test(openpmix_codec, random_values_arrive_or_are_refused)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        int equal = 0;

        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            pmix_value_t value;

            random_value(&value, seed);

            pmix_status_t status = openpmix_check_value(dialects[i], &value);
            if (status != PMIX_SUCCESS)
                cr_assert_eq(status, PMIX_ERR_NOT_SUPPORTED, "seed %d", (int)seed);
            else if (survives(dialects[i], &value))
                equal++;
            else
                cr_assert(has_lossy_part(&value), "seed %d, type %d", (int)seed, value.type);
            PMIx_Value_destruct(&value);
        }
        cr_assert_gt(equal, SEEDS / 3);
    }
}

Test(openpmix_codec, a_value_that_is_cut_short_fails_cleanly)
{
    for (uint64_t seed = 0; seed < SEEDS / 5; seed++) {
        struct openpmix_writer out = openpmix_writer_of(dialects[seed % COUNT_OF(dialects)]);
        pmix_value_t value;

        random_value(&value, seed);
        openpmix_offer_kval(&out, "k", &value);
        for (size_t size = 1; size < out.buf.size; size += 1 + size / 16)
            cr_assert_eq(outcome(openpmix_reader_of(out.dialect, out.buf.bytes, size)),
                         PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
        PMIx_Value_destruct(&value);
        buf_free(&out.buf);
    }
}

Test(openpmix_codec, any_allocation_may_fail)
{
    for (uint64_t seed = 0; seed < SEEDS / 10; seed++) {
        struct openpmix_writer out = openpmix_writer_of(V41);
        pmix_value_t value;

        random_value(&value, seed);
        openpmix_offer_kval(&out, "k", &value);
        for (long n = 1;; n++) {
            struct openpmix_reader in = reader_over(&out);

            fail_allocation(n);

            pmix_status_t status = outcome(in);
            if (!allocation_failed())
                break;
            cr_assert_eq(status, PMIX_ERR_NOMEM);
        }
        PMIx_Value_destruct(&value);
        buf_free(&out.buf);
    }
}

Test(openpmix_codec, malformed_bytes_get_a_fitting_status)
{
#define CASE(dialect, bytes, status) cr_expect_eq(outcome(READER(dialect, bytes)), status, #bytes)
    CASE(V41, "\x04\x04k\0\x01\x01", PMIX_ERR_UNPACK_FAILURE);         /* a count of 2 */
    CASE(V41, "\x02\x03k\0\x01\x01", PMIX_ERR_UNPACK_FAILURE);         /* a length below 0 */
    CASE(V41, "\x02\x04kk\x01\x01", PMIX_ERR_UNPACK_FAILURE);          /* no NUL */
    CASE(V41, "\x02\x04\0\0\x01\x01", PMIX_ERR_UNPACK_FAILURE);        /* an early NUL */
    CASE(V41, "\x02\x04k\0\x0d\x80\x80\x04", PMIX_ERR_UNPACK_FAILURE); /* 2^16 as a u16 */
    CASE(V41, "\x02\x04k\0\x11\x04x\0", PMIX_ERR_UNPACK_FAILURE);      /* no real number */
    CASE(V41, "\x02\x04k\0\x34\x04x\0", PMIX_ERR_UNPACK_FAILURE);      /* no list of CPUs */
    CASE(V41, "\x02\x04k\0\x29\x02\0\0", PMIX_ERR_UNPACK_FAILURE);     /* NULL in an argv */
    CASE(V41, "\x02\x04k\0\x05\x0f\x01", PMIX_ERR_TYPE_MISMATCH);      /* a pid as a u64 */
    CASE(V41, "\x02\x04k\0\x7f", PMIX_ERR_UNKNOWN_DATA_TYPE);
    CASE(V41, "\x02\x04k\0\x27\0\x01\0", PMIX_ERR_UNKNOWN_DATA_TYPE);   /* one of PMIX_UNDEF */
    CASE(V41, "\x02\x04k\0\x3d", PMIX_ERR_NOT_SUPPORTED);               /* statistics */
    CASE(V41, "\x02\x04k\0\x38\x04<\0", PMIX_ERR_NOT_SUPPORTED);        /* a topology */
    CASE(V3, "\0\0\0\x01\0\0\0\x02k\0\0\x3c", PMIX_ERR_NOT_SUPPORTED);  /* a type of v41 */
    CASE(dialects[3], "\x09\x02\x18\x04k\0\0", PMIX_ERR_TYPE_MISMATCH); /* an INFO */
#undef CASE
}

Test(openpmix_codec, odd_values_of_theirs_are_read)
{
    assert_reads_as(READER(V41, "\x02\x04k\0\x27\0\0"), array_value(&(pmix_data_array_t){0}));
    assert_reads_as(READER(V41, "\x02\x04k\0\x1f\x01"), (pmix_value_t){.type = PMIX_POINTER});
    assert_reads_as(READER(V41, "\x02\x04k\0\x27\x1f\xff\xff\xff\x7f\x01"),
                    array_value(&(pmix_data_array_t){.type = PMIX_POINTER}));
    assert_reads_as(READER(V41, "\x02\x04k\0\x31raw:n1,n2\0"), regex_value("raw:n1,n2", 10));
    /* As a program prints it that has set a German locale. */
    assert_reads_as(READER(V41, "\x02\x04k\0\x11\x08"
                                "1,5\0"),
                    (pmix_value_t){PMIX_DOUBLE, .data.dval = 1.5});
}

Test(openpmix_codec, what_they_cannot_take_goes_in_a_form_that_they_can)
{
    static char text[5000];
    pmix_value_t compressed = {.type = PMIX_COMPRESSED_STRING};

    assert_arrives_as(V3, regex_value("raw:\0n1,n2", 11), string_value("raw:n1,n2"));
    assert_arrives_as(V41, regex_value("pmix[n[1:1-3]]", 15), string_value("pmix[n[1:1-3]]"));
    assert_arrives_as(V41, array_value(NULL), array_value(&(pmix_data_array_t){.type = PMIX_INFO}));

    memset(text, 'x', sizeof text - 1);
    cr_assert(PMIx_Data_compress((uint8_t *)text, sizeof text,
                                 (uint8_t **)&compressed.data.bo.bytes, &compressed.data.bo.size));
    assert_arrives_as(V41, compressed, string_value(text));
    PMIx_Value_destruct(&compressed);
}

Test(openpmix_codec, a_real_number_keeps_all_its_digits)
{
    static const double numbers[] = {1e-300, 0.1, -1.7976931348623157e308, INFINITY};

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        pmix_value_t value = {PMIX_DOUBLE, .data.dval = numbers[i]};

        assert_arrives_as(V41, value, value);
    }
}

Test(openpmix_codec, a_cpuset_goes_as_a_bare_list)
{
    static const char bytes[] = "\x02\x04k\0\x34\x0c"
                                "0-3,8";
    struct openpmix_writer out = openpmix_writer_of(V41);
    pmix_cpuset_t cpuset;
    pmix_value_t value = {PMIX_PROC_CPUSET, .data.cpuset = &cpuset};

    cr_assert_eq(PMIx_Parse_cpuset_string("hwloc:0-3,8", &cpuset), PMIX_SUCCESS);
    openpmix_put_kval(&out, "k", &value);
    cr_assert_eq(out.buf.size, sizeof bytes);
    cr_assert_arr_eq(out.buf.bytes, bytes, sizeof bytes);
    assert_reads_as(reader_over(&out), value);
    PMIx_Cpuset_destruct(&cpuset);
    buf_free(&out.buf);
}

/* The text's length, as claimed, and the text in a zlib stream. */
static pmix_byte_object_t deflated(const char *text, uint32_t claimed)
{
    static char bytes[256];
    uLongf size = sizeof bytes - sizeof claimed;

    memcpy(bytes, &claimed, sizeof claimed);
    cr_assert_eq(
        compress((Bytef *)bytes + sizeof claimed, &size, (const Bytef *)text, strlen(text)), Z_OK);
    return (pmix_byte_object_t){bytes, sizeof claimed + size};
}

/* A KVAL that ends in the object's bytes. */
static struct openpmix_reader kval_with(const char *start, size_t size, pmix_byte_object_t object)
{
    static char bytes[512];

    memcpy(bytes, start, size);
    memcpy(bytes + size, object.bytes, object.size);
    return openpmix_reader_of(V41, bytes, size + object.size);
}

static struct openpmix_reader compressed_string(pmix_byte_object_t object)
{
    char start[] = {2, 4, 'k', 0, PMIX_COMPRESSED_STRING, (char)object.size};

    return kval_with(start, sizeof start, object);
}

static struct openpmix_reader compressed_regex(const char *component, pmix_byte_object_t object)
{
    char start[100];
    int size = snprintf(start, sizeof start,
                        "\x02\x04k%c\x31"
                        "blob:%ccomponent=%s:%csize=%zu:",
                        0, 0, component, 0, object.size);

    return kval_with(start, (size_t)size + 1, object);
}

Test(openpmix_codec, compressed_text_is_inflated_if_its_length_is_true)
{
    static const uint32_t false_lengths[] = {4, 6, 1 << 20, UINT32_MAX};

    assert_reads_as(compressed_string(deflated("n1,n2", 5)), string_value("n1,n2"));
    assert_reads_as(compressed_regex("zlib", deflated("n1,n2", 5)), regex_value("raw:n1,n2", 10));
    cr_assert_eq(outcome(compressed_regex("lz4", deflated("n1,n2", 5))), PMIX_ERR_NOT_SUPPORTED);
    cr_assert_eq(outcome(compressed_string((pmix_byte_object_t){"abc", 3})),
                 PMIX_ERR_UNPACK_FAILURE);
    for (size_t i = 0; i < COUNT_OF(false_lengths); i++)
        cr_assert_eq(outcome(compressed_string(deflated("n1,n2", false_lengths[i]))),
                     PMIX_ERR_UNPACK_FAILURE);
}

Test(openpmix_codec, the_budget_bounds_what_few_bytes_can_allocate)
{
    static char text[50000];
    struct budget budget = {.limit = sizeof text / 2};
    struct openpmix_writer out = openpmix_writer_of(V41);
    pmix_info_t *infos = PMIx_Info_create(100);
    size_t count;

    memset(text, 'x', sizeof text - 1);

    struct openpmix_reader in = compressed_string(deflated(text, sizeof text - 1));
    cr_assert_eq(outcome(in), PMIX_SUCCESS);
    in.budget = &budget;
    cr_assert_eq(outcome(in), PMIX_ERR_OUT_OF_RESOURCE);

    openpmix_put_list(&out, PMIX_INFO, infos, 100);
    in = reader_over(&out);
    in.budget = &budget;
    cr_assert_null(openpmix_get_list(&in, PMIX_INFO, &count));
    cr_assert_eq(in.error, PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_eq(count, 0);
    cr_assert_eq(budget.used, 0);
    PMIx_Info_free(infos, 100);
    buf_free(&out.buf);
}

Test(openpmix_codec, nesting_is_limited_on_both_sides)
{
    pmix_value_t chain[LIMIT_NESTING + 2] = {{PMIX_BOOL, .data.flag = true}};
    pmix_data_array_t arrays[COUNT_OF(chain)];
    struct openpmix_writer out = openpmix_writer_of(V41);

    for (size_t i = 1; i < COUNT_OF(chain); i++) {
        arrays[i] = (pmix_data_array_t){PMIX_VALUE, 1, &chain[i - 1]};
        chain[i] = array_value(&arrays[i]);
    }
    assert_arrives_as(V41, chain[LIMIT_NESTING], chain[LIMIT_NESTING]);
    cr_assert_eq(openpmix_check_value(V41, &chain[LIMIT_NESTING + 1]), PMIX_ERR_OUT_OF_RESOURCE);
    openpmix_offer_kval(&out, "k", &chain[LIMIT_NESTING + 1]);
    cr_assert(out.error == PMIX_SUCCESS && out.buf.size == 0);

    /* Arrays of one array, without end. */
    openpmix_put_raw(&out, "\x02\x04k\0\x27", 5);
    for (int i = 0; i < 100000; i++)
        openpmix_put_raw(&out, "\x27\x01", 2);
    cr_assert_eq(outcome(reader_over(&out)), PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&out.buf);
}

Test(openpmix_codec, bad_values_of_ours_get_a_fitting_status)
{
    pmix_proc_t endless;

    memset(&endless, 'x', sizeof endless);

    const struct {
        pmix_value_t value;
        pmix_status_t status;
    } cases[] = {
        {{.type = 999}, PMIX_ERR_UNKNOWN_DATA_TYPE},
        {array_value(&(pmix_data_array_t){PMIX_UNDEF, 1, &endless}), PMIX_ERR_UNKNOWN_DATA_TYPE},
        {array_value(&(pmix_data_array_t){PMIX_INT, 1, NULL}), PMIX_ERR_BAD_PARAM},
        {{PMIX_PROC, .data.proc = &endless}, PMIX_ERR_BAD_PARAM},
        {{PMIX_BYTE_OBJECT, .data.bo = {NULL, 1}}, PMIX_ERR_BAD_PARAM},
        {{PMIX_BYTE_OBJECT, .data.bo = {"", LIMIT_VALUE_BYTES + 1}}, PMIX_ERR_OUT_OF_RESOURCE},
        {{PMIX_TOPO, .data.topo = &(pmix_topology_t){0}}, PMIX_ERR_NOT_SUPPORTED},
        {{PMIX_INFO, .data.ptr = &(pmix_info_t){.key = "lone"}}, PMIX_ERR_NOT_SUPPORTED},
        {array_value(&(pmix_data_array_t){.type = PMIX_DATA_ARRAY}), PMIX_ERR_NOT_SUPPORTED},
        {regex_value("blob:", 6), PMIX_ERR_NOT_SUPPORTED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(openpmix_check_value(V41, &cases[i].value), cases[i].status, "case %zu", i);
}

Test(openpmix_codec, an_info_that_cannot_go_is_left_out_unless_it_is_required)
{
    pmix_info_t infos[] = {
        {"later", 0, {PMIX_LINK_STATE, .data.linkstate = PMIX_LINK_UP}},
        {"kept", PMIX_INFO_ARRAY_END, {PMIX_BOOL, .data.flag = true}},
    };
    struct openpmix_writer out = openpmix_writer_of(V3);
    size_t count;

    openpmix_put_infos(&out, (struct infos){infos, 2});

    struct openpmix_reader in = reader_over(&out);
    pmix_info_t *arrived = openpmix_get_list(&in, PMIX_INFO, &count);
    assert_all_read(&in);
    cr_assert_eq(count, 1);
    cr_assert_str_eq(arrived->key, "kept");
    cr_assert_eq(arrived->flags, 0);
    items_free(PMIX_INFO, arrived, count);

    infos[0].flags = PMIX_INFO_REQD;
    openpmix_put_infos(&out, (struct infos){infos, 2});
    cr_assert_eq(out.error, PMIX_ERR_NOT_SUPPORTED);
    buf_free(&out.buf);
}

Test(openpmix_codec, every_shape_comes_back)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct openpmix_writer out = openpmix_writer_of(dialects[i]);
        struct openpmix_writer inside = openpmix_writer_of(dialects[i]);
        size_t count = 1;

        openpmix_put_status(&out, PMIX_ERR_FATAL);
        openpmix_put_string(&out, NULL);
        openpmix_put_string(&out, "name");
        openpmix_put_keys(&out, (char *[]){"a", "b", NULL});
        openpmix_put_keys(&out, NULL);
        openpmix_put_list(&out, PMIX_PROC, NULL, 0);
        openpmix_put_rank(&inside, PMIX_RANK_UNDEF);
        openpmix_put_blob(&out, &inside);

        struct openpmix_reader in = reader_over(&out);
        cr_assert_eq(openpmix_get_status(&in), PMIX_ERR_FATAL);
        cr_assert_null(openpmix_get_string(&in));
        cr_assert_str_eq(openpmix_get_name(&in, 4), "name");

        char **keys = openpmix_get_keys(&in);
        cr_assert_eq(PMIx_Argv_count(keys), 2);
        cr_assert_str_eq(keys[1], "b");
        PMIx_Argv_free(keys);
        cr_assert_null(openpmix_get_keys(&in));
        cr_assert_null(openpmix_get_list(&in, PMIX_PROC, &count));
        cr_assert_eq(count, 0);

        struct openpmix_reader blob = openpmix_open_blob(&in);
        assert_all_read(&in);
        cr_assert_eq(openpmix_get_rank(&blob), PMIX_RANK_UNDEF);
        cr_assert_eq(openpmix_get_rank(&blob), 0);
        openpmix_close(&in, &blob);
        cr_assert_eq(in.error, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
        buf_free(&out.buf);
    }
}

Test(openpmix_codec, only_release_3_gets_its_own_status_numbers)
{
    static const char private[] = "\0\0\0\x01\xff\xff\xfa\xb1"; /* -1359 */
    struct openpmix_dialect later = {OPENPMIX_RELEASE(4, 2, 2), OPENPMIX_V3, false};
    struct openpmix_reader old = READER(V3, private);
    struct openpmix_reader new = READER(later, private);

    cr_assert_eq(openpmix_get_status(&old), PMIX_ERR_FATAL);
    cr_assert_eq(openpmix_get_status(&new), -1359);
    cr_assert_eq(openpmix_status_to_peer(V3.release, PMIX_ERR_NOT_AVAILABLE), -1358);
    cr_assert_eq(openpmix_status_to_peer(later.release, PMIX_ERR_FATAL), PMIX_ERR_FATAL);
}
