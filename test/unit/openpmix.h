/* What the tests of lib/openpmix share. */
#ifndef UNIT_OPENPMIX_H
#define UNIT_OPENPMIX_H

#include "base/list.h"
#include "openpmix/codec.h"

#include <criterion/criterion.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

static const struct openpmix_dialect V3 = {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, false};
static const struct openpmix_dialect V41 = {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, false};
static const struct openpmix_dialect dialects[] = {
    {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, false},
    {OPENPMIX_RELEASE(3, 2, 5), OPENPMIX_V3, true},
    {OPENPMIX_RELEASE(5, 0, 8), OPENPMIX_V41, false},
    {OPENPMIX_RELEASE(6, 1, 0), OPENPMIX_V41, true},
};

/* A reader of a string literal's bytes, without the NUL that C adds. */
#define READER(dialect, literal) openpmix_reader_of(dialect, literal, sizeof(literal) - 1)

static inline struct openpmix_reader reader_over(const struct openpmix_writer *out)
{
    cr_assert_eq(out->error, PMIX_SUCCESS, "the writer has %s", PMIx_Error_string(out->error));
    return openpmix_reader_of(out->dialect, out->buf.bytes, out->buf.size);
}

static inline void assert_all_read(const struct openpmix_reader *in)
{
    cr_assert_eq(in->error, PMIX_SUCCESS, "the reader has %s", PMIx_Error_string(in->error));
    cr_assert_eq(in->at, in->end);
}

static inline void assert_same_value(const pmix_value_t *found, const pmix_value_t *wanted)
{
    char *texts[] = {PMIx_Value_string(found), PMIx_Value_string(wanted)};

    cr_assert_eq(PMIx_Value_compare((pmix_value_t *)found, (pmix_value_t *)wanted), PMIX_EQUAL,
                 "%.500s is not %.500s", texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

#endif
