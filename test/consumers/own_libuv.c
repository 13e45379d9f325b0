/* A program that brings another copy of a library that we use. */
#include "support/peers.h"

Test(own_libuv, gets_no_call_from_ours)
{
    const char *flags =
        RUN_OK("PKG_CONFIG_PATH=%s pkg-config --cflags --libs pmix", quoted(BUILD_DIR "/pkgconfig"))
            ->out;
    const char *program = plain_program("own_libuv", textf("-rdynamic %s", flags));
    struct command *job = RUN_OK("pmixrun -n 2 %s", program);

    CHECK_EQ(occurrences(job->out, "the thread called back with 0"), 2);
}
