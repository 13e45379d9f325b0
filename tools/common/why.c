/* Turns the answer to UVPMIX_QUERY_WAITING into a table, with notes on what it does not show. */
#include "why.h"

#include "value.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

void why_begin(struct why *why, bool json)
{
    static const char *const columns[] = {"job",     "call",        "seconds",
                                          "waiting", "not_arrived", "on_other_nodes",
                                          "on_host", "key",         NULL};

    why->table = (struct table){columns, .json = json};
    text_open(&why->notes);
}

static void print_ranks_as_json(FILE *out, struct attributes jobs)
{
    fputc('{', out);
    for (size_t i = 0; i < jobs.count; i++) {
        if (i > 0)
            fputs(", ", out);
        print_text(out, jobs.items[i].key, true);
        fputs(": ", out);
        print_value(out, &jobs.items[i].value, true);
    }
    fputc('}', out);
}

/* Only the ranks of other jobs than the row's own carry their job's name. */
static void print_ranks_as_text(FILE *out, struct attributes jobs, const char *own_job)
{
    if (jobs.count == 0)
        fputc('-', out);
    for (size_t i = 0; i < jobs.count; i++) {
        if (i > 0)
            fputc(' ', out);
        if (strcmp(jobs.items[i].key, own_job) != 0) {
            print_plain(out, jobs.items[i].key);
            fputc(':', out);
        }
        print_value(out, &jobs.items[i].value, false);
    }
}

static void cell_ranks(struct table *table, const pmix_value_t *set, const char *job)
{
    struct text text;
    FILE *out = text_open(&text);

    if (table->json)
        print_ranks_as_json(out, attributes_of(set));
    else
        print_ranks_as_text(out, attributes_of(set), job);
    cell_ready(table, text_close(&text));
}

static void cell_seconds(struct table *table, const pmix_value_t *value)
{
    struct text text;
    double seconds = 0;

    if (value && value->type == PMIX_DOUBLE)
        seconds = value->data.dval;
    fprintf(text_open(&text), "%.1f", seconds);
    cell_ready(table, text_close(&text));
}

void why_add_wait(struct why *why, struct attributes wait)
{
    struct attributes waiting = attributes_of(attribute_find(wait, UVPMIX_WAIT_RANKS));
    struct table *table = &why->table;
    const char *job = "";

    if (waiting.count > 0)
        job = waiting.items[0].key;
    cell_text(table, job);
    cell_text(table, attribute_text(wait, UVPMIX_WAIT_CALL));
    cell_seconds(table, attribute_find(wait, UVPMIX_WAIT_SECONDS));
    cell_ranks(table, attribute_find(wait, UVPMIX_WAIT_RANKS), job);
    cell_ranks(table, attribute_find(wait, UVPMIX_WAIT_MISSING), job);
    cell_ranks(table, attribute_find(wait, UVPMIX_WAIT_ELSEWHERE), job);
    cell_value(table, attribute_find(wait, UVPMIX_WAIT_ON_HOST));
    cell_text(table, attribute_text(wait, UVPMIX_WAIT_KEY));
    if (attribute_find(wait, UVPMIX_WAIT_ELSEWHERE) && !attribute_find(wait, UVPMIX_WAIT_MISSING)) {
        fputs("Every rank of ", why->notes.out);
        print_plain(why->notes.out, job);
        fputs(" on this node has arrived: ask on its other nodes.\n", why->notes.out);
    }
}

/* If they are the ones that other nodes wait for, no call here tells of it. */
static void note_if_idle(struct why *why, struct attributes job, struct attributes waits)
{
    const char *name = attribute_text(job, PMIX_NSPACE);
    FILE *out = why->notes.out;
    pmix_value_t ranks = {0};

    for (size_t i = 0; i < waits.count; i++) {
        const pmix_value_t *waiting = attribute_find(attributes_at(waits, i), UVPMIX_WAIT_RANKS);

        if (attribute_find(attributes_of(waiting), name))
            return;
    }
    if (attribute_number(job, UVPMIX_RANKS_LEFT) <= 0)
        return;
    fputs("No rank of ", out);
    print_plain(out, name);
    fputs(" waits in a PMIx or PMI call", out);
    if (attribute_number(job, PMIX_LOCAL_SIZE) < attribute_number(job, PMIX_JOB_SIZE) &&
        ask_about(PMIX_LOCAL_PEERS, name, &ranks) == PMIX_SUCCESS) {
        fputs(" on this node, which has these: ", out);
        print_value(out, &ranks, false);
    }
    fputs(".\n", out);
    PMIx_Value_destruct(&ranks);
}

pmix_status_t why_add(struct why *why, const char *nspace)
{
    pmix_value_t waits, jobs = {0};
    pmix_status_t status = ask_about(UVPMIX_QUERY_WAITING, nspace, &waits);

    if (status == PMIX_SUCCESS)
        status = ask_about(UVPMIX_QUERY_JOBS, nspace, &jobs);
    for (size_t i = 0; i < attributes_of(&waits).count; i++)
        why_add_wait(why, attributes_at(attributes_of(&waits), i));
    for (size_t i = 0; i < attributes_of(&jobs).count; i++)
        note_if_idle(why, attributes_at(attributes_of(&jobs), i), attributes_of(&waits));
    PMIx_Value_destruct(&waits);
    PMIx_Value_destruct(&jobs);
    return status;
}

void why_end(struct why *why, FILE *out)
{
    char *notes = text_close(&why->notes);

    table_print(&why->table, out);
    if (why->table.json)
        fputc('\n', out);
    else
        fputs(notes, out);
    free(notes);
}

pmix_status_t why_print(FILE *out)
{
    struct why why;

    why_begin(&why, false);

    pmix_status_t status = why_add(&why, NULL);
    why_end(&why, out);
    return status;
}
