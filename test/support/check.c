#include "support/check.h"

#include "support/command.h"

#include <criterion/criterion.h>
#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct kept {
    struct kept *older;
    void *block;
};

double patience = 60;
const char *reporter;

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool long_run(void)
{
    const char *setting = getenv("UVPMIX_TEST_LONG");

    return setting && strcmp(setting, "1") == 0;
}

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *message = vtextf(format, args);
    va_end(args);
    fflush(stdout);
    if (reporter) {
        fprintf(stderr, "%s:%d: %s: %s\n", file, line, reporter, message);
        _exit(EXIT_FAILURE);
    }

    fprintf(stderr, "%s:%d: %s\n", file, line, message);
    show_commands();
    /* Criterion leaves a test by longjmp, which only the first thread may do. */
    if (gettid() == getpid())
        cr_assert_fail("%s:%d: %s", file, line, message);
    abort();
}

void check_number_at(const char *file, int line, const char *what, long long actual,
                     long long expected)
{
    if (actual != expected)
        fail_at(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void check_string_at(const char *file, int line, const char *what, const char *actual,
                     const char *expected)
{
    if (!actual || strcmp(actual, expected) != 0)
        fail_at(file, line, "%s is \"%s\", not \"%s\"", what, actual ? actual : "(null)", expected);
}

void check_contains_at(const char *file, int line, const char *what, const char *text,
                       const char *part)
{
    if (!text || !strstr(text, part))
        fail_at(file, line, "%s lacks \"%s\": \"%.2000s\"", what, part, text ? text : "(null)");
}

void check_status_at(const char *file, int line, const char *what, pmix_status_t actual,
                     pmix_status_t expected)
{
    if (actual != expected)
        fail_at(file, line, "%s gave %s (%d), not %s", what, PMIx_Error_string(actual), actual,
                PMIx_Error_string(expected));
}

void check_ok_at(const char *file, int line, const char *what, pmix_status_t actual)
{
    if (actual != PMIX_OPERATION_SUCCEEDED)
        check_status_at(file, line, what, actual, PMIX_SUCCESS);
}

void pause_or_fail_at(const char *file, int line, const char *what, double began)
{
    double waited = seconds_now() - began;

    if (waited > patience)
        fail_at(file, line, "%s still does not hold after %g s", what, patience);
    usleep(waited < 0.05 ? 1000 : 10000);
}

void *keep(void *block)
{
    static _Atomic(struct kept *) newest;
    struct kept *kept = malloc(sizeof *kept);

    if (!block || !kept)
        abort();
    kept->block = block;
    kept->older = atomic_exchange(&newest, kept);
    return block;
}

char *vtextf(const char *format, va_list args)
{
    char *text;

    return keep(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *textf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = vtextf(format, args);
    va_end(args);
    return text;
}

int occurrences(const char *text, const char *part)
{
    int count = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
