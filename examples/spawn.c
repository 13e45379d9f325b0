/* Spawning: the program starts two copies of itself, connects to them, and waits for their end.
 *
 *     cc spawn.c -o spawn $(pkg-config --cflags --libs pmix)
 *     pmixrun -n 1 ./spawn
 */
#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "spawn: %s: %s\n", call, PMIx_Error_string(status));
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

static sem_t ended;

/* It runs on the library's thread. */
static void on_job_end(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                       size_t ninfo, pmix_info_t results[], size_t nresults,
                       pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)results, (void)nresults;
    for (size_t i = 0; i < ninfo; i++) {
        if (PMIX_CHECK_KEY(&info[i], PMIX_JOB_TERM_STATUS))
            printf("the children have ended: %s\n", PMIx_Error_string(info[i].value.data.status));
    }
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
    sem_post(&ended);
}

static void be_parent(const pmix_proc_t *me, char *program)
{
    pmix_app_t app = {.cmd = program, .maxprocs = 2};
    pmix_value_t word = {.type = PMIX_STRING, .data.string = "hello"};
    pmix_proc_t family[2] = {*me, {.rank = PMIX_RANK_WILDCARD}};
    pmix_status_t code = PMIX_EVENT_JOB_END;
    pmix_info_t notify;

    sem_init(&ended, 0, 0);
    pmix_status_t id = PMIx_Register_event_handler(&code, 1, NULL, 0, on_job_end, NULL, NULL);
    check(id < 0 ? id : PMIX_SUCCESS, "PMIx_Register_event_handler");
    check(PMIx_Put(PMIX_GLOBAL, "word", &word), "PMIx_Put");
    check(PMIx_Commit(), "PMIx_Commit");

    check(PMIx_Info_load(&notify, PMIX_NOTIFY_COMPLETION, NULL, PMIX_BOOL), "PMIx_Info_load");
    check(PMIx_Spawn(&notify, 1, &app, 1, family[1].nspace), "PMIx_Spawn");
    check(PMIx_Connect(family, 2, NULL, 0), "PMIx_Connect");
    check(PMIx_Disconnect(family, 2, NULL, 0), "PMIx_Disconnect");
    sem_wait(&ended);
}

static void be_child(const pmix_proc_t *me, const pmix_proc_t *parent)
{
    pmix_proc_t family[2] = {*parent};
    pmix_value_t *word;

    /* After the connect, all that the members have committed is at hand. */
    PMIX_LOAD_PROCID(&family[1], me->nspace, PMIX_RANK_WILDCARD);
    check(PMIx_Connect(family, 2, NULL, 0), "PMIx_Connect");
    check(PMIx_Get(parent, "word", NULL, 0, &word), "PMIx_Get");
    printf("child %u of %u was told \"%s\"\n", me->rank, size_of(me->nspace), word->data.string);
    PMIX_VALUE_RELEASE(word);
    check(PMIx_Disconnect(family, 2, NULL, 0), "PMIx_Disconnect");
}

int main(int argc, char **argv)
{
    pmix_proc_t me;
    pmix_value_t *parent;

    (void)argc;
    check(PMIx_Init(&me, NULL, 0), "PMIx_Init");
    if (PMIx_Get(&me, PMIX_PARENT_ID, NULL, 0, &parent) == PMIX_SUCCESS) {
        be_child(&me, parent->data.proc);
        PMIX_VALUE_RELEASE(parent);
    } else {
        be_parent(&me, argv[0]);
    }
    check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
    return EXIT_SUCCESS;
}
