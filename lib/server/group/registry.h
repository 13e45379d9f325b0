/* The groups that exist. A node knows those that have a member on it. */
#ifndef SERVER_GROUP_REGISTRY_H
#define SERVER_GROUP_REGISTRY_H

#include "server/core/proc_list.h"

/* A member is in one of the first three states. It keeps its rank when others leave or fail. */
enum {
    GROUP_MEMBER = 1 << 0,
    GROUP_MEMBER_LEFT = 1 << 1,
    GROUP_MEMBER_DEAD = 1 << 2,
    GROUP_MEMBER_HERE = 1 << 3, /* besides: it is on this node, and has not gone */
};

/* Groups with no member in common may share a name, as Open MPI's do when their tags are equal. */
struct group {
    pmix_nspace_t name;
    struct group *namesake; /* the next older one */
    struct list node;
    struct proc_list members; /* by their ranks in the group */
    unsigned options;
    /* Tells it from earlier groups of its name. 0 if the nodes could not agree on one. */
    unsigned stamp;
    bool crosses_nodes;
    bool has_id;
    size_t context_id;
};

/* The caller fills in what the members do not tell. */
pmix_status_t group_add(const char *name, struct procs members, struct group **added);
void group_remove(struct group *group);
/* Removes the group if none of its members is left on this node. */
void group_tidy(struct group *group);
void groups_remove_all(void);

/* Gives each `struct group`, the oldest first. */
struct list_walk groups_walk(void);
bool groups_exist(void);
/* The newest of that name, or NULL. */
struct group *group_named(const char *name);
/* The one of that name that the process is in, or NULL. */
struct group *group_with(const char *name, const pmix_proc_t *proc);
bool group_has(const struct group *group, const pmix_proc_t *proc);
/* Whether a group of that name has a member in the set. */
bool group_overlaps(const char *name, const struct procset *set);

#endif
