/* Encoded values: what survives, what is refused, and the bytes themselves. */
#include "base/limits.h"
#include "base/list.h"
#include "support/allocation.h"
#include "support/random_value.h"
#include "types/table.h"

#include <criterion/criterion.h>
#include <hwloc.h>
#include <sys/mman.h>

static struct writer encoded(const pmix_value_t *value)
{
    struct writer out = {0};

    put_value(&out, value);
    return out;
}

static pmix_status_t encoding_status(const pmix_value_t *value)
{
    struct writer out = encoded(value);

    cr_assert_eq(out.depth, 0);
    buf_free(&out.buf);
    return out.error;
}

static struct reader reader_on(const struct writer *out)
{
    cr_assert_eq(out->error, PMIX_SUCCESS);
    return reader_of(out->buf.bytes, out->buf.size);
}

static pmix_status_t decoding_status(struct reader in)
{
    pmix_value_t value;

    get_value(&in, &value);
    PMIx_Value_destruct(&value);
    cr_assert_eq(in.depth, 0);
    return in.error;
}

static void send(const pmix_value_t *value, pmix_value_t *received)
{
    struct writer out = encoded(value);
    struct reader in = reader_on(&out);

    get_value(&in, received);
    cr_assert_eq(in.error, PMIX_SUCCESS);
    cr_assert_not(reader_more(&in));
    buf_free(&out.buf);
}

/* Destructs `other`. */
static void assert_same(pmix_value_t *value, pmix_value_t *other, unsigned seed)
{
    char *texts[] = {PMIx_Value_string(value), PMIx_Value_string(other)};
    size_t sizes[2];

    cr_assert(PMIx_Value_compare(value, other) == PMIX_EQUAL && strcmp(texts[0], texts[1]) == 0 &&
                  !PMIx_Value_get_size(value, &sizes[0]) &&
                  !PMIx_Value_get_size(other, &sizes[1]) && sizes[0] == sizes[1],
              "seed %u: %s became %s", seed, texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
    PMIx_Value_destruct(other);
}

Test(encoding, any_value_survives_copy_and_pack)
{
    bool seen[TYPE_KEY] = {false};

    for (unsigned seed = 0; seed < 2000; seed++) {
        pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
        pmix_value_t value, other = PMIX_VALUE_STATIC_INIT;

        random_value(&value, seed);
        seen[value.type] = true;
        PMIx_Value_xfer(&other, &value);
        assert_same(&value, &other, seed);
        PMIx_Data_pack(NULL, &buffer, &value, 1, PMIX_VALUE);
        PMIx_Data_unpack(NULL, &buffer, &other, &(int32_t){1}, PMIX_VALUE);
        assert_same(&value, &other, seed);
        PMIx_Data_buffer_destruct(&buffer);
        PMIx_Value_destruct(&value);
    }
    for (unsigned id = 0; id < TYPE_KEY; id++)
        cr_assert_eq(seen[id], type_of(id) != NULL, "type %u", id);
}

/* Copying, comparing and printing would all agree on leaving out a field. */
Test(encoding, the_table_leaves_no_field_out)
{
    for (const struct type *type = type_table; type < type_table + TYPE_COUNT; type++) {
        size_t end = 0;

        for (const struct field *field = type->fields; field && field->name[0]; field++) {
            size_t size = field->count_offset ? 2 * sizeof(size_t) : type_table[field->type].size;
            size_t alignment = size < sizeof(size_t) ? size : sizeof(size_t);

            cr_assert_lt(field->offset - end, alignment, "before %s", field->name);
            end = field->offset + size;
        }
        cr_assert(!type->fields || type->size - end < sizeof(size_t), "type %d", type_id(type));
    }
}

Test(encoding, values_are_equal_exactly_if_their_bytes_are)
{
    enum {
        COUNT = 400
    };
    static pmix_value_t values[COUNT];
    static struct writer outs[COUNT];

    for (unsigned i = 0; i < COUNT; i++) {
        random_value(&values[i], i);
        outs[i] = encoded(&values[i]);
        for (unsigned j = 0; j < i; j++) {
            pmix_value_cmp_t order = PMIx_Value_compare(&values[i], &values[j]);
            pmix_value_cmp_t reverse = PMIx_Value_compare(&values[j], &values[i]);
            bool same = outs[i].buf.size == outs[j].buf.size &&
                        memcmp(outs[i].buf.bytes, outs[j].buf.bytes, outs[i].buf.size) == 0;
            /* NaNs are all equal, and a topology's source is not compared. */
            bool loose = values[i].type == PMIX_FLOAT || values[i].type == PMIX_DOUBLE ||
                         values[i].type == PMIX_TOPO;

            if (((order == PMIX_EQUAL) != same && !loose) ||
                (order == PMIX_VALUE1_GREATER) != (reverse == PMIX_VALUE2_GREATER))
                cr_assert_fail("seeds %u and %u", i, j);
        }
    }
    for (unsigned i = 0; i < COUNT; i++) {
        PMIx_Value_destruct(&values[i]);
        buf_free(&outs[i].buf);
    }
}

Test(encoding, a_value_that_is_cut_short_fails)
{
    for (unsigned seed = 0; seed < 300; seed++) {
        pmix_value_t value;

        random_value(&value, seed);
        struct writer out = encoded(&value);
        for (size_t size = 0; size < out.buf.size; size += 1 + size / 16) {
            struct reader in = reader_of(out.buf.bytes, size);
            pmix_value_t part;

            get_value(&in, &part);
            PMIx_Value_destruct(&part);
            if (!in.error)
                cr_assert_fail("seed %u, %zu bytes", seed, size);
        }
        buf_free(&out.buf);
        PMIx_Value_destruct(&value);
    }
}

/* Copies, packs, unpacks and prints. */
static pmix_status_t travel(pmix_value_t *value)
{
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_value_t copy, unpacked = PMIX_VALUE_STATIC_INIT;
    char *text = NULL;
    pmix_status_t status = PMIx_Value_xfer(&copy, value);

    if (!status)
        status = PMIx_Data_pack(NULL, &buffer, &copy, 1, PMIX_VALUE);
    if (!status)
        status = PMIx_Data_unpack(NULL, &buffer, &unpacked, &(int32_t){1}, PMIX_VALUE);
    if (!status)
        status = PMIx_Data_print(&text, NULL, &unpacked, PMIX_VALUE);
    free(text);
    PMIx_Value_destruct(&copy);
    PMIx_Value_destruct(&unpacked);
    PMIx_Data_buffer_destruct(&buffer);
    return status;
}

Test(encoding, each_failed_allocation_is_reported)
{
    for (unsigned seed = 0; seed < 400; seed++) {
        pmix_value_t value;
        bool failed = true;

        random_value(&value, seed);
        for (long n = 1; failed; n++) {
            fail_allocation(n);
            pmix_status_t status = travel(&value);
            failed = allocation_failed();
            if (failed ? status != PMIX_ERR_NOMEM && status != PMIX_ERR_OUT_OF_RESOURCE : status)
                cr_assert_fail("seed %u, allocation %ld: status %d", seed, n, status);
        }
        PMIx_Value_destruct(&value);
    }
}

/* Puts the value inside an array of one info. */
static void wrap(pmix_value_t *value)
{
    pmix_data_array_t *array = PMIx_Data_array_create(1, PMIX_INFO);

    ((pmix_info_t *)array->array)->value = *value;
    *value = (pmix_value_t){PMIX_DATA_ARRAY, {.darray = array}};
}

Test(encoding, writer_and_reader_allow_the_same_nesting)
{
    pmix_value_t value, received;

    PMIx_Value_load(&value, &(pmix_proc_t){"job", 1}, PMIX_PROC);
    for (int i = 0; i < LIMIT_NESTING; i++)
        wrap(&value);
    send(&value, &received);
    assert_same(&value, &received, 0);

    struct writer deeper = {0};
    put_uint(&deeper, PMIX_VALUE);
    put_bool(&deeper, true);
    put_value(&deeper, &value);
    cr_assert_eq(decoding_status(reader_on(&deeper)), PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_eq(encoding_status(&(pmix_value_t){PMIX_VALUE, {.ptr = &value}}),
                 PMIX_ERR_OUT_OF_RESOURCE);
    wrap(&value);
    cr_assert_eq(encoding_status(&value), PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&deeper.buf);
    PMIx_Value_destruct(&value);
}

Test(encoding, an_array_that_holds_itself_is_refused)
{
    pmix_data_array_t array = {PMIX_DATA_ARRAY, 1, &array};

    cr_assert_eq(encoding_status(&(pmix_value_t){PMIX_DATA_ARRAY, {.darray = &array}}),
                 PMIX_ERR_OUT_OF_RESOURCE);
}

Test(encoding, a_value_may_reach_the_limit_but_not_pass_it)
{
    enum {
        HEADER = 6
    };
    size_t size = LIMIT_VALUE_BYTES + 1;
    char *zeros =
        mmap(NULL, HEADER + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pmix_value_t value = {PMIX_BYTE_OBJECT, {.bo = {zeros, size}}};
    struct writer header = {0};

    cr_assert_eq(encoding_status(&value), PMIX_ERR_OUT_OF_RESOURCE);
    put_uint(&header, PMIX_BYTE_OBJECT);
    put_bytes_header(&header, size);
    memcpy(zeros, header.buf.bytes, HEADER);
    cr_assert_eq(decoding_status(reader_of(zeros, HEADER + size)), PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&header.buf);

    value.data.bo.size--;
    struct writer out = encoded(&value);
    cr_assert_eq(decoding_status(reader_on(&out)), PMIX_SUCCESS);
    buf_free(&out.buf);

    pmix_byte_object_t halves[] = {{zeros, size / 2}, {zeros, size / 2 + 100}};
    pmix_data_array_t array = {PMIX_BYTE_OBJECT, 2, halves};
    cr_assert_eq(encoding_status(&(pmix_value_t){PMIX_DATA_ARRAY, {.darray = &array}}),
                 PMIX_ERR_OUT_OF_RESOURCE);
    munmap(zeros, HEADER + size);
}

Test(encoding, all_that_is_decoded_is_charged_first)
{
    for (unsigned seed = 0; seed < 500; seed++) {
        struct budget budget = {.limit = SIZE_MAX};
        pmix_value_t value;
        size_t size;

        random_value(&value, seed);
        PMIx_Value_get_size(&value, &size);
        struct writer out = encoded(&value);
        struct reader in = reader_on(&out);
        in.budget = &budget;
        cr_assert_eq(decoding_status(in), PMIX_SUCCESS);
        cr_assert_geq(budget.used, size - sizeof value, "seed %u", seed);
        if (budget.used) {
            budget = (struct budget){.limit = budget.used - 1};
            cr_assert_eq(decoding_status(in), PMIX_ERR_OUT_OF_RESOURCE, "seed %u", seed);
        }
        buf_free(&out.buf);
        PMIx_Value_destruct(&value);
    }
}

#define REFUSED(bytes, status)                                                                     \
    cr_assert_eq(decoding_status(reader_of(bytes, sizeof(bytes) - 1)), status)

Test(encoding, false_bytes_are_refused)
{
    REFUSED("\x1c", PMIX_ERR_UNKNOWN_DATA_TYPE);
    REFUSED("\x4a\xa2k\0", PMIX_ERR_UNKNOWN_DATA_TYPE);             /* a row for fields only */
    REFUSED("\x27\xc3\x00\x01\x00", PMIX_ERR_UNKNOWN_DATA_TYPE);    /* items of PMIX_UNDEF */
    REFUSED("\x07\xcc\x80", PMIX_ERR_UNPACK_FAILURE);               /* 128 as an int8_t */
    REFUSED("\x0c\xcd\x01\x00", PMIX_ERR_UNPACK_FAILURE);           /* 256 as a uint8_t */
    REFUSED("\x16\xc3\xc0\x00", PMIX_ERR_UNPACK_FAILURE);           /* no namespace to repeat */
    REFUSED("\x27\xc3\x18\xce\x7f\0\0\0", PMIX_ERR_UNPACK_FAILURE); /* two billion infos */
    REFUSED("\x27\xc3\x02\x02\xc4\x01x", PMIX_ERR_UNPACK_FAILURE);  /* a run of the wrong length */
    REFUSED("\x29\xc3\x02\xc0\x00", PMIX_ERR_UNPACK_FAILURE);       /* NULL inside an argv */
    REFUSED("\x34\xc3\xa2x\0\xc3\xc2\xc4\0", PMIX_ERR_UNPACK_FAILURE); /* a foreign bitmap */
}

Test(encoding, malformed_items_are_refused)
{
    pmix_data_array_t missing = {PMIX_INT, 1, NULL};
    pmix_data_array_t unknown = {PMIX_KVAL, 1, &missing};
    pmix_cpuset_t foreign = {"other", &missing};
    struct {
        pmix_value_t value;
        pmix_status_t status;
    } cases[] = {
        {{PMIX_KVAL, {0}}, PMIX_ERR_UNKNOWN_DATA_TYPE},
        {{PMIX_BYTE_OBJECT, {.bo = {NULL, 1}}}, PMIX_ERR_BAD_PARAM},
        {{PMIX_DATA_ARRAY, {.darray = &missing}}, PMIX_ERR_BAD_PARAM},
        {{PMIX_DATA_ARRAY, {.darray = &unknown}}, PMIX_ERR_UNKNOWN_DATA_TYPE},
        {{PMIX_PROC_CPUSET, {.cpuset = &foreign}}, PMIX_ERR_NOT_SUPPORTED},
        {{PMIX_TOPO, {.topo = &(pmix_topology_t){"other", &missing}}}, PMIX_ERR_NOT_SUPPORTED},
    };
    pmix_value_t copy;
    pmix_proc_t endless;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(encoding_status(&cases[i].value), cases[i].status, "case %zu", i);
        cr_assert_eq(PMIx_Value_xfer(&copy, &cases[i].value), cases[i].status, "case %zu", i);
        cr_assert_eq(copy.type, PMIX_UNDEF);
    }
    memset(&endless, 'x', sizeof endless);
    cr_assert_eq(encoding_status(&(pmix_value_t){PMIX_PROC, {.proc = &endless}}),
                 PMIX_ERR_BAD_PARAM);
}

Test(encoding, only_its_own_process_gets_a_pointer_back)
{
    pmix_value_t value = {PMIX_POINTER, {.ptr = &value}}, received;
    struct writer out = encoded(&value);
    struct reader in = reader_on(&out);

    in.own_pointers = true;
    get_value(&in, &received);
    cr_assert_eq(received.data.ptr, &value);
    send(&value, &received);
    cr_assert(received.type == PMIX_POINTER && !received.data.ptr);
    buf_free(&out.buf);
}

Test(encoding, a_decoded_info_owns_its_value)
{
    struct reader in = reader_of("\xa2k\0\x11\x03\xa2v\0", 8);
    pmix_info_t info;

    get_item(&in, PMIX_INFO, &info);
    cr_assert(!in.error && info.flags == PMIX_INFO_REQD);
    cr_assert_str_eq(info.value.data.string, "v");
    PMIx_Info_destruct(&info);
}

Test(encoding, null_is_not_empty)
{
    struct writer out = {0};
    char *text = "unset";

    put_argv(&out, NULL);
    put_argv(&out, (char *[]){NULL});
    put_item(&out, PMIX_STRING, &(char *){NULL});
    struct reader in = reader_on(&out);
    cr_assert_null(get_argv(&in));
    char **empty = get_argv(&in);
    get_item(&in, PMIX_STRING, &text);
    cr_assert(!in.error && empty && !*empty && !text);
    free(empty);

    put_item(&out, PMIX_INT, NULL);
    cr_assert_eq(out.error, PMIX_ERR_BAD_PARAM);
    get_item(&in, PMIX_KVAL, &text);
    cr_assert_eq(in.error, PMIX_ERR_UNKNOWN_DATA_TYPE);
    buf_free(&out.buf);
}

Test(encoding, a_topology_travels_but_is_not_parsed_on_a_budget)
{
    hwloc_topology_t trees[2];
    pmix_value_t values[2], other;

    for (int i = 0; i < 2; i++) {
        hwloc_topology_init(&trees[i]);
        hwloc_topology_set_synthetic(trees[i], i ? "core:1 pu:1" : "pack:2 core:3 pu:2");
        cr_assert_eq(hwloc_topology_load(trees[i]), 0);
        cr_assert_eq(PMIx_Value_load(&values[i], &(pmix_topology_t){"hwloc", trees[i]}, PMIX_TOPO),
                     0);
        hwloc_topology_destroy(trees[i]);
    }
    cr_assert_eq(PMIx_Value_compare(&values[0], &values[1]), PMIX_VALUE_INCOMPATIBLE_OBJECTS);
    send(&values[0], &other);
    char *text = PMIx_Value_string(&other);
    cr_assert_str_eq(text, "PMIX_TOPO 2 packages, 6 cores, 12 threads");
    free(text);
    assert_same(&values[0], &other, 0);

    struct writer out = encoded(&values[0]);
    struct reader in = reader_on(&out);
    in.budget = &(struct budget){.limit = SIZE_MAX};
    cr_assert_eq(decoding_status(in), PMIX_ERR_NOT_SUPPORTED);
    buf_free(&out.buf);
    PMIx_Value_destruct(&values[0]);
    PMIx_Value_destruct(&values[1]);
}

Test(encoding, a_lent_topology_is_not_freed)
{
    pmix_topology_t lent = {topology_lent_source, &lent};

    PMIx_Topology_destruct(&lent);
    cr_assert(!lent.source && !lent.topology);
}
