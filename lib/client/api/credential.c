/* Getting and validating credentials. Their callbacks only borrow the results. */
#include "client/core/call.h"

#include <stdlib.h>
#include <string.h>

static struct msg getting(const pmix_info_t *info, size_t ninfo)
{
    struct msg request = {.command = CMD_GET_CREDENTIAL};

    msg_put_directives(&request, info, ninfo);
    return request;
}

/* Leaves the credential empty if it fails. */
static pmix_status_t take_credential(struct reader *in, pmix_status_t status,
                                     pmix_byte_object_t *credential)
{
    size_t size = 0;
    const char *bytes = reader_more(in) ? get_bytes(in, &size) : NULL;

    *credential = (pmix_byte_object_t){0};
    if (status != PMIX_SUCCESS || in->error != PMIX_SUCCESS)
        return status ? status : in->error;
    if (size == 0)
        return PMIX_ERR_NOT_FOUND; /* the host has said yes, and given nothing */
    if (!(credential->bytes = malloc(size)))
        return PMIX_ERR_NOMEM;
    memcpy(credential->bytes, bytes, size);
    credential->size = size;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Get_credential(const pmix_info_t info[], size_t ninfo,
                                  pmix_byte_object_t *credential)
{
    if (!credential)
        return PMIX_ERR_BAD_PARAM;

    struct msg request = getting(info, ninfo), reply;
    pmix_status_t status = client_wait(&request, &reply);
    struct reader in = msg_reader(&reply);

    status = take_credential(&in, status, credential);
    msg_free(&reply);
    return status;
}

static void finish_getting(const struct completion *completion, struct msg *reply)
{
    struct reader in = msg_reader(reply);
    pmix_byte_object_t credential;
    pmix_status_t status = take_credential(&in, reply->status, &credential);
    pmix_info_t *infos;
    size_t count;

    status = reply_take_infos(&in, status, &infos, &count);
    completion->callback.credential(status, &credential, infos, count, completion->data);
    items_free(PMIX_INFO, infos, count);
    free(credential.bytes);
}

pmix_status_t PMIx_Get_credential_nb(const pmix_info_t info[], size_t ninfo,
                                     pmix_credential_cbfunc_t cbfunc, void *cbdata)
{
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct msg request = getting(info, ninfo);
    return client_send(&request, (struct completion){finish_getting, .callback.credential = cbfunc,
                                                     .data = cbdata});
}

static struct msg validating(const pmix_byte_object_t *credential, const pmix_info_t *info,
                             size_t ninfo)
{
    struct msg request = {.command = CMD_VALIDATE_CREDENTIAL};

    put_items(&request.out, PMIX_BYTE_OBJECT, credential, 1);
    msg_put_directives(&request, info, ninfo);
    return request;
}

pmix_status_t PMIx_Validate_credential(const pmix_byte_object_t *cred, const pmix_info_t info[],
                                       size_t ninfo, pmix_info_t **results, size_t *nresults)
{
    struct msg request = validating(cred, info, ninfo);

    return client_wait_infos(&request, results, nresults);
}

static void finish_validating(const struct completion *completion, struct msg *reply)
{
    struct reader in = msg_reader(reply);
    pmix_info_t *infos;
    size_t count;
    pmix_status_t status = reply_take_infos(&in, reply->status, &infos, &count);

    completion->callback.validation(status, infos, count, completion->data);
    items_free(PMIX_INFO, infos, count);
}

pmix_status_t PMIx_Validate_credential_nb(const pmix_byte_object_t *cred, const pmix_info_t info[],
                                          size_t ninfo, pmix_validation_cbfunc_t cbfunc,
                                          void *cbdata)
{
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct msg request = validating(cred, info, ninfo);
    return client_send(
        &request,
        (struct completion){finish_validating, .callback.validation = cbfunc, .data = cbdata});
}
