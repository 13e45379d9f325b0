#include "pmi/spawn.h"

#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

/* Gathers the fields PREFIXn, in any order, that the field `counter` counts from `first`. */
static void gather(struct pmi_request *request, struct pmi_pairs pairs, const char *counter,
                   const char *prefix, int first, struct pmi_list *list)
{
    const char *text = pmi_pairs_find(pairs, counter);
    size_t skip = strlen(prefix);
    size_t found = 0;
    size_t filled = 0;
    int count = 0;

    if (text && (!pmi_parse_int(text, &count) || count < 0 || (size_t)count > pairs.count)) {
        pmi_complain(request->problem, "%s is not the number of its fields", counter);
        return;
    }
    list->items = calloc((size_t)count + 1, sizeof *list->items);
    if (!list->items) {
        pmi_complain(request->problem, "out of memory");
        return;
    }
    list->count = (size_t)count;
    for (const struct pmi_pair *at = pairs.items; at < pairs.items + pairs.count; at++) {
        int index;

        if (strncmp(at->key, prefix, skip) != 0 || !pmi_parse_int(at->key + skip, &index))
            continue;
        if (index >= first && index - first < count)
            list->items[index - first] = at->value;
        found++;
    }
    while (filled < list->count && list->items[filled])
        filled++;
    if (found != list->count || filled != list->count)
        pmi_complain(request->problem, "%s is not the number of its fields", counter);
}

static void gather_dictionary(struct pmi_request *request, struct pmi_pairs pairs,
                              const struct pmi_numbered *names, struct pmi_dictionary *dictionary)
{
    gather(request, pairs, names->count, names->key, 0, &dictionary->keys);
    gather(request, pairs, names->count, names->value, 0, &dictionary->values);
}

static void parse_program(struct pmi_request *request, const struct pmi_spawn_names *names,
                          struct pmi_pairs pairs, struct pmi_program *program)
{
    program->path = pmi_pairs_find(pairs, names->path);
    if (!program->path || !*program->path)
        pmi_complain(request->problem, "%s is missing", names->path);
    if (!pmi_parse_int(pmi_pairs_find(pairs, names->ranks), &program->ranks) ||
        program->ranks < 1 || (unsigned)program->ranks > LIMIT_RANKS)
        pmi_complain(request->problem, "%s is not a number from 1 to %u", names->ranks,
                     LIMIT_RANKS);
    gather(request, pairs, names->args.count, names->args.value, names->first_arg, &program->args);
    gather_dictionary(request, pairs, &names->hints, &program->hints);
}

static void parse_preput(struct pmi_request *request, const struct pmi_spawn_names *names,
                         struct pmi_pairs pairs)
{
    struct pmi_dictionary *preput = &request->spawn.preput;

    gather_dictionary(request, pairs, &names->preput, preput);
    if (preput->keys.count > LIMIT_PMI_PREPUT)
        pmi_complain(request->problem, "the new job has more than %d keys", LIMIT_PMI_PREPUT);
    for (size_t i = 0; !request->problem[0] && i < preput->keys.count; i++) {
        if (strlen(preput->keys.items[i]) > LIMIT_PMI_KEY ||
            strlen(preput->values.items[i]) > LIMIT_PMI_VALUE)
            pmi_complain(request->problem, "a key or a value for the new job is too long");
    }
}

/* The index of the next pair that opens a program, or the count. */
static size_t next_program(struct pmi_pairs pairs, const char *opener, size_t from)
{
    while (from < pairs.count && strcmp(pairs.items[from].key, opener) != 0)
        from++;
    return from;
}

void pmi_spawn_parse(struct pmi_request *request, const struct pmi_spawn_names *names,
                     struct pmi_pairs pairs)
{
    struct pmi_spawn *spawn = &request->spawn;
    size_t count = 0;
    int declared;

    for (size_t i = 0; i < pairs.count; i++) {
        if (strcmp(pairs.items[i].key, names->opener) == 0)
            count++;
    }
    if (count == 0 || !pmi_parse_int(pmi_pairs_find(pairs, names->programs), &declared) ||
        (size_t)declared != count) {
        pmi_complain(request->problem, "%s is not the number of programs", names->programs);
        return;
    }
    spawn->programs = calloc(count, sizeof *spawn->programs);
    if (!spawn->programs) {
        pmi_complain(request->problem, "out of memory");
        return;
    }

    size_t start = next_program(pairs, names->opener, 0);
    while (start < pairs.count && !request->problem[0]) {
        size_t end = next_program(pairs, names->opener, start + 1);

        /* They come before the first program or with it, and MPICH 4 repeats them with each. */
        if (spawn->count == 0)
            parse_preput(request, names, (struct pmi_pairs){pairs.items, end});
        parse_program(request, names, (struct pmi_pairs){pairs.items + start, end - start},
                      &spawn->programs[spawn->count]);
        spawn->count++;
        start = end;
    }
}

static void free_dictionary(struct pmi_dictionary *dictionary)
{
    free(dictionary->keys.items);
    free(dictionary->values.items);
}

void pmi_spawn_free(struct pmi_spawn *spawn)
{
    for (size_t i = 0; i < spawn->count; i++) {
        free(spawn->programs[i].args.items);
        free_dictionary(&spawn->programs[i].hints);
    }
    free(spawn->programs);
    free_dictionary(&spawn->preput);
}
