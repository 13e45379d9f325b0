#include "why.h"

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

/* In a table, only the ranks of other jobs than the row's own carry their job's name. */
static void cell_ranks(struct table *table, const pmix_value_t *set, const char *job)
{
    struct facts jobs = facts_of(set);
    struct text text;
    FILE *out = text_open(&text);

    fputs(table->json ? "{" : jobs.count ? "" : "-", out);
    for (size_t i = 0; i < jobs.count; i++) {
        const char *name = jobs.items[i].key;

        fputs(i == 0 ? "" : table->json ? ", " : " ", out);
        if (table->json) {
            print_json(out, name, strlen(name));
            fputs(": ", out);
        } else if (strcmp(name, job) != 0) {
            print_plain(out, name);
            fputc(':', out);
        }
        print_value(out, &jobs.items[i].value, table->json);
    }
    fputs(table->json ? "}" : "", out);
    cell_ready(table, text_close(&text));
}

void why_add_wait(struct why *why, struct facts wait)
{
    struct facts waiting = facts_of(fact(wait, UVPMIX_WAIT_RANKS));
    const char *job = waiting.count ? waiting.items[0].key : "";
    const pmix_value_t *seconds = fact(wait, UVPMIX_WAIT_SECONDS);
    struct table *table = &why->table;
    struct text text;

    fprintf(text_open(&text), "%.1f",
            seconds && seconds->type == PMIX_DOUBLE ? seconds->data.dval : 0);
    cell_text(table, job);
    cell_text(table, fact_text(wait, UVPMIX_WAIT_CALL));
    cell_ready(table, text_close(&text));
    cell_ranks(table, fact(wait, UVPMIX_WAIT_RANKS), job);
    cell_ranks(table, fact(wait, UVPMIX_WAIT_MISSING), job);
    cell_ranks(table, fact(wait, UVPMIX_WAIT_ELSEWHERE), job);
    cell_value(table, fact(wait, UVPMIX_WAIT_ON_HOST));
    cell_text(table, fact_text(wait, UVPMIX_WAIT_KEY));
    if (fact(wait, UVPMIX_WAIT_ELSEWHERE) && !fact(wait, UVPMIX_WAIT_MISSING)) {
        fputs("Every rank of ", why->notes.out);
        print_plain(why->notes.out, job);
        fputs(" on this node has arrived: ask on its other nodes.\n", why->notes.out);
    }
}

/* If they are the ones that other nodes wait for, no call here tells of it. */
static void note_if_idle(struct why *why, struct facts job, struct facts waits)
{
    const char *name = fact_text(job, PMIX_NSPACE);
    FILE *out = why->notes.out;
    pmix_value_t ranks = {0};

    for (size_t i = 0; i < waits.count; i++) {
        if (fact(facts_of(fact(facts_of(&waits.items[i].value), UVPMIX_WAIT_RANKS)), name))
            return;
    }
    if (fact_number(job, UVPMIX_RANKS_LEFT) <= 0)
        return;
    fputs("No rank of ", out);
    print_plain(out, name);
    fputs(" waits in a PMIx or PMI call", out);
    if (fact_number(job, PMIX_LOCAL_SIZE) < fact_number(job, PMIX_JOB_SIZE) &&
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
    for (size_t i = 0; i < facts_of(&waits).count; i++)
        why_add_wait(why, facts_of(&facts_of(&waits).items[i].value));
    for (size_t i = 0; i < facts_of(&jobs).count; i++)
        note_if_idle(why, facts_of(&facts_of(&jobs).items[i].value), facts_of(&waits));
    PMIx_Value_destruct(&waits);
    PMIx_Value_destruct(&jobs);
    return status;
}

void why_end(struct why *why, FILE *out)
{
    char *notes = text_close(&why->notes);

    table_print(&why->table, out);
    fputs(why->table.json ? "\n" : notes, out);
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
