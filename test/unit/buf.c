/* Growable bytes. */
#include "base/buf.h"
#include "support/allocation.h"

#include <criterion/criterion.h>
#include <stdint.h>

Test(buf, keeps_text_in_order_as_it_grows)
{
    struct buf buf = {0};

    for (int i = 0; i < 1000; i++)
        cr_assert(buf_printf(&buf, "%03d,", i));
    cr_assert_eq(buf.size, 4000);
    cr_assert_str_eq(buf.bytes + 3992, "998,999,");
    buf_consume(&buf, 3996);
    cr_assert_eq(buf.size, 4);
    cr_assert_arr_eq(buf.bytes, "999,", 4);
    buf_free(&buf);
}

Test(buf, a_failed_call_changes_nothing)
{
    struct buf buf = {0};

    cr_assert(buf_printf(&buf, "kept"));
    fail_allocation(1);
    bool appended = buf_printf(&buf, "%5000s", "lost");
    cr_assert(allocation_failed());
    cr_assert_not(appended);
    cr_assert_not(buf_reserve(&buf, SIZE_MAX));
    cr_assert_eq(buf.size, 4);
    cr_assert_str_eq(buf.bytes, "kept");
    buf_free(&buf);
}
