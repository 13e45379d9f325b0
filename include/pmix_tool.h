#ifndef PMIX_TOOL_H
#define PMIX_TOOL_H

#include <pmix_server.h>

#ifdef __cplusplus
extern "C" {
#endif

PMIX_EXPORT pmix_status_t PMIx_IOF_deregister(size_t, const pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                              void *);
PMIX_EXPORT pmix_status_t PMIx_IOF_pull(const pmix_proc_t[], size_t, const pmix_info_t[], size_t,
                                        pmix_iof_channel_t, pmix_iof_cbfunc_t,
                                        pmix_hdlr_reg_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_IOF_push(const pmix_proc_t[], size_t, pmix_byte_object_t *,
                                        const pmix_info_t[], size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_tool_attach_to_server(pmix_proc_t *, pmix_proc_t *, pmix_info_t[],
                                                     size_t);
PMIX_EXPORT pmix_status_t PMIx_tool_connect_to_server(pmix_proc_t *, pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_tool_disconnect(const pmix_proc_t *);
PMIX_EXPORT pmix_status_t PMIx_tool_finalize(void);
PMIX_EXPORT pmix_status_t PMIx_tool_get_servers(pmix_proc_t *[], size_t *);
PMIX_EXPORT pmix_status_t PMIx_tool_init(pmix_proc_t *, pmix_info_t[], size_t);
PMIX_EXPORT bool PMIx_tool_is_connected(void);
PMIX_EXPORT pmix_status_t PMIx_tool_set_server(const pmix_proc_t *, pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_tool_set_server_module(pmix_server_module_t *);

#ifdef __cplusplus
}
#endif

#endif
