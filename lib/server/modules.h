/* The features of the server. Each defines its module in the file that handles its commands. */
#ifndef SERVER_MODULES_H
#define SERVER_MODULES_H

#include "server/core/module.h"

/* For modules_start. */
extern const struct module *const server_modules[];

extern const struct module acceptor_module;
extern const struct module allocation_module;
extern const struct module application_module;
extern const struct module attributes_module;
extern const struct module cleanup_module;
extern const struct module client_module;
extern const struct module collective_module;
extern const struct module commit_module;
extern const struct module connect_module;
extern const struct module connection_module;
extern const struct module construct_module;
extern const struct module credential_module;
extern const struct module destruct_module;
extern const struct module dmodex_module;
extern const struct module event_module;
extern const struct module fabric_module;
extern const struct module fence_module;
extern const struct module folder_module;
extern const struct module fork_module;
extern const struct module futex_barrier_module;
extern const struct module get_module;
extern const struct module group_call_module;
extern const struct module group_module;
extern const struct module hello_module;
extern const struct module invitation_module;
extern const struct module invite_module;
extern const struct module iof_deliver_module;
extern const struct module iof_pull_module;
extern const struct module iof_push_module;
extern const struct module job_control_module;
extern const struct module leave_module;
extern const struct module log_module;
extern const struct module monitor_module;
extern const struct module native_module;
extern const struct module notify_module;
extern const struct module openpmix_module;
extern const struct module pmi_job_module;
extern const struct module pmi_node_attributes_module;
extern const struct module pmi_setup_module;
extern const struct module pset_module;
extern const struct module publish_module;
extern const struct module query_module;
extern const struct module quirks_module;
extern const struct module register_module;
extern const struct module rendezvous_module;
extern const struct module resources_module;
extern const struct module spawn_module;
extern const struct module subscriber_module;
extern const struct module tool_module;

#endif
