/* A directive changes an array of variables, and never this process's own environment. */
#include "server/nspace/envar.h"

#include "base/list.h"

#include <pmix.h>
#include <string.h>

static bool is_about_environment(const pmix_info_t *info)
{
    static const char *const keys[] = {PMIX_SET_ENVAR,     PMIX_ADD_ENVAR,    PMIX_UNSET_ENVAR,
                                       PMIX_PREPEND_ENVAR, PMIX_APPEND_ENVAR, PMIX_FIRST_ENVAR};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (PMIx_Check_key(info->key, keys[i]))
            return true;
    }
    return false;
}

static const char *name_in(const pmix_info_t *directive)
{
    const pmix_value_t *value = &directive->value;

    if (value->type == PMIX_STRING && PMIx_Check_key(directive->key, PMIX_UNSET_ENVAR))
        return value->data.string;
    if (value->type == PMIX_ENVAR)
        return value->data.envar.envar;
    return NULL;
}

void envar_directives_sort(struct infos infos, struct info_array *directives,
                           struct info_array *rest)
{
    for (size_t i = 0; i < infos.count; i++) {
        const pmix_info_t *info = &infos.items[i];
        const char *name = name_in(info);

        if (!is_about_environment(info)) {
            if (rest)
                info_array_copy(rest, (struct infos){info, 1});
        } else if (name && *name && !strchr(name, '=')) {
            info_array_copy(directives, (struct infos){info, 1});
        } else {
            info_array_fail(directives, PMIX_ERR_BAD_PARAM);
        }
    }
}

/* The new item and then the list's others, with any copy of the item left out. */
static bool put_first(struct buf *out, const char *item, const char *list, char separator)
{
    if (!buf_printf(out, "%s", item))
        return false;
    while (*list) {
        size_t length = (size_t)(strchrnul(list, separator) - list);
        bool is_copy = length == strlen(item) && strncmp(list, item, length) == 0;

        if (!is_copy && !buf_printf(out, "%c%.*s", separator, (int)length, list))
            return false;
        list += length;
        if (*list)
            list++;
    }
    return true;
}

/* What the variable holds after the directive with that key. */
static bool write_value(struct buf *text, const char *key, const pmix_envar_t *envar,
                        const char *old)
{
    const char *value = "";
    char separator = ':';

    if (envar->value)
        value = envar->value;
    if (envar->separator)
        separator = envar->separator;

    if (*old && PMIx_Check_key(key, PMIX_PREPEND_ENVAR))
        return buf_printf(text, "%s%c%s", value, separator, old);
    if (*old && PMIx_Check_key(key, PMIX_APPEND_ENVAR))
        return buf_printf(text, "%s%c%s", old, separator, value);
    if (PMIx_Check_key(key, PMIX_FIRST_ENVAR))
        return put_first(text, value, old, separator);
    return buf_printf(text, "%s", value);
}

pmix_status_t envar_directive_apply(const pmix_info_t *directive, char ***env)
{
    const char *name = name_in(directive);
    const char *key = directive->key;
    char **entry = env_find(*env, name);

    if (PMIx_Check_key(key, PMIX_UNSET_ENVAR)) {
        env_unset(*env, name);
        return PMIX_SUCCESS;
    }
    if (entry && PMIx_Check_key(key, PMIX_ADD_ENVAR))
        return PMIX_SUCCESS;

    const pmix_envar_t *envar = &directive->value.data.envar;
    const char *old = "";
    struct buf text = {0};
    pmix_status_t status = PMIX_ERR_NOMEM;

    if (entry)
        old = *entry + strlen(name) + 1;
    if (write_value(&text, key, envar, old))
        status = PMIx_Setenv(name, text.bytes, true, env);
    buf_free(&text);
    return status;
}
