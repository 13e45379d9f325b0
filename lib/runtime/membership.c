/* Gets of other jobs look here on many threads at once, so readers share the lock. */
#include "runtime/membership.h"

#include "base/map.h"
#include "base/section.h"
#include "runtime/self.h"
#include "types/proc_ranges.h"

#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct joined_group {
    pmix_nspace_t name;
    struct proc_ranges members; /* by their ranks in the group */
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
    if (is_known && name->rank < group->members.count)
        *member = proc_ranges_at(&group->members, name->rank);
    else if (is_known)
        *member = *name;
    unlock();
    return is_known;
}

static bool member_matches(const struct joined_group *group, size_t rank, const pmix_proc_t *proc)
{
    pmix_proc_t member = proc_ranges_at(&group->members, rank);

    return PMIx_Check_rank(member.rank, proc->rank) &&
           strncmp(member.nspace, proc->nspace, PMIX_MAX_NSLEN) == 0;
}

static bool rank_matches(const struct joined_group *group, pmix_rank_t rank,
                         const pmix_proc_t *proc)
{
    if (rank != PMIX_RANK_WILDCARD)
        return rank < group->members.count && member_matches(group, rank, proc);
    if (proc->rank == PMIX_RANK_WILDCARD)
        return proc_ranges_has_nspace(&group->members, proc->nspace);
    return proc_ranges_has(&group->members, proc->nspace, proc->rank);
}

bool group_takes_in(const pmix_proc_t *name, const pmix_proc_t *proc)
{
    lock_for_reading();
    const struct joined_group *group = find_locked(name->nspace);
    bool takes_in = group && rank_matches(group, name->rank, proc);
    unlock();
    return takes_in;
}

/* Takes NULL. */
static void joined_group_free(void *value)
{
    struct joined_group *group = value;

    if (group)
        proc_ranges_free(&group->members);
    free(group);
}

/* NULL if memory is short. */
static struct joined_group *joined_group_create(const char *name, const pmix_proc_t *members,
                                                size_t count)
{
    struct joined_group *group = calloc(1, sizeof *group);

    if (!group)
        return NULL;
    PMIx_Load_nspace(group->name, name);
    for (size_t i = 0; i < count; i++) {
        if (!proc_ranges_add(&group->members, members[i].nspace, members[i].rank)) {
            joined_group_free(group);
            return NULL;
        }
    }
    return group;
}

static void forget_all(void)
{
    lock_for_writing();
    map_free(&groups, joined_group_free);
    unlock();
}

void membership_remove(const char *name)
{
    lock_for_writing();
    joined_group_free(map_remove(&groups, name, strlen(name)));
    unlock();
}

pmix_status_t membership_add(const char *name, const pmix_proc_t *members, size_t count)
{
    static struct cleanup cleanup = {.after_thread = forget_all};
    struct joined_group *group = joined_group_create(name, members, count);

    if (!group)
        return PMIX_ERR_NOMEM;
    self_add_cleanup(&cleanup);
    membership_remove(group->name);
    lock_for_writing();
    bool added = map_put(&groups, group->name, strlen(group->name), group);
    unlock();
    if (!added) {
        joined_group_free(group);
        return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}
