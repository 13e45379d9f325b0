/* Two locality strings, split by a newline, compare the same in either order. */
#include "fuzz.h"

#include <pmix.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *second = text;
    const char *first = strsep(&second, "\n");
    pmix_locality_t there, back;
    pmix_status_t status = PMIx_Get_relative_locality(first, second, &there);

    REQUIRE(PMIx_Get_relative_locality(second, first, &back) == status);
    REQUIRE(there == back);
    REQUIRE((status == PMIX_SUCCESS) == ((there & PMIX_LOCALITY_SHARE_NODE) != 0));
    free(text);
    return 0;
}
