/* What a file monitor sees of its file, and what counts as a sign of life. */
#ifndef SERVER_SERVICES_FILE_SAMPLE_H
#define SERVER_SERVICES_FILE_SAMPLE_H

#include "types/types.h"

#include <sys/types.h>
#include <time.h>

struct file_sample {
    off_t size;
    struct timespec accessed;
    struct timespec modified;
};

/* All zeros if the file cannot be seen. It makes one system call, so any child may use it. */
struct file_sample file_sample_take(const char *path);
/* Whether they differ in a sign that the monitor's directives name. */
bool file_samples_differ(const struct file_sample *one, const struct file_sample *other,
                         struct infos directives);

#endif
