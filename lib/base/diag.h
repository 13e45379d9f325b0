/* The only words that the library writes unasked: one line on standard error. */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include <stddef.h>

/* Prefixes "uvpmix: ", and replaces control characters, since the text may be a peer's. */
void diag(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* write() of every byte, without SIGPIPE. Returns 0 or an errno. */
int write_quietly(int fd, const char *bytes, size_t size);

#endif
