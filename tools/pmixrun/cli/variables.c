/* The options that change the ranks' variables. Each leaves an edit, for one application or for
 * all. In the end an application inherits what it may of pmixrun's environment, and then takes the
 * edits for all and last its own, so that -env wins over -genv wherever each stands. */
#include "cli/variables.h"

#include "job/environment.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALL_APPS SIZE_MAX

enum edit_kind {
    EDIT_INHERIT, /* only those in a list of patterns */
    EDIT_SET,
    EDIT_DEFAULT, /* sets one that is not set */
    EDIT_PASS,    /* from pmixrun's environment, those in a list of patterns */
    EDIT_UNSET,   /* those in a list of patterns */
    EDIT_APPEND,
    EDIT_PREPEND,
};

struct edit {
    enum edit_kind kind;
    size_t app;
    const char *name;
    const char *value;
    char separator;
};

/* Without these a program may not even start, and on another node a login would set them. */
static const char always_inherited[] = "PATH,LD_LIBRARY_PATH,HOME,USER,LOGNAME,SHELL";

static size_t this_app(struct parser *parser)
{
    return (size_t)(parser_app(parser) - parser->options.spec.apps);
}

/* Before the first program Open MPI's options are for all programs. */
static size_t open_mpis_scope(struct parser *parser)
{
    if (parser->programs_typed == 0 && !parser->reading_programs)
        return ALL_APPS;
    return this_app(parser);
}

static void add_edit(struct parser *parser, struct edit edit)
{
    bool may_be_empty = edit.kind == EDIT_INHERIT;

    if ((!*edit.name && !may_be_empty) || strchr(edit.name, '='))
        parser_fail(parser, "needs the name of a variable, not '%s'", parser->values[0]);
    parser->edits = must(reallocarray(parser->edits, parser->edit_count + 1, sizeof(edit)));
    parser->edits[parser->edit_count++] = edit;
}

static void add_setting(struct parser *parser, size_t app, const char *name, const char *value)
{
    add_edit(parser, (struct edit){.kind = EDIT_SET, .app = app, .name = name, .value = value});
}

static void add_list(struct parser *parser, enum edit_kind kind, size_t app, const char *patterns)
{
    add_edit(parser, (struct edit){.kind = kind, .app = app, .name = patterns});
}

void on_export(struct parser *parser)
{
    char *value = parser_keep(text_copy(parser->values[0]));
    const char *name = strsep(&value, "=");

    if (value)
        add_setting(parser, open_mpis_scope(parser), name, value);
    else
        add_list(parser, EDIT_PASS, open_mpis_scope(parser), name);
}

void on_env(struct parser *parser)
{
    add_setting(parser, this_app(parser), parser->values[0], parser->values[1]);
}

void on_genv(struct parser *parser)
{
    add_setting(parser, ALL_APPS, parser->values[0], parser->values[1]);
}

void on_unset_env(struct parser *parser)
{
    add_list(parser, EDIT_UNSET, open_mpis_scope(parser), parser->values[0]);
}

/* The name may end in its separator, as "PATH[:]" does. */
static void extend(struct parser *parser, enum edit_kind kind, const char *name, const char *value)
{
    char *bracketed = parser_keep(text_copy(name));
    struct edit edit = {.kind = kind, .value = value, .separator = ':'};

    edit.app = open_mpis_scope(parser);
    edit.name = strsep(&bracketed, "[");
    if (bracketed && (!bracketed[0] || strcmp(bracketed + 1, "]") != 0))
        parser_fail(parser, "takes a name and one separator, as in PATH[:], not '%s'", name);
    if (bracketed)
        edit.separator = bracketed[0];
    add_edit(parser, edit);
}

void on_append_env(struct parser *parser)
{
    extend(parser, EDIT_APPEND, parser->values[0], parser->values[1]);
}

void on_prepend_env(struct parser *parser)
{
    extend(parser, EDIT_PREPEND, parser->values[0], parser->values[1]);
}

void on_prefix(struct parser *parser)
{
    const char *prefix = parser->values[0];

    extend(parser, EDIT_PREPEND, "PATH", parser_keep(text_format("%s/bin", prefix)));
    extend(parser, EDIT_PREPEND, "LD_LIBRARY_PATH", parser_keep(text_format("%s/lib", prefix)));
}

void on_envlist(struct parser *parser)
{
    add_list(parser, EDIT_INHERIT, this_app(parser), parser->values[0]);
}

void on_genvlist(struct parser *parser)
{
    add_list(parser, EDIT_INHERIT, ALL_APPS, parser->values[0]);
}

void on_envnone(struct parser *parser)
{
    add_list(parser, EDIT_INHERIT, this_app(parser), "");
}

void on_genvnone(struct parser *parser)
{
    add_list(parser, EDIT_INHERIT, ALL_APPS, "");
}

void on_envall(struct parser *parser)
{
    add_list(parser, EDIT_INHERIT, this_app(parser), "*");
}

void on_genvall(struct parser *parser)
{
    add_list(parser, EDIT_INHERIT, ALL_APPS, "*");
}

void on_envexcl(struct parser *parser)
{
    add_list(parser, EDIT_UNSET, this_app(parser), parser->values[0]);
}

void on_genvexcl(struct parser *parser)
{
    add_list(parser, EDIT_UNSET, ALL_APPS, parser->values[0]);
}

static const char *parameter_name(const struct parser *parser, const char *prefix)
{
    if (!*parser->values[0])
        parser_fail(parser, "needs the name of a parameter");
    return parser_keep(text_format("%s%s", prefix, parser->values[0]));
}

/* Ranks that disagree on a parameter seldom work together. So one that is given for a later program
 * also holds for those that have no value of their own. */
void on_mca(struct parser *parser)
{
    struct edit edit = {.kind = EDIT_DEFAULT, .app = ALL_APPS, .value = parser->values[1]};

    edit.name = parameter_name(parser, "OMPI_MCA_");
    add_edit(parser, edit);
    add_setting(parser, open_mpis_scope(parser), edit.name, edit.value);
}

void on_gmca(struct parser *parser)
{
    add_setting(parser, ALL_APPS, parameter_name(parser, "OMPI_MCA_"), parser->values[1]);
}

void on_prtemca(struct parser *parser)
{
    add_setting(parser, ALL_APPS, parameter_name(parser, "PRTE_MCA_"), parser->values[1]);
}

void on_pmixmca(struct parser *parser)
{
    add_setting(parser, ALL_APPS, parameter_name(parser, "PMIX_MCA_"), parser->values[1]);
}

/* `entry` is NAME=VALUE. The patterns have commas, semicolons or blanks between them. */
static bool matches(const char *entry, const char *patterns)
{
    char *name = must(strndup(entry, strcspn(entry, "=")));
    char *copy = text_copy(patterns);
    char *rest = copy;
    bool found = false;

    while (rest && !found)
        found = fnmatch(strsep(&rest, ",; \t\r\n"), name, 0) == 0;
    free(copy);
    free(name);
    return found;
}

static void pass(char ***env, const char *patterns)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (matches(*entry, patterns))
            env_merge(env, (char *[]){*entry, NULL});
}

static void unset(char **env, const char *patterns)
{
    char **kept = env;

    for (char **entry = env; entry && *entry; entry++) {
        if (matches(*entry, patterns))
            free(*entry);
        else
            *kept++ = *entry;
    }
    if (kept)
        *kept = NULL;
}

static void add_to_value(char ***env, const struct edit *edit)
{
    const char *old = env_get(*env, edit->name);
    char *value;

    if (!old || !*old)
        value = text_copy(edit->value);
    else if (edit->kind == EDIT_APPEND)
        value = text_format("%s%c%s", old, edit->separator, edit->value);
    else
        value = text_format("%s%c%s", edit->value, edit->separator, old);
    env_set(env, edit->name, value);
    free(value);
}

static void apply_edit(char ***env, const struct edit *edit)
{
    switch (edit->kind) {
    case EDIT_INHERIT:
        break;
    case EDIT_SET:
        env_set(env, edit->name, edit->value);
        break;
    case EDIT_DEFAULT:
        if (!env_get(*env, edit->name))
            env_set(env, edit->name, edit->value);
        break;
    case EDIT_PASS:
        pass(env, edit->name);
        break;
    case EDIT_UNSET:
        unset(*env, edit->name);
        break;
    case EDIT_APPEND:
    case EDIT_PREPEND:
        add_to_value(env, edit);
        break;
    }
}

/* The patterns of the last such edit, or NULL. */
static const char *inherited_by(const struct parser *parser, size_t app)
{
    const char *patterns = NULL;

    for (size_t i = 0; i < parser->edit_count; i++)
        if (parser->edits[i].app == app && parser->edits[i].kind == EDIT_INHERIT)
            patterns = parser->edits[i].name;
    return patterns;
}

static void inherit(const struct parser *parser, size_t app, char ***env)
{
    const char *patterns = inherited_by(parser, app);

    if (!patterns)
        patterns = inherited_by(parser, ALL_APPS);
    if (!patterns)
        return;
    unset(*env, "*");
    pass(env, always_inherited);
    pass(env, patterns);
}

static void apply_edits(const struct parser *parser, size_t app, char ***env)
{
    for (size_t i = 0; i < parser->edit_count; i++)
        if (parser->edits[i].app == app)
            apply_edit(env, &parser->edits[i]);
}

/* Open MPI's parameter "A=1;B" does what -x does. */
static void apply_env_list(char ***env)
{
    const char *list = env_get(*env, "OMPI_MCA_mca_base_env_list");
    const char *delimiter = env_get(*env, "OMPI_MCA_mca_base_env_list_delimiter");

    if (!list)
        return;

    char **entries = PMIx_Argv_split(list, delimiter && *delimiter ? *delimiter : ';');

    for (char **entry = entries; entry && *entry; entry++)
        if (!strchr(*entry, '='))
            pass(env, *entry);
    env_merge(env, entries);
    PMIx_Argv_free(entries);
}

void variables_finish(struct parser *parser)
{
    struct spec *spec = &parser->options.spec;

    for (size_t app = 0; app < spec->app_count; app++) {
        char ***env = &spec->apps[app].env;

        inherit(parser, app, env);
        apply_edits(parser, ALL_APPS, env);
        apply_edits(parser, app, env);
        apply_env_list(env);
    }
    free(parser->edits);
    parser->edits = NULL;
    parser->edit_count = 0;
}
