/* Checks that work in a test and in every process that it starts. A failure names its file and
 * line, and ends the test or the process. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <pmix_common.h>
#include <stdarg.h>
#include <stdbool.h>

#define HERE __FILE__, __LINE__

#define CHECK(condition) ((condition) ? (void)0 : fail_at(HERE, "%s does not hold", #condition))
#define FAIL(...) fail_at(HERE, __VA_ARGS__)
#define CHECK_EQ(actual, expected)                                                                 \
    check_number_at(HERE, #actual, (long long)(actual), (long long)(expected))
#define CHECK_STR(actual, expected) check_string_at(HERE, #actual, actual, expected)
#define CHECK_CONTAINS(text, part) check_contains_at(HERE, #text, text, part)
#define CHECK_STATUS(call, expected) check_status_at(HERE, #call, call, expected)
/* Accepts PMIX_OPERATION_SUCCEEDED too, which blocking PMIx_server_* calls return. */
#define CHECK_OK(call) check_ok_at(HERE, #call, call)

/* Looks at the condition again and again until it holds, and fails once `patience` has run out. */
#define EVENTUALLY(condition)                                                                      \
    for (double began_ = seconds_now(); !(condition);)                                             \
    pause_or_fail_at(HERE, #condition, began_)

/* Seconds for a command or a condition. It is generous, since only a failure uses it up. */
extern double patience;
double seconds_now(void);
/* Whether UVPMIX_TEST_LONG=1 asks for the full length of tests that take minutes. */
bool long_run(void);

/* The name under which this process reports a failure. NULL in the test itself. */
extern const char *reporter;

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_number_at(const char *file, int line, const char *what, long long actual,
                     long long expected);
void check_string_at(const char *file, int line, const char *what, const char *actual,
                     const char *expected);
void check_contains_at(const char *file, int line, const char *what, const char *text,
                       const char *part);
void check_status_at(const char *file, int line, const char *what, pmix_status_t actual,
                     pmix_status_t expected);
void check_ok_at(const char *file, int line, const char *what, pmix_status_t actual);
void pause_or_fail_at(const char *file, int line, const char *what, double began);

/* Formats text that lives until the process ends. Any thread may call it. */
char *textf(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *vtextf(const char *format, va_list args) __attribute__((format(printf, 1, 0)));
/* Keeps a block from malloc until the process ends, and returns it. */
void *keep(void *block);
/* How often `part` stands in `text`. */
int occurrences(const char *text, const char *part);

#endif
