/* What the modules' files give to tables.c. */
#ifndef SERVER_HANDLERS_H
#define SERVER_HANDLERS_H

#include "server/core/request.h"

/* Passes a request to the handler of its command, if its peer may use that. */
handler_fn route;

handler_fn on_hello, on_finalize, on_abort;
handler_fn on_commit, on_get, on_fence, on_jobs;
handler_fn on_publish, on_lookup, on_unpublish;
handler_fn on_spawn, on_connect, on_disconnect, on_query;
handler_fn on_group_construct, on_group_destruct, on_group_invite, on_group_join, on_group_leave;
handler_fn on_group_verdict;
handler_fn on_pmi_hello, on_node_attribute;
handler_fn on_event_register, on_event_deregister, on_event_notify;
handler_fn on_job_control, on_allocate, on_session_control, on_log, on_fabric;
handler_fn on_monitor, on_get_credential, on_validate_credential;
handler_fn on_tool_hello, on_hold, on_iof_pull, on_iof_deregister, on_iof_push;

extern const struct module accept_module;
extern const struct module socket_module;
extern const struct module fork_module;
extern const struct module register_module;
extern const struct module hello_module;
extern const struct module get_module;
extern const struct module dmodex_module;
extern const struct module collective_module;
extern const struct module bell_module;
extern const struct module quirks_module;
extern const struct module connect_module;
extern const struct module group_module;
extern const struct module invite_module;
extern const struct module pset_module;
extern const struct module pmi_setup_module;
extern const struct module pmi_job_module;
extern const struct module listener_module;
extern const struct module event_module;
extern const struct module cleanup_module;
extern const struct module resources_module;
extern const struct module monitor_module;
extern const struct module credential_module;
extern const struct module application_module;
extern const struct module tool_module;
extern const struct module iof_module;
extern const struct module attributes_module;
extern const struct module rendezvous_module;

#endif
