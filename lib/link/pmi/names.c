/* A name's service is its key, and its port is its publisher and its value, each as text. Every
 * step is about the key at the call's `index`. */
#include "link/pmi/names.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

static bool write_service(struct pmi_link_call *call, const char *command, const char *key)
{
    return buf_printf(call->output, "cmd=%s service=", command) &&
           pmi_text_encode(call->output, key, strlen(key));
}

static struct writer port_of(const struct pmi_link *pmi, const pmix_info_t *info)
{
    struct writer port = {0};

    put_item(&port, PMIX_PROC, &pmi->name);
    put_value(&port, &info->value);
    return port;
}

/* Before any is published, so that a call that fails for this has no effect. */
static pmix_status_t check_sizes(const struct pmi_link *pmi, struct infos infos)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < infos.count && status == PMIX_SUCCESS; i++) {
        struct writer port = port_of(pmi, &infos.items[i]);

        status = port.error;
        if (port.buf.size + strlen(infos.items[i].key) > PMI_TEXT_BYTES)
            status = PMIX_ERR_NOT_SUPPORTED;
        buf_free(&port.buf);
    }
    return status;
}

pmix_status_t pmi_link_publish(struct pmi_link *pmi, struct pmi_link_call *call,
                               const struct pmi_line *reply)
{
    struct infos infos = call->args.plain.infos;
    pmix_status_t status = PMIX_ERR_DUPLICATE_KEY; /* the one failure that name services have */

    if (!reply)
        status = check_sizes(pmi, infos);
    else if (pmi_line_is_unimplemented(reply))
        status = PMIX_ERR_NOT_SUPPORTED;
    else if (pmi_line_succeeded(reply))
        status = PMIx_Argv_append_unique_nosize(&pmi->published, infos.items[call->index++].key);
    while (call->index < infos.count && PMIx_Check_reserved_key(infos.items[call->index].key))
        call->index++;
    if (status != PMIX_SUCCESS || call->index == infos.count)
        return status;

    struct writer port = port_of(pmi, &infos.items[call->index]);
    bool written = port.error == PMIX_SUCCESS &&
                   write_service(call, "publish_name", infos.items[call->index].key) &&
                   buf_printf(call->output, " port=") &&
                   pmi_text_encode(call->output, port.buf.bytes, port.buf.size);
    buf_free(&port.buf);
    return pmi_link_ask(pmi, call, written, "publish_result");
}

static pmix_status_t take_port(struct pmi_link_call *call, const char *key, const char *text)
{
    struct pdatas *found = &call->reply.results.found;
    pmix_pdata_t *data = (pmix_pdata_t *)&found->items[found->count];

    call->bytes.size = 0;
    if (!pmi_text_decode(&call->bytes, text))
        return PMIX_ERR_UNPACK_FAILURE;

    struct reader in = reader_of(call->bytes.bytes, call->bytes.size);
    in.budget = &(struct budget){.limit = PMI_TEXT_BYTES * sizeof(pmix_info_t)};
    get_item(&in, PMIX_PROC, &data->proc);
    get_value(&in, &data->value);
    PMIx_Load_key(data->key, key);
    if (in.error == PMIX_SUCCESS)
        found->count++;
    return in.error;
}

pmix_status_t pmi_link_lookup(struct pmi_link *pmi, struct pmi_link_call *call,
                              const struct pmi_line *reply)
{
    char **keys = call->args.names.keys;
    struct pdatas *found = &call->reply.results.found;
    size_t count = (size_t)PMIx_Argv_count(keys);
    pmix_status_t status = PMIX_SUCCESS;

    if (!reply) {
        pmix_pdata_t *room = calloc(count + 1, sizeof *room);

        found->items = arena_own(&call->reply.arena, PMIX_PDATA, room, count);
        if (!found->items)
            return PMIX_ERR_NOMEM;
    } else if (pmi_line_is_unimplemented(reply)) {
        return PMIX_ERR_NOT_SUPPORTED;
    } else {
        const char *port = pmi_line_field(reply, "port");

        if (pmi_line_succeeded(reply) && *port)
            status = take_port(call, keys[call->index], port);
        call->index++;
    }
    if (status != PMIX_SUCCESS)
        return status;
    while (call->index < count && strlen(keys[call->index]) > PMI_TEXT_BYTES)
        call->index++; /* it cannot have been published */
    if (call->index < count)
        return pmi_link_ask(pmi, call, write_service(call, "lookup_name", keys[call->index]),
                            "lookup_result");
    if (found->count < count && infos_find(call->args.names.infos, PMIX_WAIT))
        return PMIX_ERR_NOT_SUPPORTED;
    return found->count > 0 ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
}

static bool is_among(const char *key, char *const *keys)
{
    for (; *keys; keys++) {
        if (strcmp(key, *keys) == 0)
            return true;
    }
    return false;
}

/* It goes through this process's own names, since a launcher would let it remove anybody's. */
pmix_status_t pmi_link_unpublish(struct pmi_link *pmi, struct pmi_link_call *call,
                                 const struct pmi_line *reply)
{
    char **wanted = call->args.names.keys;
    char **own = pmi->published;
    size_t count = (size_t)PMIx_Argv_count(own);

    if (reply) {
        free(own[call->index]);
        own[call->index] = own[--count];
        own[count] = NULL;
    }
    while (call->index < count && wanted && !is_among(own[call->index], wanted))
        call->index++;
    if (call->index < count)
        return pmi_link_ask(pmi, call, write_service(call, "unpublish_name", own[call->index]),
                            "unpublish_result");
    return reply || !wanted ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
}
