/* Publish, Lookup and Unpublish. */
#include "client/core/call.h"

static struct link_request publish_request(const pmix_info_t info[], size_t ninfo)
{
    struct link_request request = {.command = CMD_PUBLISH};

    request.args.plain.infos = (struct infos){info, ninfo};
    if (ninfo == 0)
        request.error = PMIX_ERR_BAD_PARAM;
    return request;
}

pmix_status_t PMIx_Publish(const pmix_info_t info[], size_t ninfo)
{
    struct link_request request = publish_request(info, ninfo);

    return client_wait_op(&request);
}

pmix_status_t PMIx_Publish_nb(const pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t cbfunc,
                              void *cbdata)
{
    struct link_request request = publish_request(info, ninfo);

    return client_send_op(&request, cbfunc, cbdata);
}

static struct link_request keys_request(enum command command, char **keys, const pmix_info_t info[],
                                        size_t ninfo)
{
    struct link_request request = {.command = command};

    request.args.names = (struct keys_args){keys, {info, ninfo}};
    if (command == CMD_LOOKUP && (!keys || !keys[0]))
        request.error = PMIX_ERR_BAD_PARAM;
    return request;
}

pmix_status_t PMIx_Unpublish(char **keys, const pmix_info_t info[], size_t ninfo)
{
    struct link_request request = keys_request(CMD_UNPUBLISH, keys, info, ninfo);

    return client_wait_op(&request);
}

pmix_status_t PMIx_Unpublish_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = keys_request(CMD_UNPUBLISH, keys, info, ninfo);

    return client_send_op(&request, cbfunc, cbdata);
}

static pmix_status_t lookup_status(const struct link_reply *reply)
{
    if (reply->status == PMIX_SUCCESS && reply->results.found.count == 0)
        return PMIX_ERR_NOT_FOUND;
    return reply->status;
}

/* Hosts answer in the order asked, so each search starts where the last one ended. */
static const pmix_pdata_t *find_answer(struct pdatas found, const char *key, size_t *cursor)
{
    for (size_t tried = 0; tried < found.count; tried++) {
        if (PMIx_Check_key(key, found.items[*cursor].key))
            return &found.items[*cursor];
        *cursor = (*cursor + 1) % found.count;
    }
    return NULL;
}

static pmix_status_t fill(pmix_pdata_t data[], size_t ndata, struct pdatas found)
{
    size_t cursor = 0;
    size_t filled = 0;

    for (size_t i = 0; i < ndata; i++) {
        const pmix_pdata_t *answer = find_answer(found, data[i].key, &cursor);

        if (!answer)
            continue;
        data[i].proc = answer->proc;

        pmix_status_t status = PMIx_Value_xfer(&data[i].value, &answer->value);
        if (status != PMIX_SUCCESS)
            return status;
        filled++;
    }
    if (filled == 0)
        return PMIX_ERR_NOT_FOUND;
    if (filled < ndata)
        return PMIX_ERR_PARTIAL_SUCCESS;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Lookup(pmix_pdata_t data[], size_t ndata, const pmix_info_t info[], size_t ninfo)
{
    if (!data || ndata == 0)
        return PMIX_ERR_BAD_PARAM;

    struct link_request request = {.command = CMD_LOOKUP};
    if (!buf_reserve(&request.owned, (ndata + 1) * sizeof(char *)))
        return PMIX_ERR_NOMEM;

    char **keys = (void *)request.owned.bytes;
    for (size_t i = 0; i < ndata; i++) {
        keys[i] = data[i].key;
        data[i].value = (pmix_value_t){0};
    }
    keys[ndata] = NULL;
    request.args.names = (struct keys_args){keys, {info, ninfo}};

    struct link_reply reply;
    client_wait(&request, &reply);

    pmix_status_t status = lookup_status(&reply);
    if (status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS)
        status = fill(data, ndata, reply.results.found);
    link_reply_free(&reply);
    return status;
}

static void finish_lookup(const struct completion *completion, const struct link_reply *reply)
{
    struct pdatas found = reply->results.found;
    size_t asked = completion->number;
    pmix_status_t status = lookup_status(reply);

    if (status == PMIX_SUCCESS && found.count < asked)
        status = PMIX_ERR_PARTIAL_SUCCESS;
    completion->callback.lookup(status, (pmix_pdata_t *)found.items, found.count, completion->data);
}

pmix_status_t PMIx_Lookup_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                             pmix_lookup_cbfunc_t cbfunc, void *cbdata)
{
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct link_request request = keys_request(CMD_LOOKUP, keys, info, ninfo);
    struct completion completion = {finish_lookup, .callback.lookup = cbfunc, .data = cbdata};
    completion.number = (size_t)PMIx_Argv_count(keys);
    return client_send(&request, completion);
}
