/* Turns the comma-separated lists of PMIX_REGISTER_CLEANUP and its kin into checked paths. */
#include "server/services/cleanup_directives.h"

#include "base/limits.h"
#include "server/core/job.h"
#include "server/services/remove_tree.h"

#include <limits.h>
#include <string.h>

enum list_kind {
    LIST_OF_FILES,
    LIST_OF_FOLDERS,
    LIST_OF_IGNORED,
    LIST_KINDS,
};

static const char *const list_keys[LIST_KINDS] = {
    [LIST_OF_FILES] = PMIX_REGISTER_CLEANUP,
    [LIST_OF_FOLDERS] = PMIX_REGISTER_CLEANUP_DIR,
    [LIST_OF_IGNORED] = PMIX_CLEANUP_IGNORE,
};

/* These hold for every folder of the request. */
static const struct {
    const char *key;
    unsigned char flag;
} folder_options[] = {
    {PMIX_CLEANUP_RECURSIVE, REMOVE_RECURSIVE},
    {PMIX_CLEANUP_EMPTY, REMOVE_ONLY_EMPTY},
    {PMIX_CLEANUP_LEAVE_TOPDIR, REMOVE_LEAVE_TOP},
};

/* LIST_KINDS for a directive that is no list. */
static enum list_kind list_kind_of(const pmix_info_t *info)
{
    enum list_kind kind = LIST_OF_FILES;

    while (kind < LIST_KINDS && !PMIx_Check_key(info->key, list_keys[kind]))
        kind++;
    return kind;
}

bool is_cleanup_directive(const pmix_info_t *info)
{
    for (size_t i = 0; i < COUNT_OF(folder_options); i++) {
        if (PMIx_Check_key(info->key, folder_options[i].key))
            return true;
    }
    return list_kind_of(info) != LIST_KINDS;
}

static unsigned char folder_flags_of(struct infos directives)
{
    unsigned char flags = REMOVE_FOLDER;

    for (size_t i = 0; i < COUNT_OF(folder_options); i++) {
        if (infos_flag(directives, folder_options[i].key))
            flags |= folder_options[i].flag;
    }
    return flags;
}

static bool contains(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    bool is_root = length == 1;

    if (!path || strncmp(folder, path, length) != 0)
        return false;
    return is_root || path[length] == '\0' || path[length] == '/';
}

/* Open MPI 4 registers PMIX_TMPDIR, which is the host's and may hold other jobs' files too. */
static bool belongs_to_host(const struct job *job, const char *folder)
{
    pmix_value_t tmpdir;

    if (contains(folder, server.folder_path))
        return true;
    if (job_datum(job, PMIX_RANK_WILDCARD, PMIX_TMPDIR, &tmpdir) != PMIX_SUCCESS)
        return false;

    bool has_tmpdir = tmpdir.type == PMIX_STRING && contains(folder, tmpdir.data.string);
    PMIx_Value_destruct(&tmpdir);
    return has_tmpdir;
}

/* What it takes to read one list. */
struct list_reading {
    struct request *req;
    struct cleanup_paths *paths;
    enum list_kind kind;
    unsigned char folder_flags;
};

/* The text goes on after its `length`, with the rest of the list. */
static pmix_status_t add_path(const struct list_reading *reading, const char *text, size_t length)
{
    struct path_list *list = &reading->paths->removed;
    unsigned char flags = 0;
    char path[PATH_MAX];

    while (length > 1 && text[length - 1] == '/')
        length--;
    if (length == 0)
        return PMIX_SUCCESS;
    if (length >= sizeof path || (reading->kind != LIST_OF_IGNORED && text[0] != '/'))
        return request_refuse(reading->req, PMIX_ERR_BAD_PARAM,
                              "clean-up needs an absolute path, and not %.200s", text);
    memcpy(path, text, length);
    path[length] = '\0';

    if (reading->kind == LIST_OF_IGNORED)
        list = &reading->paths->ignored;
    if (reading->kind == LIST_OF_FOLDERS) {
        if (belongs_to_host(reading->req->peer->client->job, path))
            return PMIX_SUCCESS;
        flags = reading->folder_flags;
    }
    if (cleanup_paths_count(reading->paths) >= LIMIT_CLEANUP_PATHS)
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (!path_list_add(list, path, flags))
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t add_list(const struct list_reading *reading, const pmix_value_t *value)
{
    if (value->type != PMIX_STRING || !value->data.string)
        return PMIX_ERR_BAD_PARAM;

    for (const char *text = value->data.string; *text; text += strspn(text, ",")) {
        size_t length = strcspn(text, ",");
        pmix_status_t status = add_path(reading, text, length);

        if (status != PMIX_SUCCESS)
            return status;
        text += length;
    }
    return PMIX_SUCCESS;
}

pmix_status_t cleanup_paths_read(struct cleanup_paths *paths, struct request *req)
{
    struct infos directives = req->directives;
    struct list_reading reading = {req, paths, .folder_flags = folder_flags_of(directives)};

    for (size_t i = 0; i < directives.count; i++) {
        reading.kind = list_kind_of(&directives.items[i]);
        if (reading.kind == LIST_KINDS)
            continue;

        pmix_status_t status = add_list(&reading, &directives.items[i].value);
        if (status != PMIX_SUCCESS)
            return status;
    }
    return PMIX_SUCCESS;
}

size_t cleanup_paths_count(const struct cleanup_paths *paths)
{
    return paths->removed.count + paths->ignored.count;
}

void cleanup_paths_free(struct cleanup_paths *paths)
{
    path_list_free(&paths->removed);
    path_list_free(&paths->ignored);
}
