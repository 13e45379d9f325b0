/* Only a part's first Init sets it up. A later one that asked for something else would succeed and
 * not get it, so it is refused. A directive conflicts if the first Init gave another value, or if
 * the first left it out and it would have changed what the library does. */
#include "runtime/settings.h"

#include "base/diag.h"
#include "types/support.h"

#include <string.h>
#include <uvpmix.h>

/* These describe one caller, and each library in a process may have its own. */
static const char *const of_the_caller[] = {
    PMIX_PROGRAMMING_MODEL,
    PMIX_MODEL_LIBRARY_NAME,
    PMIX_MODEL_LIBRARY_VERSION,
    PMIX_THREADING_MODEL,
    PMIX_MODEL_NUM_THREADS,
    PMIX_MODEL_NUM_CPUS,
    PMIX_MODEL_CPU_TYPE,
    PMIX_MODEL_AFFINITY_POLICY,
    PMIX_DEBUG_STOP_IN_INIT,
    UVPMIX_MODULE_SIZE,
    NULL,
};

/* Flags that are on unless they are given. */
static const char *const on_by_default[] = {
    PMIX_SERVER_ENABLE_MONITORING,
    UVPMIX_REDIRECT,
    UVPMIX_SERVE_OPENPMIX,
    NULL,
};

static bool is_among(const char *key, const char *const *keys)
{
    for (; keys && *keys; keys++) {
        if (PMIx_Check_key(*keys, key))
            return true;
    }
    return false;
}

static bool is_flag(const pmix_value_t *value)
{
    return value->type == PMIX_BOOL || value->type == PMIX_UNDEF;
}

static bool is_on(const pmix_value_t *flag)
{
    return flag->type == PMIX_UNDEF || flag->data.flag;
}

static bool is_text(const pmix_value_t *value)
{
    return value->type == PMIX_STRING && value->data.string;
}

/* Anything else, such as a topology, is too dear to copy, and is known by its address. */
static bool is_plain(const pmix_value_t *value)
{
    return is_flag(value) || is_text(value) || value_integer(value, &(int64_t){0});
}

static bool are_alike(const pmix_value_t *kept, const pmix_value_t *given)
{
    int64_t kept_number, given_number;

    if (is_flag(kept) && is_flag(given))
        return is_on(kept) == is_on(given);
    if (is_text(kept) && is_text(given))
        return strcmp(kept->data.string, given->data.string) == 0;
    if (value_integer(kept, &kept_number) && value_integer(given, &given_number))
        return kept_number == given_number;
    return !is_plain(kept) && !is_plain(given) && kept->data.ptr == given->data.ptr;
}

pmix_status_t settings_keep(struct info_array *settings, struct infos directives)
{
    for (size_t i = 0; i < directives.count; i++) {
        pmix_info_t info = directives.items[i];

        if (!is_plain(&info.value))
            info.value.type = PMIX_POINTER;
        info_array_copy(settings, (struct infos){&info, 1});
    }

    pmix_status_t status = settings->error;
    if (status != PMIX_SUCCESS)
        info_array_free(settings);
    return status;
}

static bool conflicts(struct infos settings, const char *function, const pmix_info_t *directive)
{
    const pmix_value_t *kept = infos_find(settings, directive->key);

    if (is_among(directive->key, of_the_caller))
        return false;
    if (PMIx_Check_key(directive->key, PMIX_EXTERNAL_PROGRESS))
        return false; /* that is the whole process's, and life.c judges it */
    if (kept)
        return !are_alike(kept, &directive->value);
    if (!is_among(directive->key, support_keys(function)))
        return false;
    if (is_flag(&directive->value))
        return is_on(&directive->value) != is_among(directive->key, on_by_default);
    return true;
}

pmix_status_t settings_refuse(const char *function, const char *key)
{
    diag("%s: the directive %s conflicts with an earlier call", function, key);
    return PMIX_ERR_BAD_PARAM;
}

pmix_status_t settings_check(const struct info_array *settings, const char *function,
                             struct infos directives)
{
    for (size_t i = 0; i < directives.count; i++) {
        const pmix_info_t *directive = &directives.items[i];

        if (conflicts(info_array_view(settings), function, directive))
            return settings_refuse(function, directive->key);
    }
    return PMIX_SUCCESS;
}
