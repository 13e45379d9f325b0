/* Surviving a failure: the last rank is killed. The others hear of it, and go on as a smaller
 * group.
 *
 *     cc fault.c -o fault $(pkg-config --cflags --libs pmix)
 *     pmixrun --keep-going -n 3 ./fault
 *
 * pmixrun reports the death, and exits with that rank's status, 137.
 */
#include <pmix.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "fault: %s: %s\n", call, PMIx_Error_string(status));
        exit(EXIT_FAILURE);
    }
}

static uint32_t size_of(const char *name)
{
    pmix_proc_t all;
    pmix_value_t *value;

    PMIX_LOAD_PROCID(&all, name, PMIX_RANK_WILDCARD);
    check(PMIx_Get(&all, PMIX_JOB_SIZE, NULL, 0, &value), "PMIx_Get");
    uint32_t size = value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    return size;
}

static sem_t bereaved;
static pmix_rank_t dead;

/* It runs on the library's thread. */
static void on_failure(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                       size_t ninfo, pmix_info_t results[], size_t nresults,
                       pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)results, (void)nresults;
    for (size_t i = 0; i < ninfo; i++) {
        if (PMIX_CHECK_KEY(&info[i], PMIX_EVENT_AFFECTED_PROC))
            dead = info[i].value.data.proc->rank;
    }
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
    sem_post(&bereaved);
}

int main(void)
{
    pmix_status_t code = PMIX_GROUP_MEMBER_FAILED;
    pmix_proc_t me, job, team;
    pmix_info_t notify;
    pmix_value_t *members;

    check(PMIx_Init(&me, NULL, 0), "PMIx_Init");
    sem_init(&bereaved, 0, 0);
    pmix_status_t id = PMIx_Register_event_handler(&code, 1, NULL, 0, on_failure, NULL, NULL);
    check(id < 0 ? id : PMIX_SUCCESS, "PMIx_Register_event_handler");

    PMIX_LOAD_PROCID(&job, me.nspace, PMIX_RANK_WILDCARD);
    check(PMIx_Info_load(&notify, PMIX_GROUP_NOTIFY_TERMINATION, NULL, PMIX_BOOL),
          "PMIx_Info_load");
    check(PMIx_Group_construct("team", &job, 1, &notify, 1, NULL, NULL), "PMIx_Group_construct");
    if (me.rank == size_of(me.nspace) - 1)
        raise(SIGKILL);

    /* A collective that needs the dead rank fails at once. The group has let go of it. */
    pmix_status_t status = PMIx_Fence(&job, 1, NULL, 0);
    printf("the job's fence gave %s\n", PMIx_Error_string(status));
    sem_wait(&bereaved);
    PMIX_LOAD_PROCID(&team, "team", PMIX_RANK_WILDCARD);
    check(PMIx_Fence(&team, 1, NULL, 0), "PMIx_Fence");
    check(PMIx_Get(&team, PMIX_GROUP_MEMBERSHIP, NULL, 0, &members), "PMIx_Get");
    printf("rank %u has died, and %zu of us go on\n", dead, members->data.darray->size);
    PMIX_VALUE_RELEASE(members);

    check(PMIx_Group_destruct("team", NULL, 0), "PMIx_Group_destruct");
    check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
    return EXIT_SUCCESS;
}
