#include "server/pmi/node_attributes.h"

#include "base/limits.h"
#include "server/modules.h"
#include "server/pmi/job.h"
#include "server/pmi/text.h"

#include <string.h>

static const char *awaited_key(const struct request *req)
{
    return req->args.node_attribute.key;
}

static bool others_could_put(const struct job *job, const struct request *req)
{
    if (req->args.node_attribute.threaded)
        return true; /* another of its threads may */
    return job_has_other(job, req->peer->client);
}

static pmix_status_t refuse_hopeless(struct request *req)
{
    return request_refuse(req, PMIX_ERR_NOT_FOUND, "no rank is left to put \"%s\"",
                          awaited_key(req));
}

void pmi_attribute_waits_review(struct pmi_job *job)
{
    struct list_walk walk = LIST_WALK(&job->attribute_waits, struct wait, node);

    for (struct wait *wait; (wait = list_walk_next(&walk));) {
        struct request *req = wait->req;

        if (kv_table_find(&job->attributes, awaited_key(req)))
            request_reply(req, PMIX_SUCCESS);
        else if (!others_could_put(job->job, req))
            request_reply(req, refuse_hopeless(req));
    }
}

void pmi_attribute_waits_fail(struct pmi_job *job)
{
    for (struct wait *wait; (wait = LIST_POP_ITEM(&job->attribute_waits, struct wait, node));)
        request_reply(wait->req, PMIX_ERR_NOT_FOUND);
}

static void describe(const struct wait *wait, struct wait_description *description)
{
    description->key = awaited_key(wait->req);
}

/* The wait is a request like any other, so that it ends with its peer and tools can see it. */
static pmix_status_t on_node_attribute(struct request *req)
{
    static const struct wait_ops ops = {.describe = describe};
    struct pmi_job *job = pmi_job_find(req->peer->client->job);

    if (strlen(awaited_key(req)) > LIMIT_PMI_KEY)
        return PMIX_ERR_UNPACK_FAILURE;
    if (!job)
        return PMIX_ERR_NOT_FOUND;
    if (!others_could_put(job->job, req))
        return refuse_hopeless(req);

    struct wait *wait = arena_alloc(&req->arena, 1, sizeof *wait);
    if (!wait)
        return req->arena.error;
    wait_begin(wait, &ops, req);
    list_append(&job->attribute_waits, &wait->node);
    return PMIX_SUCCESS;
}

void pmi_put_node(struct pmi_call *call)
{
    struct pmi_job *job = call->channel->job;
    const struct pmi_request *request = call->request;

    pmi_finish_status(call, pmi_table_set(&job->attributes, request->key, request->value));
    pmi_attribute_waits_review(job);
}

static void on_attribute_put(struct pmi_call *call, const struct reply *reply)
{
    if (reply->status == PMIX_SUCCESS)
        pmi_finish_with_entry(call,
                              kv_table_find(&call->channel->job->attributes, call->request->key));
    else
        pmi_finish_status(call, reply->status);
}

void pmi_get_node(struct pmi_call *call)
{
    const struct pmi_request *request = call->request;
    const struct kv_entry *entry = kv_table_find(&call->channel->job->attributes, request->key);
    union args args = {.node_attribute = {request->key, request->thread != NULL}};

    if (entry || !request->flag) {
        pmi_finish_with_entry(call, entry);
        return;
    }
    pmi_send(call, CMD_NODE_ATTRIBUTE, &args, on_attribute_put);
}

const struct module pmi_node_attributes_module = {
    .routes = ROUTES({CMD_NODE_ATTRIBUTE, on_node_attribute}),
};
