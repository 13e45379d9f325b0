/* Runs a fuzz target, without libFuzzer, on each file in the folder $SEEDS: whole, and cut short
 * at each of its first bytes. */
#include "fuzz.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_SEED = 1 << 20,
    CUTS = 256
};

/* A block of the exact size lets AddressSanitizer see a read past the end. */
static void feed(const uint8_t *seed, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);

    cr_assert_not_null(copy);
    memcpy(copy, seed, size);
    cr_assert_eq(LLVMFuzzerTestOneInput(copy, size), 0);
    free(copy);
}

Test(fuzz, seeds)
{
    static uint8_t seed[LARGEST_SEED];
    const char *folder = getenv("SEEDS");
    glob_t files;

    cr_assert(folder && chdir(folder) == 0, "SEEDS does not name a folder");
    cr_assert_eq(glob("*", 0, NULL, &files), 0, "no seeds in %s", folder);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "rbe");

        cr_assert_not_null(file);
        size_t size = fread(seed, 1, sizeof seed, file);
        cr_assert(feof(file), "%s is too large", files.gl_pathv[i]);
        fclose(file);
        feed(seed, size);
        for (size_t cut = 0; cut < size && cut < CUTS; cut++)
            feed(seed, cut);
    }
    globfree(&files);
}
