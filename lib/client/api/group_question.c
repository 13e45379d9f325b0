/* A question is an event. What the handlers say of it adds up to one verdict for the server. */
#include "client/api/group_question.h"

#include "client/core/call.h"
#include "event/chain.h"

#include <stdlib.h>

struct open_question {
    struct chain_watcher watcher;
    struct verdict_args verdict;
};

static bool has_abort(struct infos results)
{
    for (size_t i = 0; i < results.count; i++) {
        const pmix_value_t *value = &results.items[i].value;

        if (value->type == PMIX_STATUS && value->data.status == PMIX_GROUP_CONSTRUCT_ABORT)
            return true;
    }
    return false;
}

static void on_handler_done(struct chain_watcher *watcher, pmix_status_t status,
                            struct infos results)
{
    struct open_question *question = CONTAINER_OF(watcher, struct open_question, watcher);

    if (status == PMIX_GROUP_CONSTRUCT_ABORT || has_abort(results))
        question->verdict.aborts = true;
    if (infos_flag(results, PMIX_GROUP_LEADER))
        question->verdict.leads = true;
}

static void send_verdict(struct verdict_args verdict)
{
    struct link_request request = {.command = CMD_GROUP_QUESTION, .args.verdict = verdict};

    client_send_op(&request, NULL, NULL);
}

static void on_chain_ended(struct chain_watcher *watcher)
{
    struct open_question *question = CONTAINER_OF(watcher, struct open_question, watcher);

    send_verdict(question->verdict);
    free(question);
}

static void on_question(struct link *link, const struct link_reply *push)
{
    const struct question_push *asked = &push->results.question;
    struct verdict_args no_opinion = {.call = asked->call};
    struct open_question *question = malloc(sizeof *question);

    (void)link;
    if (!question) {
        send_verdict(no_opinion);
        return;
    }
    *question = (struct open_question){{on_handler_done, on_chain_ended}, no_opinion};
    chain_ask(&asked->event, &question->watcher);
}

void group_questions_listen(void)
{
    link_on_push(CMD_GROUP_QUESTION, on_question);
}
