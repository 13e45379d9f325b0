/* What each command carries, as structs. These are the library's inner API: calls fill them in,
 * handlers read them, and only transports and links turn them into bytes. commands.c describes
 * them field by field.
 *
 * Every pointer is borrowed. What was decoded belongs to an arena, or to the bytes that it was
 * decoded from. */
#ifndef WIRE_MESSAGES_H
#define WIRE_MESSAGES_H

#include "store/kv.h"
#include "types/types.h"

/* Lists. Each is laid out as `struct infos` is. */

struct procs {
    const pmix_proc_t *items;
    size_t count;
};

struct statuses {
    const pmix_status_t *items;
    size_t count;
};

struct apps {
    const pmix_app_t *items;
    size_t count;
};

struct queries {
    const pmix_query_t *items;
    size_t count;
};

struct pdatas {
    const pmix_pdata_t *items;
    size_t count;
};

struct byte_objects {
    const pmix_byte_object_t *items;
    size_t count;
};

struct bytes {
    const char *items;
    size_t count;
};

struct entries {
    const struct kv_entry *items;
    size_t count;
};

/* The segments that a client has cached of the jobs concerned. A reply need not bring those. */
struct segment_ids {
    const uint64_t *items;
    size_t count;
};

struct segment_ref {
    uint64_t id;             /* 0 for none */
    struct segment *segment; /* NULL in a reply that has left it out */
};

/* A job in a result: its data, and what its ranks have put. */
struct job_ref {
    const char *nspace;
    struct segment_ref data;
    size_t depth;
    struct segment_ref stack[KV_STACK_DEPTH]; /* oldest first */
};

struct job_refs {
    const struct job_ref *items;
    size_t count;
};

/* Part of the answer to the query with that index. */
struct query_answer {
    uint64_t query;
    pmix_status_t status;
    struct infos infos;
};

struct query_answers {
    const struct query_answer *items;
    size_t count;
};

/* What the way that an event came by adds to its infos. The values are part of the protocol. */
enum event_flag {
    EVENT_FROM_NODE = 1 << 0,   /* its source is on this node */
    EVENT_FROM_HOST = 1 << 1,   /* the host or its server raised it */
    EVENT_NON_DEFAULT = 1 << 2, /* not for default handlers */
    EVENT_NO_CACHE = 1 << 3,
};

struct event {
    pmix_status_t code;
    pmix_proc_t source;
    pmix_data_range_t range;
    unsigned flags;
    struct infos infos;
};

/* The arguments of requests. */

struct hello_args {
    const char *magic;
    uint64_t protocol; /* the newest that the sender speaks */
    uint64_t oldest;
    const char *release;
    uint64_t role;
    const char *nspace;
    pmix_rank_t rank;
    struct infos infos;
};

struct abort_args {
    int status;
    const char *message;
    struct procs procs;
};

struct commit_args {
    bool last; /* a large commit comes in parts */
    struct entries entries;
};

struct get_args {
    struct segment_ids cached;
    pmix_proc_t proc;
    const char *key;
    uint64_t flags; /* GET_* */
    uint64_t timeout_ms;
    struct infos infos; /* the caller's directives, for a direct modex */
};

/* Of a fence, a connect or a disconnect. */
struct collective_args {
    struct segment_ids cached;
    struct procs procs;
    struct infos infos;
    bool wants_futex; /* the native transport's own */
};

struct jobs_args {
    const char *nspace; /* empty for all */
};

/* Of a command that has nothing but directives. */
struct infos_args {
    struct infos infos;
};

/* Of a lookup or an unpublish. */
struct keys_args {
    char **keys;
    struct infos infos;
};

struct subscription_args {
    bool defaults;
    struct statuses codes;
    struct infos infos;
};

struct spawn_args {
    struct infos infos;
    struct apps apps;
};

/* Of every call on a group. A join has its leader as `procs`. */
struct group_args {
    struct segment_ids cached;
    const char *group;
    struct procs procs;
    bool askable; /* the caller can run event handlers while it waits */
    struct infos infos;
    bool accepts;
};

struct verdict_args {
    uint64_t call;
    bool aborts;
    bool leads;
};

struct query_args {
    struct queries queries;
    uint64_t timeout_ms;
};

struct job_control_args {
    struct procs targets;
    struct infos infos;
};

struct allocate_args {
    pmix_alloc_directive_t directive;
    struct infos infos;
};

struct session_control_args {
    uint32_t session;
    struct infos infos;
};

struct monitor_args {
    struct infos monitor; /* one */
    pmix_status_t code;
    struct infos infos;
};

struct log_args {
    struct infos data;
    struct infos infos;
};

struct validate_args {
    struct byte_objects credential; /* one */
    struct infos infos;
};

struct fabric_args {
    uint32_t operation;
    struct infos infos;
};

/* Of a pull, and of its end, which has the id alone. */
struct pull_args {
    uint64_t id;
    struct procs procs;
    pmix_iof_channel_t channels;
    struct infos infos;
};

struct input_args {
    struct procs targets;
    struct bytes bytes;
    struct infos infos;
};

struct node_attribute_args {
    const char *key;
    bool threaded;
};

struct hold_args {
    bool held;
};

struct give_up_args {
    uint64_t call;
};

union args {
    struct hello_args hello;
    struct abort_args abort;
    struct commit_args commit;
    struct get_args get;
    struct collective_args collective;
    struct jobs_args jobs;
    struct infos_args plain;
    struct keys_args names;
    struct subscription_args subscription;
    struct event event;
    struct spawn_args spawn;
    struct group_args group;
    struct verdict_args verdict;
    struct query_args query;
    struct job_control_args job_control;
    struct allocate_args allocate;
    struct session_control_args session_control;
    struct monitor_args monitor;
    struct log_args log;
    struct validate_args validate;
    struct fabric_args fabric;
    struct pull_args pull;
    struct input_args input;
    struct node_attribute_args node_attribute;
    struct hold_args hold;
    struct give_up_args give_up;
};

/* The results of replies, and what pushes carry. */

struct hello_results {
    uint64_t protocol;
    const char *secret;
    pmix_proc_t server;
    pmix_proc_t name;
    struct job_refs jobs;
};

/* The caller looks for its key in the jobs, unless the value itself is here. */
struct get_results {
    pmix_proc_t member; /* whom a group's rank stands for; otherwise without a namespace */
    struct job_refs jobs;
    const pmix_value_t *value;
};

struct spawn_results {
    const char *nspace;
    struct job_refs jobs;
};

struct group_results {
    struct infos results;
    struct bytes shares; /* a process and infos for each member that shares some, encoded */
    struct job_refs jobs;
};

struct credential_results {
    struct bytes credential;
    struct infos results;
};

struct question_push {
    uint64_t call; /* the id of the request that waits for the verdict */
    struct event event;
};

struct output_push {
    uint64_t id; /* of the pull */
    pmix_proc_t source;
    pmix_iof_channel_t channel;
    struct bytes bytes;
    bool complete;
    struct infos infos;
};

union results {
    struct hello_results hello;
    struct get_results get;
    struct job_refs jobs;
    struct pdatas found;
    struct spawn_results spawn;
    struct group_results group;
    struct query_answers answers;
    struct infos results;
    struct credential_results credential;
    struct event event;
    struct question_push question;
    struct output_push output;
    uint64_t slot; /* in a futex barrier */
};

#endif
