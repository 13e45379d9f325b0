/* Blobs of formats 1 and 2. The servers of a job may be of different releases, so these bytes must
 * always be read: never change them. */
#include "server/modex/blob.h"
#include "server/modex/batch.h"
#include "server/modex/node_data.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

#define BYTES(literal) literal, sizeof(literal) - 1

#define FENCE 0x1122334455667789U
#define HEAD "\x01\x07\xcf\x11\x22\x33\x44\x55\x66\x77\x89\x00"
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

Test(blob, is_written_as_format_1)
{
    static const char expected[] = HEAD NSPACE RECORD END;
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

    cr_assert_eq(take(BYTES("\x03" HEAD END), &nodes), PMIX_ERR_UNPACK_FAILURE);
    cr_assert_eq(take(BYTES("\x01\x07\x05\x00" NSPACE RECORD END), &nodes), PMIX_ERR_COMM_FAILURE);
    cr_assert_null(jobs_find("job0"));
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
    cr_assert(survey_of(BYTES("\x03" HEAD END)).unfit);
    cr_assert(survey_of(BYTES("\x01\x07\x05\x00" TIMED_TERMS NSPACE RECORD END)).unfit);
}

#define HEAD_2 "\x02\x07\xcf\x11\x22\x33\x44\x55\x66\x77\x89\x00"
#define FAR "\x03\xa4\x66\x61r\0"
#define NEW "\x03\xa4new\0"
#define WORD "\x01\x03\xa5word\0"
/* Ranks 1 and 3, at version 9, have "far" as "word". */
#define BATCH                                                                                      \
    "\x06\x00\x00\xc4\x24" WORD "\x01\x09\x00\xc4\x09\x00\xc4\x06" FAR                             \
    "\x02\x09\x00\xc4\x09\x00\xc4\x06" FAR
/* Rank 1, at version 11, has put "new" as "more" since that version. */
#define AMENDMENT(base)                                                                            \
    "\x06\x00\x00\xc4\x16\x01\x03\xa5more\0\x01\x0b" base "\xc4\x09\x00\xc4\x06" NEW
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

Test(blob, is_written_as_format_2)
{
    static const char expected[] = HEAD_2 "\x05\x00\x33\xc4\x01\x2a" NSPACE BATCH END;
    struct kv_entry entry = {PMIX_GLOBAL, "word", BYTES(FAR)};
    struct writer out = {0};
    struct batch batch = {0};

    blob_begin_as(&out, BLOB_FORMAT_2, (struct blob_header){.node = 7, .fence = FENCE});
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

Test(blob, of_format_2_amends_only_a_record_that_is_new_enough, .fini = jobs_remove_all)
{
    size_t nodes;

    cr_assert_eq(take(BYTES(HEAD_2 NSPACE BATCH END), &nodes), PMIX_SUCCESS);
    cr_assert_eq(take(BYTES(HEAD_2 NSPACE AMENDMENT("\x0a") END), &nodes), PMIX_SUCCESS);
    cr_assert_not(has(1, "more", BYTES(NEW)));
    cr_assert_eq(take(BYTES(HEAD_2 NSPACE AMENDMENT("\x09") END), &nodes), PMIX_SUCCESS);
    cr_assert(has(1, "more", BYTES(NEW)));
    cr_assert(has(1, "word", BYTES(FAR)));
    cr_assert(has(3, "word", BYTES(FAR)));
}

Test(blob, of_format_2_is_inflated, .fini = jobs_remove_all)
{
    size_t nodes;

    cr_assert_eq(take(BYTES(HEAD_2 NSPACE DEFLATED END), &nodes), PMIX_SUCCESS);
    for (pmix_rank_t rank = 0; rank < 64; rank++)
        cr_assert(has(rank, "word", BYTES(FAR)));
}

Test(blob, has_a_batch_deflated_if_its_records_are_alike, .fini = jobs_remove_all)
{
    struct writer out = {0};
    struct batch batch = {0};
    size_t nodes;

    put_raw(&out, BYTES(HEAD_2 NSPACE));
    for (pmix_rank_t rank = 0; rank < 200; rank++) {
        batch_add_entry(&batch, &(struct kv_entry){PMIX_GLOBAL, "word", BYTES(FAR)});
        batch_add_record(&batch, rank, 1, 0);
    }
    batch_end(&batch, &out);
    blob_end(&out);
    cr_assert_lt(out.buf.size, 200);
    cr_assert_eq(take(out.buf.bytes, out.buf.size, &nodes), PMIX_SUCCESS);
    cr_assert(has(199, "word", BYTES(FAR)));
    buf_free(&out.buf);
}

#define CHECK_REFUSED(section)                                                                     \
    cr_assert_eq(take(BYTES(HEAD_2 NSPACE section END), &nodes), PMIX_ERR_UNPACK_FAILURE)

Test(blob, with_a_malformed_batch_is_refused, .fini = jobs_remove_all)
{
    size_t nodes;

    CHECK_REFUSED("\x06\x00\x00\xc4\x16" WORD "\x01\x09\x00\xc4\x09\x01\xc4\x06" FAR); /* no name */
    CHECK_REFUSED("\x06\x00\x00\xc4\x0a\x00\xce\xff\xff\xff\xfe\x01\x00\xc4\x00");     /* no rank */
    CHECK_REFUSED("\x06\x00\x00\xc4\x01\x7f");               /* too few names */
    CHECK_REFUSED("\x06\x00\x10\xc4\x02hi");                 /* not deflated */
    CHECK_REFUSED("\x06\x00\xce\x7f\x00\x00\x00\xc4\x02hi"); /* too large */
    cr_assert_null(jobs_find("job0"));
}

#define BASIS(number) "\x05\x00\x00\xc4\x01" number END

Test(blob, survey_tells_whether_the_nodes_that_collect_share_a_basis)
{
    struct blob_survey survey =
        survey_of(BYTES(HEAD_2 BASIS("\x2a") HEAD "\x05\x00\x00\xc4\x00" END HEAD_2 BASIS("\x2a")));

    cr_assert(!survey.unfit && !survey.bases_differ);
    cr_assert_eq(survey.collectors, 2);
    cr_assert_eq(survey.basis, 42);
    cr_assert(survey_of(BYTES(HEAD_2 BASIS("\x2a") HEAD BASIS("\x00"))).bases_differ);
    cr_assert(survey_of(BYTES(HEAD NSPACE RECORD END)).lacks_terms);
}
