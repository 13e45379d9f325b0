/* What comes before OpenPMIx's first frame: releases, the server's address, the hello and its
 * answer. */
#include "openpmix.h"
#include "openpmix/hello.h"
#include "openpmix/uri.h"

Test(openpmix_hello, a_release_is_three_numbers_and_anything)
{
    static const char *const bad[] = {NULL, "", "5", "5.0", "5.0.", "v5.0.8", "5.-1.0", "5.1024.0"};

    cr_assert_eq(openpmix_release_parse("4.2.2rc2"), OPENPMIX_RELEASE(4, 2, 2));
    cr_assert_gt(openpmix_release_parse("5.0.11"), openpmix_release_parse(OPENPMIX_OUR_RELEASE));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_eq(openpmix_release_parse(bad[i]), 0, "case %zu", i);
}

Test(openpmix_hello, a_body_stays_within_what_the_release_takes)
{
    struct openpmix_writer out = openpmix_frame_start(V3);

    cr_assert_eq(openpmix_largest_body(OPENPMIX_RELEASE(3, 2, 5)), 16 << 20);
    cr_assert_eq(openpmix_largest_body(OPENPMIX_RELEASE(5, 0, 8)), UINT32_MAX);
    cr_assert_eq(openpmix_largest_body(OPENPMIX_RELEASE(6, 1, 0)), 32 << 20);
    openpmix_put_command(&out, OPENPMIX_FINALIZE);
    openpmix_frame_finish(&out, 0, OPENPMIX_FIRST_TAG, 4);
    cr_assert_eq(out.error, PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&out.buf);
}

Test(openpmix_hello, an_address_comes_back)
{
    char text[OPENPMIX_URI_SIZE];
    struct openpmix_uri uri = {{"uvpmix.1;2", 7}, 0x7f000001, 65535};

    openpmix_uri_format(text, &uri);
    cr_assert_str_eq(text, "uvpmix-1-2.7;tcp4://127.0.0.1:65535");

    cr_assert_eq(openpmix_uri_parse("pmix-server.42.3;tcp4://127.0.1.1:80", &uri), PMIX_SUCCESS);
    cr_assert_str_eq(uri.server.nspace, "pmix-server.42");
    cr_assert_eq(uri.server.rank, 3);
    cr_assert_eq(uri.address, 0x7f000101);
    cr_assert_eq(uri.port, 80);

    memset(&uri, 0xff, sizeof uri);
    openpmix_uri_format(text, &uri);
    cr_assert_eq(openpmix_uri_parse(text, &uri), PMIX_SUCCESS);
    cr_assert_eq(uri.port, 65535);
}

Test(openpmix_hello, a_bad_address_is_refused)
{
    static const char *const bad[] = {
        "",
        "name;tcp4://127.0.0.1:1",
        ".0;tcp4://127.0.0.1:1",
        "name.x;tcp4://127.0.0.1:1",
        "name.4294967296;tcp4://127.0.0.1:1",
        "name.0;tcp4://127.0.0.1",
        "name.0;tcp4://localhost:1",
        "name.0;tcp4://127.0.0.1:0",
        "name.0;tcp4://127.0.0.1:65536",
        "name.0;tcp4://127.0.0.1:1x",
    };
    struct openpmix_uri uri;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_eq(openpmix_uri_parse(bad[i], &uri), PMIX_ERR_BAD_PARAM, "%s", bad[i]);
    cr_assert_eq(openpmix_uri_parse("name.0;tcp6://[::1]:1", &uri), PMIX_ERR_NOT_SUPPORTED);
}

Test(openpmix_hello, our_own_comes_back_whole_or_not_at_all)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct openpmix_writer out = openpmix_writer_of(dialects[i]);
        struct openpmix_hello hello;
        size_t size;

        openpmix_hello_write(&out, &(pmix_proc_t){"job", 70000}, 1000, 100);
        cr_assert(openpmix_hello_size(out.buf.bytes, &size));
        cr_assert_eq(OPENPMIX_HEADER_SIZE + size, out.buf.size);

        const char *body = out.buf.bytes + OPENPMIX_HEADER_SIZE;
        cr_assert_eq(openpmix_hello_read(body, size, &hello), PMIX_SUCCESS);
        cr_assert_eq(hello.proc.rank, 70000);
        cr_assert_str_eq(hello.release, OPENPMIX_OUR_RELEASE);
        cr_assert_eq(hello.dialect.encoding, dialects[i].encoding);
        cr_assert_eq(hello.dialect.described, dialects[i].described);
        while (size-- > 0)
            cr_assert_eq(openpmix_hello_read(body, size, &hello), PMIX_ERR_UNPACK_FAILURE);
        buf_free(&out.buf);
    }
}

static void assert_refused(const char *bytes, size_t size, const char *cause)
{
    struct openpmix_hello hello;

    cr_assert_eq(openpmix_hello_read(bytes, size, &hello), PMIX_ERR_NOT_SUPPORTED, "%s", cause);
    cr_assert(strstr(hello.refusal, cause), "%s", hello.refusal);
}

Test(openpmix_hello, a_refusal_names_its_cause)
{
#define REFUSED(literal, cause) assert_refused(literal, sizeof(literal), cause)
#define RANK "none\0\0\0\0\0\0job\0\0\0\0\0"
    REFUSED("none\0\0\0\0\0\x03", "tool");
    REFUSED(RANK "2.2.5", "too old");
    REFUSED(RANK "3.2.5\0v21\0\x01hash", "PMIX_MCA_bfrops");
    REFUSED(RANK "6.1.0\0v61\0\x01shmem2", "PMIX_MCA_gds");
}

Test(openpmix_hello, other_bytes_are_no_hello)
{
    uint32_t too_long[] = {UINT32_MAX, UINT32_MAX, OPENPMIX_LARGEST_HELLO + 1, 0};
    size_t size;

    cr_assert_not(openpmix_hello_size("GET / HTTP/1.1\r\n", &size));
    cr_assert_not(openpmix_hello_size((const char *)too_long, &size));
}

Test(openpmix_hello, only_a_welcome_has_an_index)
{
    char bytes[OPENPMIX_ANSWER_SIZE];
    pmix_status_t status;
    uint32_t index;

    cr_assert_eq(openpmix_answer_write(bytes, PMIX_SUCCESS, 258), 8);
    cr_assert_arr_eq(bytes, "\0\0\0\0\0\0\x01\x02", 8);
    cr_assert_not(openpmix_answer_read(bytes, 7, &status, &index));
    cr_assert(openpmix_answer_read(bytes, 8, &status, &index));
    cr_assert_eq(index, 258);

    cr_assert_eq(openpmix_answer_write(bytes, PMIX_ERR_NO_PERMISSIONS, 0), 4);
    cr_assert_not(openpmix_answer_read(bytes, 3, &status, &index));
    cr_assert(openpmix_answer_read(bytes, 4, &status, &index));
    cr_assert_eq(status, PMIX_ERR_NO_PERMISSIONS);
}
