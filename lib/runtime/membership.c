/* Gets of other jobs look here on many threads at once, so readers share the lock. */
#include "runtime/membership.h"

#include "base/map.h"
#include "base/section.h"
#include "runtime/self.h"

#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct joined_group {
    pmix_nspace_t name;
    size_t count;
    pmix_proc_t members[];
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct map groups; /* by name */

static void lock_for_reading(void)
{
    section_depth++;
    pthread_rwlock_rdlock(&lock);
}

static void lock_for_writing(void)
{
    section_depth++;
    pthread_rwlock_wrlock(&lock);
}

static void unlock(void)
{
    pthread_rwlock_unlock(&lock);
    section_depth--;
}

static const struct joined_group *find_locked(const char *name)
{
    return map_get(&groups, name, strnlen(name, PMIX_MAX_NSLEN));
}

bool group_find_member(const pmix_proc_t *name, pmix_proc_t *member)
{
    lock_for_reading();
    const struct joined_group *group = find_locked(name->nspace);
    bool is_known = group != NULL;
    if (is_known && name->rank < group->count)
        *member = group->members[name->rank];
    else if (is_known)
        *member = *name;
    unlock();
    return is_known;
}

static bool member_matches(const pmix_proc_t *member, const pmix_proc_t *proc)
{
    return PMIx_Check_rank(member->rank, proc->rank) &&
           strncmp(member->nspace, proc->nspace, PMIX_MAX_NSLEN) == 0;
}

static bool rank_matches(const struct joined_group *group, pmix_rank_t rank,
                         const pmix_proc_t *proc)
{
    if (rank != PMIX_RANK_WILDCARD)
        return rank < group->count && member_matches(&group->members[rank], proc);
    for (size_t i = 0; i < group->count; i++) {
        if (member_matches(&group->members[i], proc))
            return true;
    }
    return false;
}

bool group_takes_in(const pmix_proc_t *name, const pmix_proc_t *proc)
{
    lock_for_reading();
    const struct joined_group *group = find_locked(name->nspace);
    bool takes_in = group && rank_matches(group, name->rank, proc);
    unlock();
    return takes_in;
}

static void forget_all(void)
{
    lock_for_writing();
    map_free(&groups, free);
    unlock();
}

void membership_remove(const char *name)
{
    lock_for_writing();
    free(map_remove(&groups, name, strlen(name)));
    unlock();
}

pmix_status_t membership_add(const char *name, const pmix_proc_t *members, size_t count)
{
    static struct cleanup cleanup = {.after_thread = forget_all};
    struct joined_group *group = malloc(sizeof *group + count * sizeof *members);

    if (!group)
        return PMIX_ERR_NOMEM;
    PMIx_Load_nspace(group->name, name);
    group->count = count;
    memcpy(group->members, members, count * sizeof *members);
    self_add_cleanup(&cleanup);
    membership_remove(group->name);
    lock_for_writing();
    bool added = map_put(&groups, group->name, strlen(group->name), group);
    unlock();
    if (!added) {
        free(group);
        return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}
