/* The keyed hash behind jobs' secrets, against its authors' test vectors. */
#include "base/siphash.h"

#include <criterion/criterion.h>

Test(siphash, gives_the_published_results)
{
    const uint64_t key[2] = {0x0706050403020100U, 0x0f0e0d0c0b0a0908U};
    const unsigned char bytes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

    cr_assert_eq(siphash(key, bytes, 0), 0x726fdb47dd0e0e31U);
    cr_assert_eq(siphash(key, bytes, sizeof bytes), 0xa129ca6149be45e5U);
}
