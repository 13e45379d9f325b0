/* What the files of groups share. group.c keeps groups, construct.c and destruct.c make and end one
 * in a collective, invitation.c gathers its members beforehand, and group_news.c carries word to
 * processes and nodes. */
#ifndef SERVER_GROUP_GROUPING_H
#define SERVER_GROUP_GROUPING_H

#include "server/collective/collective.h"
#include "server/core/proc_list.h"
#include "server/group/group.h"
#include "server/modex/job_fetch.h"

/* A call's options, which become its flags in the collective. Other nodes are told of them, so the
 * values are part of the protocol. */
enum {
    GROUP_ASSIGNS_ID = COLLECTIVE_TOLERANT << 1,
    GROUP_NOTIFIES = COLLECTIVE_TOLERANT << 2,
    GROUP_OPTIONAL = COLLECTIVE_TOLERANT << 3,
    GROUP_SURVIVES = COLLECTIVE_TOLERANT << 4, /* it goes on without members that fail later */
    GROUP_INVITED = COLLECTIVE_TOLERANT << 5,
    GROUP_PARTIAL = COLLECTIVE_TOLERANT << 6, /* somebody has been left out already */
    GROUP_LEADS = COLLECTIVE_TOLERANT << 7,
    GROUP_LEADER_LOST = COLLECTIVE_TOLERANT << 8,
    GROUP_ELECTING = COLLECTIVE_TOLERANT << 9, /* the members have been asked for a new leader */
    GROUP_ABORTS = COLLECTIVE_TOLERANT << 10,
    GROUP_CONFIRMS = COLLECTIVE_TOLERANT << 11, /* all its nodes can void a round: exchange.h */
};

/* The `state` of a construct, an invitation or a join. */
struct group_call {
    struct job_fetch fetch;
    handler_fn *after_fetch;
    const char *name;
    struct procset members; /* in the caller's order; the request owns them */
    unsigned options;
    bool askable;       /* its process can run event handlers while the call waits */
    unsigned questions; /* events that those handlers have yet to finish with */
    void (*on_verdict)(struct request *req);
};

/* A group's member is in one of the first three states. */
enum {
    GROUP_MEMBER = 1 << 0,
    GROUP_MEMBER_LEFT = 1 << 1,
    GROUP_MEMBER_DEAD = 1 << 2,
    GROUP_MEMBER_HERE = 1 << 3, /* and on this node, and has not gone */
};

/* Groups with no member in common may share a name, as Open MPI's do when their tags are equal. */
struct group {
    pmix_nspace_t name;
    struct group *namesake;
    struct list node;
    struct proc_list members;
    unsigned options, stamp;
    bool crosses_nodes;
    bool has_id;
    size_t context_id;
};

/* group.c */

/* Walks them from NULL until NULL. */
struct group *group_after(const struct group *group);
/* The newest of that name, or NULL. */
struct group *group_named(const char *name);
/* The one of that name that the process is in, or NULL. */
struct group *group_with(const char *name, const pmix_proc_t *proc);
bool group_has(const struct group *group, const pmix_proc_t *proc);
size_t group_name_count(void);
/* `context_id` may be NULL. The stamp, which news of departures carries as its bits, tells the
 * group from earlier ones of its name. It is 0 if the nodes could not agree on one. */
pmix_status_t group_add(const char *name, const struct procset *members, unsigned options,
                        unsigned stamp, const size_t *context_id);
/* Whether a group of that name has a member in the set. */
bool group_overlaps(const char *name, const struct procset *set);
void group_remove(struct group *group);

/* group_call.c */

/* Reads the fields that the three calls share, and sets `state`. NULL if the request's arena is
 * set. */
struct group_call *group_call_read(struct request *req);
/* Replaces the call's members by a copy of these. A failure goes to the request's arena. */
void group_call_set_members(struct request *req, const struct procset *members);
/* A handler's last call: fetches the members' jobs, and goes on with `then`. */
pmix_status_t group_call_prepare(struct request *req, handler_fn *then);
bool group_host_can(void);

/* construct.c */

struct news;

/* A handler's last call: enters the collective that makes the group. */
handler_fn construct_begin;
/* Keeps word of a departure that may have overtaken the host's answer to a construct. */
void construct_hear(const struct news *news);

/* destruct.c */

/* Destructs that wait for a member that has left begin again without it. */
void destructs_restart(const struct group *group);

/* group_news.c */

#define NEWS_KEY "uvpmix.group.news"

enum {
    NEWS_CODE = -2718 /* far from the Standard's codes, and above those of programs */
};

enum news_kind {
    NEWS_LEFT = 1,
    NEWS_DEAD = 2,
    NEWS_INVITED = 3,
    NEWS_ANSWER = 4,
    NEWS_LEADER_LOST = 5,
    NEWS_GATHERED = 6,
    NEWS_ABORTED = 7,
    NEWS_RELEASED = 8, /* the leader has let an invitee take back its acceptance */
};

/* What one server tells others. It borrows all that it points to. */
struct news {
    enum news_kind kind;
    const char *name;
    pmix_proc_t leader, about;
    unsigned bits;
    struct procset list;
};

/* Sends it to the other nodes that have a process of the audience. */
void news_send(const struct news *news, const struct procset *audience);
/* Who acts on it, here or there. */
void group_hear(const struct news *news);
void invitation_hear(const struct news *news);
/* False unless the peer has an invitation of that name out. */
bool invitation_cancel(const struct peer *peer, const char *name);

/* An event for the members of a group. All but its code and name may be left out. */
struct group_event {
    pmix_status_t code;
    const char *name;
    const pmix_proc_t *about; /* also its source */
    const struct procset *members;
    const size_t *context_id;
    bool fleeting; /* not for handlers that come later */
};

/* Raises it for those of the audience that are on this node. */
void group_raise(const struct group_event *event, const struct procset *audience);
/* Gives it to the handlers of a call's process. Once they have finished with all such events, what
 * they said is in the call's options, and its on_verdict runs. */
void group_ask(struct request *req, const struct group_event *event);

#endif
