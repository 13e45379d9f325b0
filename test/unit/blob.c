/* Blobs of formats 1 and 4. These bytes must always be read: never change them. */
#include "server/modex/blob.h"
#include "base/limits.h"
#include "server/modex/batch.h"
#include "server/modex/node_data.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>
#include <zlib.h>

#define BYTES(literal) literal, sizeof(literal) - 1

#define FENCE 0x1122334455667789U
#define AFTER_FORMAT "\x07\xcf\x11\x22\x33\x44\x55\x66\x77\x89\x00"
#define HEAD "\x01" AFTER_FORMAT
#define HEAD_4 "\x04" AFTER_FORMAT
#define NSPACE "\x01\x00\x00\xc4\x05job0\0"
#define ENTRY                                                                                      \
    "\x03\xa5word\0\xc4\x06\x03\xa4"                                                               \
    "far\0"
#define RECORD "\x02\x01\x09\xc4\x0f" ENTRY
#define LATER_SECTION "\x63\x00\x00\xc4\x02hi"
#define END "\x00"

static pmix_status_t take(const char *bytes, size_t size, size_t *nodes)
{
    pmix_proc_t job = {"job0", PMIX_RANK_WILDCARD};

    return modex_take_blobs(&(struct procset){&job, 1}, FENCE, bytes, size, nodes);
}

Test(blob, is_written_with_a_record)
{
    static const char expected[] = HEAD_4 NSPACE RECORD END;
    struct writer out = {0};

    blob_begin(&out, (struct blob_header){.node = 7, .fence = FENCE});
    blob_put_nspace(&out, "job0");
    blob_put_record(&out, &(struct kv_record){1, 9, ENTRY, .size = sizeof ENTRY - 1});
    blob_end(&out);
    cr_assert_eq(out.buf.size, sizeof expected - 1);
    cr_assert_arr_eq(out.buf.bytes, expected, out.buf.size);
    buf_free(&out.buf);
}

Test(blob, of_format_1_is_read_past_sections_of_later_releases, .fini = jobs_remove_all)
{
    struct kv_entry entry;
    pmix_value_t value;
    size_t nodes;

    cr_assert_eq(take(BYTES(HEAD END HEAD NSPACE LATER_SECTION RECORD END), &nodes), PMIX_SUCCESS);
    cr_assert_eq(nodes, 2);
    cr_assert(kv_stack_find(&jobs_find("job0")->stack, 1, "word", &entry));

    struct reader in = reader_of(entry.value, entry.size);
    get_value(&in, &value);
    cr_assert_str_eq(value.data.string, "far");
    PMIx_Value_destruct(&value);
}

Test(blob, of_a_later_format_or_another_fence_is_not_read_on_a_guess, .init = cr_redirect_stderr)
{
    size_t nodes;

    cr_assert_eq(take(BYTES("\x06" AFTER_FORMAT END), &nodes), PMIX_ERR_UNPACK_FAILURE);
    cr_assert_eq(take(BYTES("\x01\x07\x05\x00" NSPACE RECORD END), &nodes), PMIX_ERR_COMM_FAILURE);
    cr_assert_null(jobs_find("job0"));
}

/* It begins with a count of 1, in the encoding of release 3 or of later ones. */
Test(blob, is_not_mistaken_for_what_openpmix_sends, .init = cr_redirect_stderr)
{
    char said[256];
    size_t nodes;

    cr_assert_eq(take(BYTES("\x02\x07\x05\x00\x00"), &nodes), PMIX_ERR_UNPACK_FAILURE);
    cr_assert_eq(take(BYTES("\x00\x00\x00\x01\x00"), &nodes), PMIX_ERR_UNPACK_FAILURE);
    for (int line = 0; line < 2; line++) {
        cr_assert(fgets(said, sizeof said, cr_get_redirected_stderr()));
        cr_assert(strstr(said, "another node of this job runs OpenPMIx"));
    }
}

static pmix_status_t keep_fence(void *fence, const struct blob_header *header)
{
    *(uint64_t *)fence = header->fence;
    return PMIX_ERR_EXISTS; /* ends the reading */
}

static void check_string(pmix_value_t *value, const char *expected)
{
    cr_assert_eq(value->type, PMIX_STRING);
    cr_assert_str_eq(value->data.string, expected);
    PMIx_Value_destruct(value);
}

static void check_put(pmix_rank_t rank, const char *key, const char *expected)
{
    struct kv_entry entry;
    pmix_value_t value;

    cr_assert(kv_stack_find(&jobs_find("job0")->stack, rank, key, &entry));

    struct reader in = reader_of(entry.value, entry.size);
    get_value(&in, &value);
    check_string(&value, expected);
}

static void check_given(pmix_rank_t rank, const char *key, const char *expected)
{
    pmix_value_t value;

    cr_assert_eq(job_datum(jobs_find("job0"), rank, key, &value), PMIX_SUCCESS);
    check_string(&value, expected);
}

/* Release 0.1 wrote the file on x86-64, in a PMIx_Connect, for a host with no direct modex. */
Test(blob, of_release_0_1_is_read_whole, .fini = jobs_remove_all)
{
    pmix_proc_t job = {"job0", PMIX_RANK_WILDCARD};
    char bytes[8192];
    uint64_t fence = 0;
    size_t nodes;

    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        cr_skip_test("the job's data is that of a little-endian machine");

    FILE *file = fopen(SOURCE_DIR "/test/data/format-1.blob", "rb");
    cr_assert(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    strcpy(server.hostname, "node1");
    blobs_read(bytes, size, &(struct blob_visitor){.header = keep_fence}, &fence);
    cr_assert_eq(modex_take_blobs(&(struct procset){&job, 1}, fence, bytes, size, &nodes),
                 PMIX_SUCCESS);
    check_put(0, "global", "of 0");
    check_put(0, "remote", "of 0");
    check_put(1, "global", "of 1");
    check_put(1, "remote", "of 1");
    cr_assert_eq(job_rank_count(jobs_find("job0")), 4);
    check_given(1, PMIX_HOSTNAME, "node0");
    check_given(2, PMIX_HOSTNAME, "node1");
    check_given(PMIX_RANK_WILDCARD, "host.word", "given");
}

#define TIMED_TERMS "\x05\x01\x1e\xc4\x00"

static struct blob_survey survey_of(const char *bytes, size_t size)
{
    struct blob_survey survey = {.node = 8, .fence = FENCE};

    blobs_survey(bytes, size, &survey);
    return survey;
}

Test(blob, has_terms_that_a_survey_reads_without_the_rest)
{
    struct writer out = {0};

    blob_put_terms(&out, (struct blob_terms){.flags = TERMS_TIMED}, sizeof(NSPACE RECORD) - 1);
    cr_assert_eq(out.buf.size, sizeof TIMED_TERMS - 1);
    cr_assert_arr_eq(out.buf.bytes, TIMED_TERMS, out.buf.size);
    buf_free(&out.buf);

    struct blob_survey survey =
        survey_of(BYTES(HEAD TIMED_TERMS NSPACE RECORD END HEAD "\x05\x00\x00\xc4\x00" END));
    cr_assert_not(survey.unfit);
    cr_assert_eq(survey.other_nodes, 2);
    cr_assert_eq(survey.terms, TERMS_TIMED);
}

Test(blob, with_no_terms_or_wrong_ones_is_unfit_for_a_confirmation)
{
    cr_assert(survey_of(BYTES(HEAD TIMED_TERMS NSPACE RECORD END HEAD NSPACE RECORD END)).unfit);
    cr_assert(survey_of(BYTES(HEAD TIMED_TERMS NSPACE END)).unfit);
    cr_assert(survey_of(BYTES("\x05" HEAD END)).unfit);
    cr_assert(survey_of(BYTES("\x01\x07\x05\x00" TIMED_TERMS NSPACE RECORD END)).unfit);
}

#define FAR_VALUE "\x03\xa4\x66\x61r\0"
#define NEW_VALUE "\x03\xa4new\0"
#define WORD "\x01\x03\xa5word\0"
/* Ranks 1 and 3, at version 9, have "far" as "word". */
#define BATCH                                                                                      \
    "\x06\x00\x00\xc4\x24" WORD "\x01\x09\x00\xc4\x09\x00\xc4\x06" FAR_VALUE                       \
    "\x02\x09\x00\xc4\x09\x00\xc4\x06" FAR_VALUE
/* Rank 1, at version 11, has put "new" as "more" since that version. */
#define AMENDMENT(base)                                                                            \
    "\x06\x00\x00\xc4\x16\x01\x03\xa5more\0\x01\x0b" base "\xc4\x09\x00\xc4\x06" NEW_VALUE
/* Ranks 0 to 63 have "far" as "word". */
#define DEFLATED                                                                                   \
    "\x06\x00\xcd\x03\x88\xc4\x27\x78\x9c\x63\x64\x5e\x5a\x9e\x5f\x94\xc2\xc0\xc0\xc8\x70\x84"     \
    "\x93\xe1\x08\x1b\xf3\x92\xb4\xc4\x22\x06\xc6\x51\xde\x28\x6f\x94\x47\x47\x1e\x00\xe3\x24"     \
    "\xe0\xa5"

static bool has(pmix_rank_t rank, const char *key, const char *value, size_t size)
{
    struct kv_entry entry;

    return kv_stack_find(&jobs_find("job0")->stack, rank, key, &entry) && entry.size == size &&
           entry.scope == PMIX_GLOBAL && memcmp(entry.value, value, size) == 0;
}

Test(blob, is_written_with_a_batch)
{
    static const char expected[] = HEAD_4 "\x05\x00\x33\xc4\x01\x2a" NSPACE BATCH END;
    struct kv_entry entry = {PMIX_GLOBAL, "word", BYTES(FAR_VALUE)};
    struct writer out = {0};
    struct batch batch = {0};

    blob_begin(&out, (struct blob_header){.node = 7, .fence = FENCE});
    blob_put_terms(&out, (struct blob_terms){0, true, 42}, sizeof(NSPACE BATCH) - 1);
    blob_put_nspace(&out, "job0");
    for (pmix_rank_t rank = 1; rank <= 3; rank += 2) {
        batch_add_entry(&batch, &entry);
        batch_add_record(&batch, rank, 9, 0);
    }
    batch_end(&batch, &out);
    blob_end(&out);
    cr_assert_eq(out.buf.size, sizeof expected - 1);
    cr_assert_arr_eq(out.buf.bytes, expected, out.buf.size);
    buf_free(&out.buf);
}

Test(blob, of_format_4_amends_only_a_record_that_is_new_enough, .fini = jobs_remove_all)
{
    size_t nodes;

    cr_assert_eq(take(BYTES(HEAD_4 NSPACE BATCH END), &nodes), PMIX_SUCCESS);
    cr_assert_eq(take(BYTES(HEAD_4 NSPACE AMENDMENT("\x0a") END), &nodes), PMIX_SUCCESS);
    cr_assert_not(has(1, "more", BYTES(NEW_VALUE)));
    cr_assert_eq(take(BYTES(HEAD_4 NSPACE AMENDMENT("\x09") END), &nodes), PMIX_SUCCESS);
    cr_assert(has(1, "more", BYTES(NEW_VALUE)));
    cr_assert(has(1, "word", BYTES(FAR_VALUE)));
    cr_assert(has(3, "word", BYTES(FAR_VALUE)));
}

Test(blob, of_format_4_is_inflated, .fini = jobs_remove_all)
{
    size_t nodes;

    cr_assert_eq(take(BYTES(HEAD_4 NSPACE DEFLATED END), &nodes), PMIX_SUCCESS);
    for (pmix_rank_t rank = 0; rank < 64; rank++)
        cr_assert(has(rank, "word", BYTES(FAR_VALUE)));
}

Test(blob, has_a_batch_deflated_if_its_records_are_alike, .fini = jobs_remove_all)
{
    struct writer out = {0};
    struct batch batch = {0};
    size_t nodes;

    put_raw(&out, BYTES(HEAD_4 NSPACE));
    for (pmix_rank_t rank = 0; rank < 200; rank++) {
        batch_add_entry(&batch, &(struct kv_entry){PMIX_GLOBAL, "word", BYTES(FAR_VALUE)});
        batch_add_record(&batch, rank, 1, 0);
    }
    batch_end(&batch, &out);
    blob_end(&out);
    cr_assert_lt(out.buf.size, 200);
    cr_assert_eq(take(out.buf.bytes, out.buf.size, &nodes), PMIX_SUCCESS);
    cr_assert(has(199, "word", BYTES(FAR_VALUE)));
    buf_free(&out.buf);
}

#define CHECK_REFUSED(section)                                                                     \
    cr_assert_eq(take(BYTES(HEAD_4 NSPACE section END), &nodes), PMIX_ERR_UNPACK_FAILURE)

Test(blob, with_a_malformed_batch_is_refused, .fini = jobs_remove_all)
{
    size_t nodes;

    CHECK_REFUSED("\x06\x00\x00\xc4\x16" WORD
                  "\x01\x09\x00\xc4\x09\x01\xc4\x06" FAR_VALUE);                   /* no name */
    CHECK_REFUSED("\x06\x00\x00\xc4\x0a\x00\xce\xff\xff\xff\xfe\x01\x00\xc4\x00"); /* no rank */
    CHECK_REFUSED("\x06\x00\x00\xc4\x01\x7f");               /* too few names */
    CHECK_REFUSED("\x06\x00\x10\xc4\x02hi");                 /* not deflated */
    CHECK_REFUSED("\x06\x00\xce\x7f\x00\x00\x00\xc4\x02hi"); /* too large */
    cr_assert_null(jobs_find("job0"));
}

/* Its bytes are sound: one record with one value of zeros. */
static pmix_status_t take_deflated(size_t value_size)
{
    static const char zeros[LIMIT_INFLATED_BYTES];
    static char deflated[8192];
    struct writer entry = {0}, plain = {0}, out = {0};
    uLongf size = sizeof deflated;
    size_t nodes;

    put_uint(&entry, 0);
    put_bytes(&entry, zeros, value_size);
    put_raw(&plain, BYTES(WORD "\x01\x01\x00"));
    put_bytes(&plain, entry.buf.bytes, entry.buf.size);
    cr_assert_eq(compress((Bytef *)deflated, &size, (Bytef *)plain.buf.bytes, plain.buf.size),
                 Z_OK);
    put_raw(&out, BYTES(HEAD_4 NSPACE));
    blob_put_batch(&out, deflated, size, plain.buf.size);
    blob_end(&out);

    pmix_status_t status = take(out.buf.bytes, out.buf.size, &nodes);
    buf_free(&entry.buf);
    buf_free(&plain.buf);
    buf_free(&out.buf);
    return status;
}

Test(blob, is_inflated_only_within_the_limit, .fini = jobs_remove_all)
{
    cr_assert_eq(take_deflated(LIMIT_INFLATED_BYTES), PMIX_ERR_UNPACK_FAILURE);
    cr_assert_eq(take_deflated(LIMIT_INFLATED_BYTES - 64), PMIX_SUCCESS);
}

#define BASIS(number) "\x05\x00\x00\xc4\x01" number END

Test(blob, survey_tells_whether_the_nodes_that_collect_share_a_basis)
{
    struct blob_survey survey =
        survey_of(BYTES(HEAD_4 BASIS("\x2a") HEAD "\x05\x00\x00\xc4\x00" END HEAD_4 BASIS("\x2a")));

    cr_assert(!survey.unfit && !survey.bases_differ);
    cr_assert_eq(survey.collectors, 2);
    cr_assert_eq(survey.basis, 42);
    cr_assert(survey_of(BYTES(HEAD_4 BASIS("\x2a") HEAD BASIS("\x00"))).bases_differ);
}

Test(blob, survey_tells_of_format_1)
{
    cr_assert(survey_of(BYTES(HEAD_4 BASIS("\x00") HEAD NSPACE RECORD END)).has_format_1);
    cr_assert_not(survey_of(BYTES(HEAD_4 NSPACE RECORD END)).has_format_1);
}
