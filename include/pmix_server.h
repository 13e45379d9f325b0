#ifndef PMIX_SERVER_H
#define PMIX_SERVER_H

#include <pmix.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef pmix_status_t (*pmix_server_client_connected_fn_t)(const pmix_proc_t *, void *,
                                                           pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_client_connected2_fn_t)(const pmix_proc_t *, void *,
                                                            pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                                            void *);
typedef pmix_status_t (*pmix_server_client_finalized_fn_t)(const pmix_proc_t *, void *,
                                                           pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_abort_fn_t)(const pmix_proc_t *, void *, int, const char[],
                                                pmix_proc_t[], size_t, pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_fencenb_fn_t)(const pmix_proc_t[], size_t, const pmix_info_t[],
                                                  size_t, char *, size_t, pmix_modex_cbfunc_t,
                                                  void *);
typedef pmix_status_t (*pmix_server_dmodex_req_fn_t)(const pmix_proc_t *, const pmix_info_t[],
                                                     size_t, pmix_modex_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_publish_fn_t)(const pmix_proc_t *, const pmix_info_t[], size_t,
                                                  pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_lookup_fn_t)(const pmix_proc_t *, char **, const pmix_info_t[],
                                                 size_t, pmix_lookup_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_unpublish_fn_t)(const pmix_proc_t *, char **,
                                                    const pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                                    void *);
typedef pmix_status_t (*pmix_server_spawn_fn_t)(const pmix_proc_t *, const pmix_info_t[], size_t,
                                                const pmix_app_t[], size_t, pmix_spawn_cbfunc_t,
                                                void *);
typedef pmix_status_t (*pmix_server_connect_fn_t)(const pmix_proc_t[], size_t, const pmix_info_t[],
                                                  size_t, pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_disconnect_fn_t)(const pmix_proc_t[], size_t,
                                                     const pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                                     void *);
typedef pmix_status_t (*pmix_server_register_events_fn_t)(pmix_status_t *, size_t,
                                                          const pmix_info_t[], size_t,
                                                          pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_deregister_events_fn_t)(pmix_status_t *, size_t,
                                                            pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_notify_event_fn_t)(pmix_status_t, const pmix_proc_t *,
                                                       pmix_data_range_t, pmix_info_t[], size_t,
                                                       pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_listener_fn_t)(int, pmix_connection_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_query_fn_t)(pmix_proc_t *, pmix_query_t *, size_t,
                                                pmix_info_cbfunc_t, void *);
typedef void (*pmix_server_tool_connection_fn_t)(pmix_info_t *, size_t,
                                                 pmix_tool_connection_cbfunc_t, void *);
typedef void (*pmix_server_log_fn_t)(const pmix_proc_t *, const pmix_info_t[], size_t,
                                     const pmix_info_t[], size_t, pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_alloc_fn_t)(const pmix_proc_t *, pmix_alloc_directive_t,
                                                const pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                                void *);
typedef pmix_status_t (*pmix_server_job_control_fn_t)(const pmix_proc_t *, const pmix_proc_t[],
                                                      size_t, const pmix_info_t[], size_t,
                                                      pmix_info_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_monitor_fn_t)(const pmix_proc_t *, const pmix_info_t *,
                                                  pmix_status_t, const pmix_info_t[], size_t,
                                                  pmix_info_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_get_cred_fn_t)(const pmix_proc_t *, const pmix_info_t[], size_t,
                                                   pmix_credential_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_validate_cred_fn_t)(const pmix_proc_t *,
                                                        const pmix_byte_object_t *,
                                                        const pmix_info_t[], size_t,
                                                        pmix_validation_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_iof_fn_t)(const pmix_proc_t[], size_t, const pmix_info_t[],
                                              size_t, pmix_iof_channel_t, pmix_op_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_stdin_fn_t)(const pmix_proc_t *, const pmix_proc_t[], size_t,
                                                const pmix_info_t[], size_t,
                                                const pmix_byte_object_t *, pmix_op_cbfunc_t,
                                                void *);
typedef pmix_status_t (*pmix_server_grp_fn_t)(pmix_group_operation_t, char[], const pmix_proc_t[],
                                              size_t, const pmix_info_t[], size_t,
                                              pmix_info_cbfunc_t, void *);
typedef pmix_status_t (*pmix_server_fabric_fn_t)(const pmix_proc_t *, pmix_fabric_operation_t,
                                                 const pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                                 void *);
typedef pmix_status_t (*pmix_server_session_control_fn_t)(const pmix_proc_t *, uint32_t,
                                                          const pmix_info_t[], size_t,
                                                          pmix_info_cbfunc_t, void *);
typedef struct pmix_server_module_4_0_0_t {
    pmix_server_client_connected_fn_t client_connected;
    pmix_server_client_finalized_fn_t client_finalized;
    pmix_server_abort_fn_t abort;
    pmix_server_fencenb_fn_t fence_nb;
    pmix_server_dmodex_req_fn_t direct_modex;
    pmix_server_publish_fn_t publish;
    pmix_server_lookup_fn_t lookup;
    pmix_server_unpublish_fn_t unpublish;
    pmix_server_spawn_fn_t spawn;
    pmix_server_connect_fn_t connect;
    pmix_server_disconnect_fn_t disconnect;
    pmix_server_register_events_fn_t register_events;
    pmix_server_deregister_events_fn_t deregister_events;
    pmix_server_listener_fn_t listener;
    pmix_server_notify_event_fn_t notify_event;
    pmix_server_query_fn_t query;
    pmix_server_tool_connection_fn_t tool_connected;
    pmix_server_log_fn_t log;
    pmix_server_alloc_fn_t allocate;
    pmix_server_job_control_fn_t job_control;
    pmix_server_monitor_fn_t monitor;
    pmix_server_get_cred_fn_t get_credential;
    pmix_server_validate_cred_fn_t validate_credential;
    pmix_server_iof_fn_t iof_pull;
    pmix_server_stdin_fn_t push_stdin;
    pmix_server_grp_fn_t group;
    pmix_server_fabric_fn_t fabric;
    pmix_server_client_connected2_fn_t client_connected2;
    pmix_server_session_control_fn_t session_control;
} pmix_server_module_t;
PMIX_EXPORT pmix_status_t PMIx_Register_attributes(const char *, char *[]);
PMIX_EXPORT pmix_status_t PMIx_generate_ppn(const char *, char **);
PMIX_EXPORT pmix_status_t PMIx_generate_regex(const char *, char **);
PMIX_EXPORT pmix_status_t PMIx_server_IOF_deliver(const pmix_proc_t *, pmix_iof_channel_t,
                                                  const pmix_byte_object_t *, const pmix_info_t[],
                                                  size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_server_collect_inventory(pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                                        void *);
PMIX_EXPORT pmix_status_t PMIx_server_collect_job_info(pmix_proc_t *, size_t, pmix_data_buffer_t *);
PMIX_EXPORT pmix_status_t PMIx_server_define_process_set(const pmix_proc_t *, size_t, const char *);
PMIX_EXPORT pmix_status_t PMIx_server_delete_process_set(const char *);
PMIX_EXPORT pmix_status_t PMIx_server_deliver_inventory(pmix_info_t[], size_t, pmix_info_t[],
                                                        size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT void PMIx_server_deregister_client(const pmix_proc_t *, pmix_op_cbfunc_t, void *);
PMIX_EXPORT void PMIx_server_deregister_nspace(const pmix_nspace_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_server_deregister_resources(pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                                           void *);
PMIX_EXPORT pmix_status_t PMIx_server_dmodex_request(const pmix_proc_t *, pmix_dmodex_response_fn_t,
                                                     void *);
PMIX_EXPORT pmix_status_t PMIx_server_finalize(void);
PMIX_EXPORT pmix_status_t PMIx_server_generate_cpuset(const char *, pmix_cpuset_t *);
PMIX_EXPORT pmix_status_t PMIx_server_generate_cpuset_string(const pmix_cpuset_t *, char **);
PMIX_EXPORT pmix_status_t PMIx_server_generate_locality_string(const pmix_cpuset_t *, char **);
PMIX_EXPORT pmix_status_t PMIx_server_init(pmix_server_module_t *, pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_server_register_client(const pmix_proc_t *, uid_t, gid_t, void *,
                                                      pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_server_register_nspace(const pmix_nspace_t, int, pmix_info_t[],
                                                      size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_server_register_resources(pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                                         void *);
PMIX_EXPORT pmix_status_t PMIx_server_setup_application(const pmix_nspace_t, pmix_info_t[], size_t,
                                                        pmix_setup_application_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_server_setup_fork(const pmix_proc_t *, char ***);
PMIX_EXPORT pmix_status_t PMIx_server_setup_local_support(const pmix_nspace_t, pmix_info_t[],
                                                          size_t, pmix_op_cbfunc_t, void *);

#ifdef __cplusplus
}
#endif

#endif
