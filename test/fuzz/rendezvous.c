/* A rendezvous file that is accepted says the same when it is written out again. */
#include "wire/rendezvous.h"
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rendezvous first, second;
    struct buf text = {0};

    if (rendezvous_parse((const char *)data, size, &first))
        return 0;
    REQUIRE(uri_address(first.uri));
    REQUIRE(rendezvous_format(&first, &text));
    REQUIRE(!rendezvous_parse(text.bytes, text.size, &second));
    REQUIRE(strcmp(first.uri, second.uri) == 0 && first.pid == second.pid);
    REQUIRE(strcmp(first.server.nspace, second.server.nspace) == 0);
    REQUIRE(first.server.rank == second.server.rank);
    buf_free(&text);
    return 0;
}
