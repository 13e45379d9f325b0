/* The blob of format 1. The servers of a job may be of different releases, so these bytes must
 * always be read: never change them. */
#include "server/modex/blob.h"
#include "server/modex/node_data.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>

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
    blob_put_record(&out, &(struct kv_record){1, 9, BYTES(ENTRY)});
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

    cr_assert_eq(take(BYTES("\x02" HEAD END), &nodes), PMIX_ERR_UNPACK_FAILURE);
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

    blob_put_terms(&out, TERMS_TIMED, sizeof(NSPACE RECORD) - 1);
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
    cr_assert(survey_of(BYTES("\x02" HEAD END)).unfit);
    cr_assert(survey_of(BYTES("\x01\x07\x05\x00" TIMED_TERMS NSPACE RECORD END)).unfit);
}
