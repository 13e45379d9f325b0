/* What a tool needs, such as a debugger or a monitor: a process that no server started, and that
 * attaches to one. It can then make the calls of <pmix.h>. <pmix_common.h> has the rules on memory
 * and threads. */
#ifndef PMIX_TOOL_H
#define PMIX_TOOL_H

#include <pmix_server.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup PMIx_tool_init start and end a tool
 * @header{pmix_tool.h} @{ */
/** Finds a server as the directives say, and stores the name that the tool is given in `proc`,
 * unless that is NULL. Calls that succeed are counted: each needs a PMIx_tool_finalize. A tool that
 * a server did start becomes its client, unless the directives say otherwise. */
PMIX_EXPORT pmix_status_t PMIx_tool_init(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo);
/** Undoes one PMIx_tool_init. The last one leaves every server. */
PMIX_EXPORT pmix_status_t PMIx_tool_finalize(void);
/** Whether the tool has a server to which its calls go. */
PMIX_EXPORT bool PMIx_tool_is_connected(void);
/** For a tool that also serves processes of its own. Copies the module, and starts a server if
 * there is none, which PMIx_tool_finalize ends. */
PMIX_EXPORT pmix_status_t PMIx_tool_set_server_module(pmix_server_module_t *module);
/** @} */

/** @defgroup PMIx_tool_attach_to_server use several servers
 * @header{pmix_tool.h} @{ */
/** Attaches to one more server, and stores the tool's name and the server's, unless they are NULL.
 * Calls go to it only with PMIX_PRIMARY_SERVER, or if the tool was not connected. */
PMIX_EXPORT pmix_status_t PMIx_tool_attach_to_server(pmix_proc_t *proc, pmix_proc_t *server,
                                                     pmix_info_t info[], size_t ninfo);
/** Chooses the server to which calls go. One that is not attached is PMIX_ERR_UNREACH, unless
 * PMIX_WAIT_FOR_CONNECTION has it looked for. */
PMIX_EXPORT pmix_status_t PMIx_tool_set_server(const pmix_proc_t *server, pmix_info_t info[],
                                               size_t ninfo);
/** Lists the attached servers. The one in use comes first. The caller frees them with
 * PMIx_Proc_free. */
PMIX_EXPORT pmix_status_t PMIx_tool_get_servers(pmix_proc_t *servers[], size_t *nservers);
/** Leaves a server. PMIX_ERR_NOT_FOUND if it is not attached. If it was in use, no other attached
 * server takes its place. */
PMIX_EXPORT pmix_status_t PMIx_tool_disconnect(const pmix_proc_t *server);
/** Deprecated: use PMIx_tool_attach_to_server with PMIX_PRIMARY_SERVER. */
PMIX_EXPORT pmix_status_t PMIx_tool_connect_to_server(pmix_proc_t *proc, pmix_info_t info[],
                                                      size_t ninfo);
/** @} */

/** @defgroup PMIx_IOF_pull forward the input and output of processes
 * Without a `cbfunc`, these block.
 * @header{pmix_tool.h} @{ */
/** Has `handler` called with what the processes write to those channels. With no handler, that goes
 * to this process's own streams. If the call blocks, a result of 0 or more is the pull's id. */
PMIX_EXPORT pmix_status_t PMIx_IOF_pull(const pmix_proc_t procs[], size_t nprocs,
                                        const pmix_info_t directives[], size_t ndirectives,
                                        pmix_iof_channel_t channels, pmix_iof_cbfunc_t handler,
                                        pmix_hdlr_reg_cbfunc_t cbfunc, void *cbdata);
/** Ends the pull that has this id. */
PMIX_EXPORT pmix_status_t PMIx_IOF_deregister(size_t id, const pmix_info_t directives[],
                                              size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                              void *cbdata);
/** Sends the payload to the targets' standard input, which PMIX_IOF_COMPLETE closes. With
 * PMIX_IOF_PUSH_STDIN and no payload, the library goes on to send this process's own input. */
PMIX_EXPORT pmix_status_t PMIx_IOF_push(const pmix_proc_t targets[], size_t ntargets,
                                        pmix_byte_object_t *payload, const pmix_info_t directives[],
                                        size_t ndirectives, pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
