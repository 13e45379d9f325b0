#include "runtime/membership.h"

#include "base/map.h"
#include "base/section.h"
#include "runtime/self.h"

#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct group {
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

bool group_find_member(const pmix_proc_t *name, pmix_proc_t *member)
{
    lock_for_reading();
    const struct group *group = map_get(&groups, name->nspace, strlen(name->nspace));
    bool known = group;
    if (group)
        *member = name->rank < group->count ? group->members[name->rank] : *name;
    unlock();
    return known;
}

bool group_takes_in(const pmix_proc_t *name, const pmix_proc_t *proc)
{
    bool all = name->rank == PMIX_RANK_WILDCARD;
    bool found = false;

    lock_for_reading();
    const struct group *group =
        map_get(&groups, name->nspace, strnlen(name->nspace, PMIX_MAX_NSLEN));
    for (size_t rank = all ? 0 : name->rank; group && rank < group->count && !found; rank++) {
        const pmix_proc_t *member = &group->members[rank];

        found = PMIx_Check_rank(member->rank, proc->rank) &&
                strncmp(member->nspace, proc->nspace, PMIX_MAX_NSLEN) == 0;
        if (!all)
            break;
    }
    unlock();
    return found;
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
    struct group *group = malloc(sizeof *group + count * sizeof *members);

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
    if (!added)
        free(group);
    return added ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}
