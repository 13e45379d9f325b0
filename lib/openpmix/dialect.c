/* Releases, the names of encodings, and what follows from each. */
#include "openpmix/dialect.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>

enum {
    RELEASE_PARTS = 3,
    LARGEST_PART = 1023,
};

static const struct {
    char name[4];
    enum openpmix_encoding encoding;
} encodings[] = {
    {"v3", OPENPMIX_V3},   {"v41", OPENPMIX_V41}, {"v4", OPENPMIX_V41},
    {"v51", OPENPMIX_V41}, {"v61", OPENPMIX_V41},
};

static const struct {
    pmix_status_t ours, theirs;
} statuses_of_3[] = {
    {PMIX_ERR_FATAL, -1359},
    {PMIX_ERR_NOT_AVAILABLE, -1358},
    {PMIX_ERR_VALUE_OUT_OF_BOUNDS, -1360},
    {PMIX_ERR_FILE_OPEN_FAILURE, -1364},
    {PMIX_ERR_FILE_READ_FAILURE, -1365},
};

uint32_t openpmix_release_parse(const char *text)
{
    unsigned long parts[RELEASE_PARTS];

    if (!text)
        return 0;
    for (size_t i = 0; i < RELEASE_PARTS; i++) {
        char *end;

        if (i > 0 && *text++ != '.')
            return 0;
        if (*text < '0' || *text > '9')
            return 0;
        parts[i] = strtoul(text, &end, 10);
        if (parts[i] > LARGEST_PART)
            return 0;
        text = end;
    }
    return (uint32_t)OPENPMIX_RELEASE(parts[0], parts[1], parts[2]);
}

bool openpmix_encoding_parse(const char *name, enum openpmix_encoding *encoding)
{
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (strcmp(name, encodings[i].name) == 0) {
            *encoding = encodings[i].encoding;
            return true;
        }
    }
    return false;
}

const char *openpmix_encoding_name(enum openpmix_encoding encoding)
{
    return encoding == OPENPMIX_V3 ? "v3" : "v41";
}

size_t openpmix_largest_body(uint32_t release)
{
    if (release < OPENPMIX_RELEASE(4, 0, 0))
        return (size_t)16 << 20;
    if (release >= OPENPMIX_RELEASE(6, 0, 0))
        return (size_t)32 << 20;
    return UINT32_MAX;
}

pmix_status_t openpmix_status_to_peer(uint32_t release, pmix_status_t ours)
{
    if (release >= OPENPMIX_RELEASE(4, 0, 0))
        return ours;
    for (size_t i = 0; i < COUNT_OF(statuses_of_3); i++) {
        if (statuses_of_3[i].ours == ours)
            return statuses_of_3[i].theirs;
    }
    return ours;
}

pmix_status_t openpmix_status_from_peer(uint32_t release, pmix_status_t theirs)
{
    if (release >= OPENPMIX_RELEASE(4, 0, 0))
        return theirs;
    for (size_t i = 0; i < COUNT_OF(statuses_of_3); i++) {
        if (statuses_of_3[i].theirs == theirs)
            return statuses_of_3[i].ours;
    }
    return theirs;
}
