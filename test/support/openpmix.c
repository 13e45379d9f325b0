#include "support/openpmix.h"

#include <string.h>
#include <unistd.h>

static const struct {
    const char *version, *conda, *library;
} releases[] = {
    /* The plugin exports the whole API, and finds its own components. */
    [OPENPMIX_3] = {"3.2.5", "ompi4e", "lib/openmpi/mca_pmix_pmix3x.so"},
    [OPENPMIX_4] = {"4.2.2", NULL, NULL},
    [OPENPMIX_5] = {"5.0.8", "ompi5", "lib/libpmix.so.2"},
    [OPENPMIX_6] = {"6.1.0", "pmix6", "lib/libpmix.so.2"},
};

const char *openpmix_version(enum openpmix release)
{
    return releases[release].version;
}

static const char *library_of(enum openpmix release)
{
    const char *debians = "ls /usr/lib/$(cc -print-multiarch)/pmix2/lib/libpmix.so.2";

    if (releases[release].conda)
        return textf("%s/%s", conda_prefix(releases[release].conda), releases[release].library);
    need_package("Debian's OpenPMIx", debians);
    return textf("%s", strtok(RUN_OK("%s", debians)->out, "\n"));
}

static const char *link_program(const char *name, const char *suffix, const char *library)
{
    const char *folder = textf("%.*s", (int)(strrchr(library, '/') - library), library);

    test_folder();
    if (access(textf("%s.o", name), F_OK) != 0)
        RUN_OK("cc -D_GNU_SOURCE -Wall -Wextra -Werror -I%s -c %s/%s.c",
               quoted(SOURCE_DIR "/include"), quoted(SOURCE_DIR "/test/consumers/programs"), name);
    /* The plugin that holds 3.2 also refers to parts of Open MPI, which it never calls here. */
    RUN_OK(
        "umask 022; cc -o %s-%s %s.o %s -Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,%s",
        name, suffix, name, quoted(library), quoted(folder));
    return textf("./%s-%s", name, suffix);
}

const char *openpmix_program(enum openpmix release, const char *name)
{
    const char *library = library_of(release);

    isolate_network();
    return link_program(name, releases[release].version, library);
}

const char *our_program(const char *name)
{
    return link_program(name, "ours", BUILD_DIR "/lib/libpmix.so.2");
}

const char *openpmix_host(enum openpmix release, int ranks)
{
    return textf("%s %d", openpmix_program(release, "openpmix_host"), ranks);
}
