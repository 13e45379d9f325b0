#include "server/pmi/names.h"

#include <stdio.h>
#include <string.h>

/* A host would take a name that starts with "pmix" for a directive. */
static void load_name(pmix_key_t key, const char *name)
{
    if (strncmp(name, "pmi", strlen("pmi")) == 0)
        snprintf(key, sizeof(pmix_key_t), "pmi.%s", name);
    else
        snprintf(key, sizeof(pmix_key_t), "%s", name);
}

void pmi_publish(struct pmi_call *call)
{
    pmix_info_t name = {.value = {PMIX_STRING, .data.string = (char *)call->request->value}};

    load_name(name.key, call->request->key);
    pmi_send(call, CMD_PUBLISH, &(union args){.plain.infos = {&name, 1}}, pmi_relay_status);
}

static void send_name(struct pmi_call *call, enum command command, pmi_reply_fn *on_reply)
{
    pmix_key_t key;

    load_name(key, call->request->key);
    pmi_send(call, command, &(union args){.names.keys = (char *[]){key, NULL}}, on_reply);
}

void pmi_unpublish(struct pmi_call *call)
{
    send_name(call, CMD_UNPUBLISH, pmi_relay_status);
}

static void on_looked_up(struct pmi_call *call, const struct reply *reply)
{
    const pmix_pdata_t *found = NULL;

    if (reply->status != PMIX_SUCCESS) {
        pmi_finish_status(call, reply->status);
        return;
    }
    if (reply->results)
        found = reply->results->found.items;

    if (!found)
        pmi_finish_status(call, PMIX_ERR_NOT_FOUND);
    else if (found->value.type != PMIX_STRING || !found->value.data.string)
        pmi_finish_status(call, PMIX_ERR_TYPE_MISMATCH);
    else
        pmi_finish(call, (struct pmi_reply){.value = found->value.data.string});
}

void pmi_lookup(struct pmi_call *call)
{
    send_name(call, CMD_LOOKUP, on_looked_up);
}
