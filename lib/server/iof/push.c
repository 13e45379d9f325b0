/* PMIx_IOF_push: the host writes a peer's bytes to the standard input of the targets. */
#include "server/modules.h"

static pmix_status_t on_iof_push(struct request *req)
{
    const struct input_args *args = &req->args.input;
    struct infos infos = req->directives;

    if (!server.host.push_stdin)
        return PMIX_ERR_NOT_SUPPORTED;

    /* The host may read it until it answers. */
    pmix_byte_object_t *payload = arena_alloc(&req->arena, 1, sizeof *payload);
    if (!payload)
        return req->arena.error;
    *payload = (pmix_byte_object_t){(char *)args->bytes.items, args->bytes.count};
    return server.host.push_stdin(&req->peer->proc, args->targets.items, args->targets.count,
                                  infos.items, infos.count, payload, upcall_op,
                                  request_ticket(req));
}

const struct module iof_push_module = {
    .routes = ROUTES({CMD_IOF_PUSH, on_iof_push}),
};
