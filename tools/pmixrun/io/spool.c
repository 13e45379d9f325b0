/* The file has no name, and is made when it is first needed. All ranks that lag share it. */
#include "io/spool.h"

#include "job/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int fd = -1;
static size_t used;
static size_t references;

static bool open_file(void)
{
    char *path = text_format("%s/stdin.XXXXXX", session.folder);

    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd >= 0;
}

bool spool_append(const char *bytes, size_t size, size_t *offset)
{
    if (size > SPOOL_MAX_BYTES - used) {
        errno = EFBIG;
        return false;
    }
    if (fd < 0 && !open_file())
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, bytes + done, size - done, (off_t)(used + done));

        if (written < 0)
            return false;
        done += (size_t)written;
    }
    *offset = used;
    used += size;
    return true;
}

ssize_t spool_read(char *bytes, size_t size, size_t offset)
{
    return pread(fd, bytes, size, (off_t)offset);
}

void spool_ref(void)
{
    references++;
}

void spool_unref(void)
{
    references--;
    if (references == 0 && ftruncate(fd, 0) == 0)
        used = 0;
}
