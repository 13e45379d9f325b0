/* Any cpuset string is refused, or survives being written and read again. */
#include "fuzz.h"

#include <hwloc.h>
#include <pmix_server.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *written;
    pmix_cpuset_t first, second;

    if (PMIx_Parse_cpuset_string(text, &first) == PMIX_SUCCESS) {
        REQUIRE(PMIx_server_generate_cpuset_string(&first, &written) == PMIX_SUCCESS);
        REQUIRE(PMIx_Parse_cpuset_string(written, &second) == PMIX_SUCCESS);
        REQUIRE(hwloc_bitmap_isequal(first.bitmap, second.bitmap));
        PMIx_Cpuset_destruct(&first);
        PMIx_Cpuset_destruct(&second);
        free(written);
    }
    free(text);
    return 0;
}
