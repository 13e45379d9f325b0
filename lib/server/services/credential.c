/* Credentials are the host's. Where it has none, the server vouches for what the kernel says of a
 * peer: each user and group gets a random token that only their own processes are ever given. Such
 * a credential holds on this server, for as long as that runs. */
#include "base/limits.h"
#include "server/modules.h"
#include "types/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define CREDENTIAL_TYPE "uvpmix"
#define NAME_EXAMPLE CREDENTIAL_TYPE ":1:00000000:00000000:"

enum {
    NAME_LENGTH = sizeof NAME_EXAMPLE - 1
};

struct credential {
    uint32_t uid, gid;
    char text[NAME_LENGTH + TOKEN_SIZE];
};

static struct map issued; /* by the part of the text before the token */

static pmix_status_t credential_for(const struct peer *peer, const struct credential **found)
{
    struct credential fresh = {peer->uid, peer->gid, ""};
    unsigned long long bits[2];

    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        return PMIX_ERROR;
    snprintf(fresh.text, sizeof fresh.text, CREDENTIAL_TYPE ":1:%08x:%08x:%016llx%016llx",
             fresh.uid, fresh.gid, bits[0], bits[1]);
    *found = map_get(&issued, fresh.text, NAME_LENGTH);
    if (*found)
        return PMIX_SUCCESS;
    if (issued.count == LIMIT_CREDENTIALS)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct credential *credential = malloc(sizeof *credential);
    if (!credential)
        return PMIX_ERR_NOMEM;
    *credential = fresh;
    if (!map_put(&issued, credential->text, NAME_LENGTH, credential)) {
        free(credential);
        return PMIX_ERR_NOMEM;
    }
    *found = credential;
    return PMIX_SUCCESS;
}

/* NULL unless this server issued it. The time taken tells nothing of the token. */
static const struct credential *recognize(const pmix_byte_object_t *given)
{
    unsigned difference = 0;

    if (given->size != NAME_LENGTH + TOKEN_SIZE)
        return NULL;

    const struct credential *known = map_get(&issued, given->bytes, NAME_LENGTH);
    if (!known)
        return NULL;
    for (size_t i = 0; i < given->size; i++)
        difference |= (unsigned char)(given->bytes[i] ^ known->text[i]);
    if (difference != 0)
        return NULL;
    return known;
}

static struct infos identity_of(struct request *req, const struct credential *credential)
{
    const pmix_info_t infos[] = {
        {PMIX_CRED_TYPE, .value = {PMIX_STRING, .data.string = (char[]){CREDENTIAL_TYPE}}},
        {PMIX_USERID, .value = {PMIX_UINT32, .data.uint32 = credential->uid}},
        {PMIX_GRPID, .value = {PMIX_UINT32, .data.uint32 = credential->gid}},
    };

    return (struct infos){arena_copy(&req->arena, PMIX_INFO, infos, COUNT_OF(infos)),
                          COUNT_OF(infos)};
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

/* Takes a comma-separated list, or NULL for any type. */
static bool accepts_ours(const char *types)
{
    if (!types)
        return true;
    for (; *types; types += strspn(types, ",")) {
        size_t length = strcspn(types, ",");

        /* "native" is what programs written for OpenPMIx ask for. */
        if (is_word(types, length, CREDENTIAL_TYPE) || is_word(types, length, "native"))
            return true;
        types += length;
    }
    return false;
}

static pmix_status_t issue(struct request *req)
{
    const struct credential *credential;
    pmix_status_t status = support_check("PMIx_Get_credential", req->directives);

    if (!accepts_ours(infos_string(req->directives, PMIX_CRED_TYPE)))
        return PMIX_ERR_NOT_SUPPORTED;
    if (status == PMIX_SUCCESS)
        status = credential_for(req->peer, &credential);
    if (status != PMIX_SUCCESS)
        return status;

    struct credential_results *results = &request_results(req)->credential;
    results->credential = (struct bytes){credential->text, sizeof credential->text};
    results->results = identity_of(req, credential);
    return PMIX_OPERATION_SUCCEEDED;
}

static void on_issued(pmix_status_t status, pmix_byte_object_t *credential, pmix_info_t info[],
                      size_t count, void *ticket)
{
    struct upcall answer = {.status = status};

    if (credential && credential->bytes)
        answer.data = arena_copy(&answer.arena, PMIX_BYTE, credential->bytes, credential->size);
    if (answer.data)
        answer.size = credential->size;
    upcall_keep(&answer, PMIX_INFO, info, count);
    upcall_answer(ticket, answer);
}

static pmix_status_t on_host_issued(struct request *req)
{
    const struct upcall *answer = &req->upcall;

    if (answer->status == PMIX_ERR_NOT_SUPPORTED)
        return issue(req);
    if (answer->has_results)
        request_results(req)->credential =
            (struct credential_results){{answer->data, answer->size}, upcall_given_infos(answer)};
    return request_relay_status(req);
}

static pmix_status_t on_get_credential(struct request *req)
{
    struct infos infos = req->directives;

    if (!server.host.get_credential)
        return issue(req);
    return server.host.get_credential(&req->peer->proc, infos.items, infos.count, on_issued,
                                      request_ticket_then(req, on_host_issued));
}

static void on_validated(pmix_status_t status, pmix_info_t info[], size_t count, void *ticket)
{
    upcall_infos(status, info, count, ticket, NULL, NULL);
}

static pmix_status_t on_validate_credential(struct request *req)
{
    size_t count = req->args.validate.credential.count;
    const pmix_byte_object_t *given = req->args.validate.credential.items;
    struct infos infos = req->directives;

    if (count != 1)
        return PMIX_ERR_BAD_PARAM;

    const struct credential *ours = recognize(given);
    if (!ours && server.host.validate_credential)
        return server.host.validate_credential(&req->peer->proc, given, infos.items, infos.count,
                                               on_validated, request_ticket(req));

    pmix_status_t status = support_check("PMIx_Validate_credential", infos);
    if (status != PMIX_SUCCESS)
        return status;
    if (!ours)
        return PMIX_ERR_INVALID_CRED;
    request_results(req)->results = identity_of(req, ours);
    return PMIX_OPERATION_SUCCEEDED;
}

static void stop(void)
{
    map_free(&issued, free);
}

const struct module credential_module = {
    .routes = ROUTES({CMD_GET_CREDENTIAL, on_get_credential},
                     {CMD_VALIDATE_CREDENTIAL, on_validate_credential}),
    .stop = stop,
};
