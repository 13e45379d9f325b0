/* What the chapters' files give to tables.c. */
#ifndef SERVER_HANDLERS_H
#define SERVER_HANDLERS_H

#include "server/request.h"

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

extern const struct chapter accept_chapter;
extern const struct chapter socket_chapter;
extern const struct chapter fork_chapter;
extern const struct chapter register_chapter;
extern const struct chapter hello_chapter;
extern const struct chapter get_chapter;
extern const struct chapter dmodex_chapter;
extern const struct chapter collective_chapter;
extern const struct chapter bell_chapter;
extern const struct chapter quirks_chapter;
extern const struct chapter connect_chapter;
extern const struct chapter group_chapter;
extern const struct chapter invite_chapter;
extern const struct chapter pset_chapter;
extern const struct chapter pmi_setup_chapter;
extern const struct chapter pmi_job_chapter;
extern const struct chapter listener_chapter;
extern const struct chapter event_chapter;
extern const struct chapter cleanup_chapter;
extern const struct chapter resources_chapter;
extern const struct chapter monitor_chapter;
extern const struct chapter credential_chapter;
extern const struct chapter application_chapter;
extern const struct chapter tool_chapter;
extern const struct chapter iof_chapter;
extern const struct chapter attributes_chapter;
extern const struct chapter rendezvous_chapter;

#endif
