/* A temporary file for input that some ranks have read and others have not. */
#ifndef PMIXRUN_IO_SPOOL_H
#define PMIXRUN_IO_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define SPOOL_MAX_BYTES ((size_t)1 << 30)

/* Gives where the bytes are. False and errno if there is no room. */
bool spool_append(const char *bytes, size_t size, size_t *offset);
/* As pread. */
ssize_t spool_read(char *bytes, size_t size, size_t offset);
/* The file is emptied when its last reference goes. */
void spool_ref(void);
void spool_unref(void);

#endif
