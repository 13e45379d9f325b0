/* Getting and validating credentials. Their callbacks only borrow the results. */
#include "client/core/call.h"

#include <stdlib.h>
#include <string.h>

static struct link_request credential_request(const pmix_info_t *info, size_t ninfo)
{
    return (struct link_request){.command = CMD_GET_CREDENTIAL, .args.plain.infos = {info, ninfo}};
}

/* Leaves the credential empty if it fails. */
static pmix_status_t copy_credential(const struct link_reply *reply, pmix_byte_object_t *credential)
{
    struct bytes given = reply->results.credential.credential;

    *credential = (pmix_byte_object_t){0};
    if (reply->status != PMIX_SUCCESS)
        return reply->status;
    if (given.count == 0)
        return PMIX_ERR_NOT_FOUND; /* the host has said yes, and given nothing */

    credential->bytes = malloc(given.count);
    if (!credential->bytes)
        return PMIX_ERR_NOMEM;
    memcpy(credential->bytes, given.items, given.count);
    credential->size = given.count;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Get_credential(const pmix_info_t info[], size_t ninfo,
                                  pmix_byte_object_t *credential)
{
    struct link_request request = credential_request(info, ninfo);
    struct link_reply reply;

    if (!credential)
        return PMIX_ERR_BAD_PARAM;
    client_wait(&request, &reply);

    pmix_status_t status = copy_credential(&reply, credential);
    link_reply_free(&reply);
    return status;
}

static void finish_getting(const struct completion *completion, const struct link_reply *reply)
{
    struct infos results = reply->results.credential.results;
    pmix_byte_object_t credential;
    pmix_status_t status = copy_credential(reply, &credential);

    completion->callback.credential(status, &credential, (pmix_info_t *)results.items,
                                    results.count, completion->data);
    free(credential.bytes);
}

pmix_status_t PMIx_Get_credential_nb(const pmix_info_t info[], size_t ninfo,
                                     pmix_credential_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = credential_request(info, ninfo);
    struct completion completion = {finish_getting, .callback.credential = cbfunc, .data = cbdata};

    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;
    return client_send(&request, completion);
}

static struct link_request validation_request(const pmix_byte_object_t *credential,
                                              const pmix_info_t *info, size_t ninfo)
{
    struct link_request request = {.command = CMD_VALIDATE_CREDENTIAL};

    request.args.validate.credential = (struct byte_objects){credential, 1};
    request.args.validate.infos = (struct infos){info, ninfo};
    return request;
}

pmix_status_t PMIx_Validate_credential(const pmix_byte_object_t *cred, const pmix_info_t info[],
                                       size_t ninfo, pmix_info_t **results, size_t *nresults)
{
    struct link_request request = validation_request(cred, info, ninfo);

    return client_wait_infos(&request, results, nresults);
}

static void finish_validating(const struct completion *completion, const struct link_reply *reply)
{
    struct infos results = reply->results.results;

    completion->callback.validation(reply->status, (pmix_info_t *)results.items, results.count,
                                    completion->data);
}

pmix_status_t PMIx_Validate_credential_nb(const pmix_byte_object_t *cred, const pmix_info_t info[],
                                          size_t ninfo, pmix_validation_cbfunc_t cbfunc,
                                          void *cbdata)
{
    struct link_request request = validation_request(cred, info, ninfo);
    struct completion completion = {finish_validating, .callback.validation = cbfunc,
                                    .data = cbdata};

    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;
    return client_send(&request, completion);
}
