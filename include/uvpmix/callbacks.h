/* The types of callbacks. `cbdata` is what the caller passed with the callback. Include
 * <pmix_common.h> for these, and see there for how long their arguments last. */
#ifndef UVPMIX_CALLBACKS_H
#define UVPMIX_CALLBACKS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Says that the receiver has finished with the data that it was lent. */
typedef void (*pmix_release_cbfunc_t)(void *release_data);

/* The outcomes of requests */

typedef void (*pmix_op_cbfunc_t)(pmix_status_t status, void *cbdata);
typedef void (*pmix_value_cbfunc_t)(pmix_status_t status, pmix_value_t *value, void *cbdata);
typedef void (*pmix_info_cbfunc_t)(pmix_status_t status, pmix_info_t *info, size_t ninfo,
                                   void *cbdata, pmix_release_cbfunc_t release, void *release_data);
typedef void (*pmix_lookup_cbfunc_t)(pmix_status_t status, pmix_pdata_t data[], size_t ndata,
                                     void *cbdata);
typedef void (*pmix_spawn_cbfunc_t)(pmix_status_t status, pmix_nspace_t nspace, void *cbdata);
typedef void (*pmix_credential_cbfunc_t)(pmix_status_t status, pmix_byte_object_t *credential,
                                         pmix_info_t info[], size_t ninfo, void *cbdata);
typedef void (*pmix_validation_cbfunc_t)(pmix_status_t status, pmix_info_t info[], size_t ninfo,
                                         void *cbdata);
typedef void (*pmix_device_dist_cbfunc_t)(pmix_status_t status, pmix_device_distance_t *distances,
                                          size_t ndistances, void *cbdata,
                                          pmix_release_cbfunc_t release, void *release_data);

/* Events and forwarded output */

/* `id` deregisters the handler. */
typedef void (*pmix_hdlr_reg_cbfunc_t)(pmix_status_t status, size_t id, void *cbdata);
typedef pmix_hdlr_reg_cbfunc_t pmix_evhdlr_reg_cbfunc_t; /* deprecated */

/* Passes an event on, with results for later handlers; PMIX_EVENT_ACTION_COMPLETE stops it. The
 * results stay the handler's, which may free them once `release` has been called. */
typedef void (*pmix_event_notification_cbfunc_fn_t)(pmix_status_t status, pmix_info_t *results,
                                                    size_t nresults, pmix_op_cbfunc_t release,
                                                    void *release_data, void *cbdata);

/* An event handler. `results` come from the handlers before it. It must call `done` once, from any
 * thread, with `cbdata`, and its arguments last until then. */
typedef void (*pmix_notification_fn_t)(size_t id, pmix_status_t code, const pmix_proc_t *source,
                                       pmix_info_t info[], size_t ninfo, pmix_info_t *results,
                                       size_t nresults, pmix_event_notification_cbfunc_fn_t done,
                                       void *cbdata);

typedef void (*pmix_iof_cbfunc_t)(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                                  pmix_byte_object_t *payload, pmix_info_t info[], size_t ninfo);

/* Between a server and its host */

/* Gives the server the data of a fence, or of another node's process. */
typedef void (*pmix_modex_cbfunc_t)(pmix_status_t status, const char *data, size_t size,
                                    void *cbdata, pmix_release_cbfunc_t release,
                                    void *release_data);
/* Gives the host the data of a local process, to send to the node that asked. */
typedef void (*pmix_dmodex_response_fn_t)(pmix_status_t status, char *data, size_t size,
                                          void *cbdata);
/* The infos last until the host calls `release`. */
typedef void (*pmix_setup_application_cbfunc_t)(pmix_status_t status, pmix_info_t info[],
                                                size_t ninfo, void *cbdata,
                                                pmix_op_cbfunc_t release, void *release_data);
/* Admits a tool under the name `proc`, or refuses it. */
typedef void (*pmix_tool_connection_cbfunc_t)(pmix_status_t status, pmix_proc_t *proc,
                                              void *cbdata);
typedef void (*pmix_connection_cbfunc_t)(int descriptor, void *cbdata);

#ifdef __cplusplus
}
#endif

#endif
