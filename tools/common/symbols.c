/* Looks addresses up in the debugging information, and keeps each answer by file and offset. */
#include "symbols.h"

#include "libdw.h"
#include "text.h"

#include <dwarf.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct code_place {
    char *path;
    Dwarf_Addr offset;
    struct call_site *sites; /* innermost first; they own their functions and files */
    size_t count;
};

static void *places; /* a tree of tsearch's */

static int compare_places(const void *left, const void *right)
{
    const struct code_place *a = left;
    const struct code_place *b = right;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void place_free(void *node)
{
    struct code_place *place = node;

    for (size_t i = 0; i < place->count; i++) {
        free((char *)place->sites[i].function);
        free((char *)place->sites[i].file);
    }
    free(place->sites);
    free(place->path);
    free(place);
}

static void add_site(struct code_place *place, struct call_site site)
{
    if (!site.function)
        site.function = "";
    if (!site.file)
        site.file = "";
    /* The name without its version. */
    site.function = must(strndup(site.function, strcspn(site.function, "@")));
    site.file = must(strdup(site.file));
    site.module = basename(place->path);
    place->sites = must(reallocarray(place->sites, place->count + 1, sizeof site));
    place->sites[place->count++] = site;
}

static const char *name_of(Dwarf_Die *scope)
{
    Dwarf_Attribute name;

    return libdw.dwarf_formstring(libdw.dwarf_attr_integrate(scope, DW_AT_name, &name));
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    libdw.dwarf_formudata(libdw.dwarf_attr(scope, name, &attribute), &number);
    return number;
}

static struct call_site where_inlined(Dwarf_Die *unit, Dwarf_Die *scope)
{
    struct call_site site = {.line = (int)number_of(scope, DW_AT_call_line)};
    Dwarf_Files *files;

    if (libdw.dwarf_getsrcfiles(unit, &files, NULL) == 0)
        site.file = libdw.dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL);
    return site;
}

/* Adds the functions that were inlined at the address, and moves `site` out to their caller. */
static void add_inlined(struct code_place *place, Dwfl_Module *module, Dwarf_Addr address,
                        struct call_site *site)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = libdw.dwfl_module_addrdie(module, address, &bias);
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int count = 0;

    if (unit && libdw.dwarf_getscopes(unit, address - bias, &innermost) > 0)
        count = libdw.dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count; i++) {
        int tag = libdw.dwarf_tag(&scopes[i]);

        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        site->function = name_of(&scopes[i]);
        if (tag == DW_TAG_subprogram)
            break;
        add_site(place, *site);
        *site = where_inlined(unit, &scopes[i]);
    }
    free(scopes);
    free(innermost);
}

static void look_up(struct code_place *place, Dwfl_Module *module, Dwarf_Addr address)
{
    struct call_site site = {0};

    if (module) {
        Dwfl_Line *line = libdw.dwfl_module_getsrc(module, address);

        if (line)
            site.file = libdw.dwfl_lineinfo(line, NULL, &site.line, NULL, NULL, NULL);
        add_inlined(place, module, address, &site);
        if (!site.function)
            site.function = libdw.dwfl_module_addrname(module, address);
    }
    add_site(place, site);
}

static const struct code_place *place_at(Dwfl *process, Dwarf_Addr address)
{
    Dwfl_Module *module = libdw.dwfl_addrmodule(process, address);
    Dwarf_Addr start = address;
    const char *path = libdw.dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);

    if (!path)
        path = "";

    struct code_place key = {(char *)path, .offset = address - start};
    struct code_place **known = tfind(&key, &places, compare_places);

    if (known)
        return *known;

    struct code_place *place = must(calloc(1, sizeof *place));
    place->path = must(strdup(key.path));
    place->offset = key.offset;
    look_up(place, module, address);
    must(tsearch(place, &places, compare_places));
    return place;
}

void symbols_add_sites(Dwfl *process, Dwarf_Addr address, struct backtrace *trace)
{
    const struct code_place *place = place_at(process, address);

    trace->sites =
        must(reallocarray(trace->sites, trace->depth + place->count, sizeof *trace->sites));
    for (size_t i = 0; i < place->count; i++)
        trace->sites[trace->depth++] = &place->sites[i];
}

void symbols_forget(void)
{
    tdestroy(places, place_free);
    places = NULL;
}
