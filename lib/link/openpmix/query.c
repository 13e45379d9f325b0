/* An answer does not say which query it is for, so the queries go one at a time. */
#include "link/openpmix/query.h"

#include "openpmix/layout.h"

#include <pmix.h>

struct query_state {
    struct query_answer *answers; /* one for each query */
    size_t next;
};

static pmix_status_t take_answers(struct pending_call *call, struct openpmix_reader *in);

static pmix_status_t ask_next(struct pending_call *call)
{
    struct queries queries = call->args.query.queries;
    struct query_state *state = call->state;

    for (; state->next < queries.count; state->next++) {
        const pmix_query_t *query = &queries.items[state->next];
        union args args = {.query.queries = {query, 1}};

        state->answers[state->next].query = state->next;
        if (query->keys && query->keys[0])
            return pending_ask(call, CMD_QUERY, &args, take_answers);
    }
    call->reply.results.answers = (struct query_answers){state->answers, queries.count};
    return PMIX_SUCCESS;
}

/* Some hosts give the Standard's nested form, with the qualifiers. Our results are flat. */
static void add_plainly(struct info_array *all, struct infos infos)
{
    for (size_t i = 0; i < infos.count; i++) {
        const pmix_info_t *info = &infos.items[i];

        if (PMIx_Check_key(info->key, PMIX_QUERY_RESULTS))
            add_plainly(all, value_infos(&info->value));
        else if (info->key[0] && !PMIx_Check_key(info->key, PMIX_QUERY_QUALIFIERS))
            info_array_copy(all, (struct infos){info, 1});
    }
}

static pmix_status_t take_answers(struct pending_call *call, struct openpmix_reader *in)
{
    struct query_state *state = call->state;
    const pmix_query_t *query = &call->args.query.queries.items[state->next];
    struct query_answer *answer = &state->answers[state->next++];
    struct info_array all = {0};

    answer->status = pending_read_results(call, in);
    if (in->error != PMIX_SUCCESS)
        return in->error;

    struct query_answers read = call->reply.results.answers;
    for (size_t i = 0; i < read.count; i++)
        add_plainly(&all, read.items[i].infos);
    answer->infos = arena_take_infos(&call->reply.arena, &all);
    if (answer->status == PMIX_SUCCESS &&
        answer->infos.count < (size_t)PMIx_Argv_count(query->keys))
        answer->status = PMIX_ERR_NOT_FOUND;
    return ask_next(call);
}

pmix_status_t query_begin(struct pending_call *call)
{
    struct arena *arena = &call->reply.arena;
    struct query_state *state = arena_alloc(arena, 1, sizeof *state);
    struct query_answer *answers =
        arena_alloc(arena, call->args.query.queries.count, sizeof *answers);

    if (!answers)
        return arena->error;
    state->answers = answers;
    call->state = state;
    return ask_next(call);
}
