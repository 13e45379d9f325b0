/* A round's trip to the host, and its confirmation: exchange_begin, on_answer, and then either
 * deliver, or confirm, on_votes and deliver. */
#include "server/collective/exchange.h"

#include "base/diag.h"
#include "server/collective/collective.h"
#include "wire/msg.h"

#include <stdlib.h>

/* The most directives that an exchange adds to a request's: the round's status, and the data or
 * PMIX_COLLECT_DATA. */
enum {
    EXTRA_DIRECTIVES = 2
};

/* The host frees the blob. */
static pmix_status_t call_fence(struct collective *collective, struct infos directives,
                                void *ticket)
{
    struct exchange *exchange = &collective->exchange;
    struct buf *data = &exchange->sent;

    if (collective->state == COLLECTIVE_CONFIRMING)
        data = &exchange->vote;

    struct buf blob = *data;
    *data = (struct buf){0};
    return server.host.fence_nb(collective->set.procs, collective->set.count, directives.items,
                                directives.count, blob.bytes, blob.size, upcall_modex, ticket);
}

static pmix_status_t call_connect(struct collective *collective, struct infos directives,
                                  void *ticket)
{
    return server.host.connect(collective->set.procs, collective->set.count, directives.items,
                               directives.count, upcall_op, ticket);
}

static pmix_status_t call_disconnect(struct collective *collective, struct infos directives,
                                     void *ticket)
{
    return server.host.disconnect(collective->set.procs, collective->set.count, directives.items,
                                  directives.count, upcall_op, ticket);
}

const struct exchange_route exchange_by_fence = {.call = call_fence, .survey = blobs_survey};
const struct exchange_route exchange_by_connect = {.call = call_connect};
const struct exchange_route exchange_by_disconnect = {.call = call_disconnect};

static struct infos directives_of(const struct exchange *exchange)
{
    return (struct infos){exchange->directives, exchange->directive_count};
}

static void add_directive(struct exchange *exchange, pmix_info_t directive)
{
    exchange->directives[exchange->directive_count++] = directive;
}

static void remove_directive(struct exchange *exchange, const char *key)
{
    size_t kept = 0;

    for (size_t i = 0; i < exchange->directive_count; i++) {
        if (!PMIx_Check_key(exchange->directives[i].key, key))
            exchange->directives[kept++] = exchange->directives[i];
    }
    exchange->directive_count = kept;
}

/* False if memory is short. */
static bool merge_directives(struct collective *collective, const struct exchange_request *request)
{
    struct exchange *exchange = &collective->exchange;
    size_t most = request->given.count + request->ours.count + EXTRA_DIRECTIVES;

    exchange->directives = calloc(most, sizeof *exchange->directives);
    if (!exchange->directives)
        return false;
    for (size_t i = 0; i < request->given.count; i++) {
        if (!infos_find(request->ours, request->given.items[i].key))
            add_directive(exchange, request->given.items[i]);
    }
    /* These are for the whole node to say, not for one caller. */
    remove_directive(exchange, PMIX_COLLECT_DATA);
    remove_directive(exchange, PMIX_LOCAL_COLLECTIVE_STATUS);
    for (size_t i = 0; i < request->ours.count; i++)
        add_directive(exchange, request->ours.items[i]);
    if (collective->status != PMIX_SUCCESS)
        add_directive(exchange,
                      (pmix_info_t){PMIX_LOCAL_COLLECTIVE_STATUS,
                                    .value = {PMIX_STATUS, .data.status = collective->status}});
    return true;
}

static void call_host(struct collective *collective, const struct buf *data,
                      void (*answered)(struct upcall *))
{
    struct exchange *exchange = &collective->exchange;
    const struct exchange_route *route = exchange->route;

    if (route->data_key)
        remove_directive(exchange, route->data_key);
    if (route->data_key && data->size && collective->crosses_nodes) {
        pmix_info_t directive = {.value = {PMIX_BYTE_OBJECT, .data.bo = {data->bytes, data->size}}};

        PMIx_Load_key(directive.key, route->data_key);
        add_directive(exchange, directive);
    }

    void *ticket = upcall_begin(&exchange->upcall, answered);
    upcall_returned(ticket, route->call(collective, directives_of(exchange), ticket));
}

/* The answer owns its results. Its data lies in those, or in the upcall. */
static struct exchange_answer read_answer(const struct exchange *exchange)
{
    const struct upcall *upcall = &exchange->upcall;
    struct exchange_answer answer = {upcall->status, upcall->data, .size = upcall->size};
    struct infos given = upcall_given_infos(upcall);

    if (!exchange->route->data_key)
        return answer;
    answer.results.items = arena_copy(&answer.arena, PMIX_INFO, given.items, given.count);
    if (answer.results.items)
        answer.results.count = given.count;
    if (answer.arena.error != PMIX_SUCCESS)
        answer.status = answer.arena.error;

    const pmix_value_t *data = infos_find(answer.results, exchange->route->data_key);
    if (data && data->type == PMIX_BYTE_OBJECT) {
        answer.data = data->data.bo.bytes;
        answer.size = data->data.bo.size;
    }
    return answer;
}

static void answer_free(struct exchange_answer *answer)
{
    arena_free(&answer->arena);
    *answer = (struct exchange_answer){0};
}

static unsigned own_terms(const struct collective *collective)
{
    bool is_confirming = collective->state == COLLECTIVE_CONFIRMING;

    if (is_confirming && collective->expired)
        return TERMS_EXPIRED;
    if (!is_confirming && collective->timed)
        return TERMS_TIMED;
    return 0;
}

/* It is unfit unless the host has returned terms of other nodes. */
static struct blob_survey survey_answer(const struct collective *collective,
                                        const struct exchange_answer *answer)
{
    const struct exchange_route *route = collective->exchange.route;
    const struct exchange_form *form = &collective->exchange.form;
    struct blob_survey survey = {.node = server.id, .fence = collective->hash};

    if (form->collects)
        blob_survey_add_collector(&survey, server.id, form->basis);
    if (route->survey && answer->status == PMIX_SUCCESS && collective->status == PMIX_SUCCESS)
        route->survey(answer->data, answer->size, &survey);
    if (survey.other_nodes == 0)
        survey.unfit = true;
    return survey;
}

/* The kind may end the round or begin another exchange, so the answer is taken out first. */
static void deliver(struct collective *collective)
{
    struct exchange *exchange = &collective->exchange;
    struct exchange_answer answer = exchange->answer;
    struct buf held = exchange->held;

    exchange->answer = (struct exchange_answer){0};
    exchange->held = (struct buf){0};
    exchange->done(collective, &answer);
    answer_free(&answer);
    buf_free(&held);
}

static void on_votes(struct upcall *upcall)
{
    struct collective *collective = CONTAINER_OF(upcall, struct collective, exchange.upcall);
    struct exchange *exchange = &collective->exchange;
    struct exchange_answer answer = read_answer(exchange);
    struct blob_survey votes = survey_answer(collective, &answer);
    pmix_status_t status = answer.status;

    answer_free(&answer);
    /* In a tolerant round, the host goes on without a node that has died meanwhile. */
    if (collective->tolerant && status == PMIX_ERR_PARTIAL_SUCCESS)
        status = PMIX_SUCCESS;
    if (!collective->tolerant && status == PMIX_SUCCESS && votes.unfit)
        status = PMIX_ERR_COMM_FAILURE;

    if (status != PMIX_SUCCESS)
        collective_finish(collective, status);
    else if ((votes.terms | exchange->terms) & TERMS_EXPIRED)
        collective_void(collective);
    else
        deliver(collective);
}

static void confirm(struct task *task)
{
    struct collective *collective = CONTAINER_OF(task, struct collective, exchange.task);
    struct exchange *exchange = &collective->exchange;

    collective_confirm(collective);
    exchange->terms = own_terms(collective);

    struct writer vote = exchange_blob(collective, &(struct writer){0});
    if (exchange->route->wrap)
        vote = exchange->route->wrap(vote);
    exchange->vote = vote.buf;
    if (vote.error != PMIX_SUCCESS) {
        collective_finish(collective, vote.error);
        return;
    }

    remove_directive(exchange, PMIX_TIMEOUT);
    remove_directive(exchange, PMIX_GROUP_ASSIGN_CONTEXT_ID);
    remove_directive(exchange, PMIX_COLLECT_DATA);
    if (!exchange->route->data_key)
        add_directive(exchange, collect_data); /* a host need return no blobs without it */
    call_host(collective, &exchange->vote, on_votes);
}

/* The host takes its data back once this task ends, and may start no other fence before. */
static void hold_and_confirm(struct collective *collective)
{
    struct exchange *exchange = &collective->exchange;

    if (buf_append(&exchange->held, exchange->answer.data, exchange->answer.size))
        exchange->answer.data = exchange->held.bytes;
    else /* the other nodes wait for our vote all the same */
        exchange->answer =
            (struct exchange_answer){PMIX_ERR_NOMEM, .arena = exchange->answer.arena};
    progress_post(&exchange->task, confirm);
}

/* The host was given the lead's time limit, which is not that of the other calls. */
static bool is_timeout_of_lead(const struct collective *collective)
{
    const struct exchange *exchange = &collective->exchange;

    return exchange->answer.status == PMIX_ERR_TIMEOUT && !collective->tolerant &&
           collective->timed && timeout_ms(directives_of(exchange));
}

static bool needs_confirming(const struct exchange *exchange)
{
    const struct exchange_answer *answer = &exchange->answer;

    if (!answer->can_confirm || answer->must_repeat)
        return false;
    return (answer->survey.terms | exchange->terms) & TERMS_TIMED;
}

static void on_answer(struct upcall *upcall)
{
    struct collective *collective = CONTAINER_OF(upcall, struct collective, exchange.upcall);
    struct exchange *exchange = &collective->exchange;

    exchange->answer = read_answer(exchange);
    struct blob_survey survey = survey_answer(collective, &exchange->answer);
    exchange->answer.can_confirm = !survey.unfit;
    exchange->answer.survey = survey;
    exchange->answer.must_repeat = !survey.unfit && survey.bases_differ;
    if (survey.has_format_1)
        diag("another node of this job runs uvpmix 0.1, which cannot read this node's data: "
             "upgrade that node");

    if (is_timeout_of_lead(collective)) {
        request_reply(collective->lead->wait.req, PMIX_ERR_TIMEOUT);
        collective_void(collective);
    } else if (collective->timed && collective->expired && !collective->crosses_nodes) {
        collective_void(collective); /* there is no other node to agree with */
    } else if (needs_confirming(exchange)) {
        hold_and_confirm(collective);
    } else {
        deliver(collective);
    }
}

void exchange_begin(struct collective *collective, struct exchange_request request)
{
    struct exchange *exchange = &collective->exchange;

    exchange_clear(exchange);
    exchange->route = request.route;
    exchange->done = request.done;
    exchange->sent = request.data.buf;
    exchange->form = request.form;
    exchange->terms = own_terms(collective);
    if (request.data.error != PMIX_SUCCESS)
        collective_finish(collective, request.data.error);
    else if (!merge_directives(collective, &request))
        collective_finish(collective, PMIX_ERR_NOMEM);
    else
        call_host(collective, &exchange->sent, on_answer);
}

struct writer exchange_blob(const struct collective *collective, struct writer *sections)
{
    return exchange_blob_as(collective, (struct exchange_form){0}, sections);
}

struct writer exchange_blob_as(const struct collective *collective, struct exchange_form form,
                               struct writer *sections)
{
    struct blob_terms terms = {own_terms(collective), form.collects, form.basis};
    struct writer blob = {.error = sections->error};

    blob_begin(&blob, (struct blob_header){server.id, collective->hash, collective->status});
    blob_put_terms(&blob, terms, sections->buf.size);
    put_raw(&blob, sections->buf.bytes, sections->buf.size);
    blob_end(&blob);
    buf_free(&sections->buf);
    return blob;
}

void exchange_clear(struct exchange *exchange)
{
    if (!exchange->route)
        return;
    progress_cancel(&exchange->task);
    answer_free(&exchange->answer);
    buf_free(&exchange->sent);
    buf_free(&exchange->held);
    buf_free(&exchange->vote);
    free(exchange->directives);
    exchange->directives = NULL;
    exchange->directive_count = 0;
    exchange->route = NULL;
}
