/* Samples of a monitored file, compared as PMIX_MONITOR_FILE_SIZE, _ACCESS and _MODIFY say. */
#include "server/services/file_sample.h"

#include <sys/stat.h>

struct file_sample file_sample_take(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return (struct file_sample){0};
    return (struct file_sample){file.st_size, file.st_atim, file.st_mtim};
}

static bool times_differ(struct timespec one, struct timespec other)
{
    return one.tv_sec != other.tv_sec || one.tv_nsec != other.tv_nsec;
}

/* The Standard types some signs as strings, whose text means nothing. */
static bool names_sign(struct infos directives, const char *key)
{
    const pmix_value_t *value = infos_find(directives, key);

    if (value && value->type != PMIX_BOOL)
        return true;
    return infos_flag(directives, key);
}

bool file_samples_differ(const struct file_sample *one, const struct file_sample *other,
                         struct infos directives)
{
    bool by_size = infos_flag(directives, PMIX_MONITOR_FILE_SIZE);
    bool by_access = names_sign(directives, PMIX_MONITOR_FILE_ACCESS);
    bool by_content = names_sign(directives, PMIX_MONITOR_FILE_MODIFY);

    if (!by_size && !by_access)
        by_content = true;

    if (by_size && one->size != other->size)
        return true;
    if (by_access && times_differ(one->accessed, other->accessed))
        return true;
    return by_content && times_differ(one->modified, other->modified);
}
