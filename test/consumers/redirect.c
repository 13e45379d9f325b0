/* The LD_AUDIT module and pmixrun's folder, on small programs that are linked to another
 * libpmix.so.2. */
#include "support/peers.h"

/* ./linked finds a stand-in by its RPATH, and ./opens opens its argument. Both print its version.
 */
static void build_programs(void)
{
    write_text("other.c", "const char *PMIx_Get_version(void) { return \"other\"; }\n");
    write_text("linked.c", "#include <stdio.h>\n"
                           "const char *PMIx_Get_version(void);\n"
                           "int main(void) { return puts(PMIx_Get_version()) < 0; }\n");
    write_text("opens.c", "#include <dlfcn.h>\n"
                          "#include <stdio.h>\n"
                          "int main(int argc, char **argv) {\n"
                          "    const char *(*version)(void) =\n"
                          "        dlsym(dlopen(argv[1], RTLD_NOW), \"PMIx_Get_version\");\n"
                          "    return puts(version()) < 0;\n"
                          "}\n");
    RUN_OK("cc -shared -fPIC other.c -Wl,-soname,libpmix.so.2 -o libpmix.so.2 && "
           "cc linked.c libpmix.so.2 -Wl,--disable-new-dtags,-rpath,\"$PWD\" -o linked && "
           "cc opens.c -ldl -o opens");
    CHECK_STR(RUN_OK("./linked")->out, "other\n");
}

Test(redirect, wins_over_an_rpath_wherever_it_stands_in_the_list)
{
    build_programs();
    CHECK_CONTAINS(RUN_OK("LD_AUDIT=%s ./linked", quoted(REDIRECT))->out, "uvpmix");
    CHECK_CONTAINS(
        RUN_OK("LD_AUDIT=:/no/libuvpmix-redirect.so.1:%s:/no/other.so ./linked", quoted(REDIRECT))
            ->out,
        "uvpmix");
}

Test(redirect, wins_over_an_rpath_under_pmixrun_only_if_asked)
{
    build_programs();
    CHECK_STR(RUN_OK("pmixrun -n 1 ./linked")->out, "other\n");
    CHECK_CONTAINS(RUN_OK("pmixrun --redirect -n 1 ./linked")->out, "uvpmix");
    CHECK_CONTAINS(RUN_OK("UVPMIX_REDIRECT=1 pmixrun -n 1 ./linked")->out, "uvpmix");
    CHECK_STR(RUN_OK("UVPMIX_REDIRECT=1 pmixrun --no-redirect -n 1 ./linked")->out, "other\n");
}

Test(redirect, is_not_needed_under_pmixrun_by_a_program_that_searches)
{
    const char *search = "LD_LIBRARY_PATH=$PWD pmixrun -n 1";

    build_programs();
    CHECK_CONTAINS(RUN_OK("%s ./opens libpmix.so.2", search)->out, "uvpmix");
    CHECK_STR(RUN_OK("%s --no-redirect ./opens libpmix.so.2", search)->out, "other\n");
}

Test(redirect, is_not_inherited_from_a_host_that_it_has_switched)
{
    const char *show = "pmixrun -n 1 sh -c 'echo ${LD_AUDIT-unset}'";

    CHECK_STR(RUN_OK("LD_AUDIT=%s %s", quoted(REDIRECT), show)->out, "unset\n");
    CHECK_STR(RUN_OK("LD_AUDIT=/no/a.so:%s:/no/b.so %s", quoted(REDIRECT), show)->out,
              "/no/a.so:/no/b.so\n");
}

Test(redirect, takes_paths_to_the_library_and_no_other_names)
{
    static const char *const ours[] = {"libpmix.so", "libpmix.so.2"};
    static const char *const others[] = {"libpmix.so.20", "libpmix.so.3", "xlibpmix.so.2"};

    build_programs();
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        CHECK_CONTAINS(RUN_OK("LD_AUDIT=%s ./opens \"$PWD\"/%s", quoted(REDIRECT), ours[i])->out,
                       "uvpmix");
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        RUN_OK("cp libpmix.so.2 %s", others[i]);
        CHECK_STR(RUN_OK("LD_AUDIT=%s ./opens ./%s", quoted(REDIRECT), others[i])->out, "other\n");
    }
}

Test(redirect, says_when_the_loader_cannot_be_given_its_path)
{
    const char *folders[] = {"a:b", textf("%0250d", 0)};

    for (int i = 0; i < 2; i++) {
        struct command *run =
            RUN_OK("mkdir %s && cp %s %s $_ && ln -sf $_/libpmix.so.2 . && "
                   "LD_PRELOAD=./libpmix.so.2 pmixrun --redirect -n 1 "
                   "sh -c 'echo ${LD_AUDIT-unset}'",
                   folders[i], quoted(REDIRECT), quoted(BUILD_DIR "/lib/libpmix.so.2"));

        CHECK_CONTAINS(run->err, "uvpmix: ranks may load another libpmix.so.2");
        CHECK_STR(run->out, "unset\n");
    }
}

Test(redirect, needs_no_other_library)
{
    CHECK_EQ(occurrences(RUN_OK("readelf -d %s", quoted(REDIRECT))->out, "NEEDED"), 0);
}

/* Under LD_AUDIT, glibc sizes static TLS before it has seen the program's libraries. */
Test(redirect, leaves_a_rank_room_for_static_tls_such_as_jemalloc_has)
{
    write_text("tls.c", "__thread char cache[4000] __attribute__((tls_model(\"initial-exec\")));\n"
                        "char *get_cache(void) { return cache; }\n");
    write_text("main.c", "char *get_cache(void);\nint main(void) { return *get_cache(); }\n");
    RUN_OK("cc -shared -fPIC tls.c -o libtls.so && cc main.c ./libtls.so && "
           "pmixrun --redirect -n 1 ./a.out");
}

Test(redirect, lets_a_rank_that_was_built_with_address_sanitizer_end_cleanly)
{
    RUN_OK("cc -fsanitize=address %s -I%s %s && pmixrun --redirect -n 1 ./a.out",
           quoted(SOURCE_DIR "/examples/client.c"), quoted(SOURCE_DIR "/include"),
           quoted(BUILD_DIR "/lib/libpmix.so.2"));
}

/* Its thread-local data is far larger than the reserve that a process has under LD_AUDIT. */
Test(redirect, is_off_so_that_a_rank_with_leak_sanitizer_starts)
{
    write_text("main.c", "int main(void) { return 0; }\n");
    RUN_OK("cc -fsanitize=leak main.c && pmixrun -n 1 ./a.out");
}
