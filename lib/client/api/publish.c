/* Publish, Lookup and Unpublish. */
#include "client/core/call.h"

#include <stdlib.h>
#include <string.h>

static struct msg publish_request(const pmix_info_t info[], size_t ninfo)
{
    struct msg request = {.command = CMD_PUBLISH};

    if (ninfo == 0)
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    msg_put_directives(&request, info, ninfo);
    return request;
}

pmix_status_t PMIx_Publish(const pmix_info_t info[], size_t ninfo)
{
    struct msg request = publish_request(info, ninfo);

    return client_wait_op(&request);
}

pmix_status_t PMIx_Publish_nb(const pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t cbfunc,
                              void *cbdata)
{
    struct msg request = publish_request(info, ninfo);

    return client_send_op(&request, cbfunc, cbdata);
}

static struct msg keys_request(enum command command, char **keys, const pmix_info_t info[],
                               size_t ninfo)
{
    struct msg request = {.command = command};

    if (command == CMD_LOOKUP && (!keys || !keys[0]))
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    put_argv(&request.out, keys);
    msg_put_directives(&request, info, ninfo);
    return request;
}

pmix_status_t PMIx_Unpublish(char **keys, const pmix_info_t info[], size_t ninfo)
{
    struct msg request = keys_request(CMD_UNPUBLISH, keys, info, ninfo);

    return client_wait_op(&request);
}

pmix_status_t PMIx_Unpublish_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = keys_request(CMD_UNPUBLISH, keys, info, ninfo);

    return client_send_op(&request, cbfunc, cbdata);
}

static pmix_status_t read_found(const struct msg *reply, pmix_pdata_t **found, size_t *count)
{
    struct reader in = msg_reader(reply);

    *count = 0;
    *found = reader_more(&in) ? get_items(&in, PMIX_PDATA, count) : NULL;
    if (in.error != PMIX_SUCCESS)
        return in.error;
    return reply->status == PMIX_SUCCESS && *count == 0 ? PMIX_ERR_NOT_FOUND : reply->status;
}

/* Hosts answer in the order asked, so each search starts where the last one ended. */
static pmix_status_t fill(pmix_pdata_t data[], size_t ndata, const pmix_pdata_t *found,
                          size_t count)
{
    pmix_status_t status = PMIX_SUCCESS;
    size_t filled = 0;

    for (size_t i = 0, at = 0; i < ndata && status == PMIX_SUCCESS; i++) {
        for (size_t tried = 0; tried < count; tried++, at = (at + 1) % count) {
            if (PMIx_Check_key(data[i].key, found[at].key)) {
                data[i].proc = found[at].proc;
                status = PMIx_Value_xfer(&data[i].value, &found[at].value);
                filled++;
                break;
            }
        }
    }
    if (status != PMIX_SUCCESS || filled == ndata)
        return status;
    return filled ? PMIX_ERR_PARTIAL_SUCCESS : PMIX_ERR_NOT_FOUND;
}

pmix_status_t PMIx_Lookup(pmix_pdata_t data[], size_t ndata, const pmix_info_t info[], size_t ninfo)
{
    if (!data || ndata == 0)
        return PMIX_ERR_BAD_PARAM;

    char **keys = calloc(ndata + 1, sizeof *keys);
    if (!keys)
        return PMIX_ERR_NOMEM;
    for (size_t i = 0; i < ndata; i++) {
        keys[i] = data[i].key;
        data[i].value = (pmix_value_t){0};
    }

    struct msg request = keys_request(CMD_LOOKUP, keys, info, ninfo);
    struct msg reply;
    pmix_pdata_t *found;
    size_t count;
    free(keys);
    client_wait(&request, &reply);
    pmix_status_t status = read_found(&reply, &found, &count);
    if (status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS)
        status = fill(data, ndata, found, count);
    items_free(PMIX_PDATA, found, count);
    msg_free(&reply);
    return status;
}

static void finish_lookup(const struct completion *completion, struct msg *reply)
{
    pmix_pdata_t *found;
    size_t count;
    pmix_status_t status = read_found(reply, &found, &count);

    if (status == PMIX_SUCCESS && count < completion->number)
        status = PMIX_ERR_PARTIAL_SUCCESS;
    completion->callback.lookup(status, found, count, completion->data);
    items_free(PMIX_PDATA, found, count);
}

pmix_status_t PMIx_Lookup_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                             pmix_lookup_cbfunc_t cbfunc, void *cbdata)
{
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct msg request = keys_request(CMD_LOOKUP, keys, info, ninfo);
    return client_send(&request,
                       (struct completion){finish_lookup, .callback.lookup = cbfunc, .data = cbdata,
                                           .number = (size_t)PMIx_Argv_count(keys)});
}
