/* The bench client's checked calls: see calls.h. */
#include "calls.h"

#include <stdlib.h>
#include <string.h>

pmix_proc_t self;
static bool nonblocking;
static sem_t called_back;

/* Filling in a pmix_proc_t costs as much as a fast Get, so each thread keeps one. */
static _Thread_local pmix_proc_t target;

static const pmix_proc_t *peer(pmix_rank_t rank)
{
    if (!target.nspace[0])
        target = self;
    target.rank = rank;
    return &target;
}

void init(void)
{
    sem_init(&called_back, false, 0);
    check(PMIx_Init(&self, NULL, 0), "PMIx_Init");
}

void finalize(void)
{
    check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
}

static void on_handler_added(pmix_status_t status, size_t id, void *unused)
{
    (void)id, (void)unused;
    check(status, "PMIx_Register_event_handler");
    sem_post(&called_back);
}

void add_handler(pmix_status_t *code, pmix_notification_fn_t handler)
{
    check(PMIx_Register_event_handler(code, code != NULL, NULL, 0, handler, on_handler_added, NULL),
          "PMIx_Register_event_handler");
    await(&called_back);
}

static void ignore_event(size_t id, pmix_status_t code, const pmix_proc_t *source,
                         pmix_info_t info[], size_t ninfo, pmix_info_t *results, size_t nresults,
                         pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)info, (void)ninfo, (void)results, (void)nresults;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

void use_nonblocking_calls(void)
{
    add_handler(NULL, ignore_event);
    nonblocking = true;
}

void put_value(void)
{
    char bytes[VALUE_SIZE];
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {bytes, sizeof bytes}};

    value_fill(bytes, self.rank);
    check(PMIx_Put(PMIX_GLOBAL, JOB_KEY, &value), "PMIx_Put");
    check(PMIx_Commit(), "PMIx_Commit");
}

static void on_fenced(pmix_status_t status, void *unused)
{
    (void)unused;
    check(status, "PMIx_Fence_nb");
    sem_post(&called_back);
}

void fence(bool collect)
{
    static const pmix_info_t collecting = {.key = PMIX_COLLECT_DATA,
                                           .value = {PMIX_BOOL, .data.flag = true}};
    const pmix_info_t *info = collect ? &collecting : NULL;
    pmix_status_t status = nonblocking ? PMIx_Fence_nb(NULL, 0, info, collect, on_fenced, NULL)
                                       : PMIx_Fence(NULL, 0, info, collect);

    check(status, "PMIx_Fence");
    if (nonblocking && status == PMIX_SUCCESS)
        await(&called_back);
}

static void check_type(const pmix_value_t *value, pmix_data_type_t type)
{
    if (!value || value->type != type)
        fail("a value is not of type %s", PMIx_Data_type_string(type));
}

void check_value(const pmix_value_t *value, uint32_t owner)
{
    check_type(value, PMIX_BYTE_OBJECT);
    value_check(value->data.bo.bytes, value->data.bo.size, owner);
}

static pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
    pmix_value_t *value = NULL;

    check(PMIx_Get(peer(rank), key, NULL, 0, &value), key);
    check_type(value, type);
    return value;
}

static void release(pmix_value_t *value)
{
    PMIx_Value_destruct(value);
    free(value);
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *owner)
{
    check(status, "PMIx_Get_nb");
    check_value(value, *(pmix_rank_t *)owner);
    sem_post(&called_back);
}

void get_value(pmix_rank_t owner)
{
    pmix_value_t *value;

    if (nonblocking) {
        check(PMIx_Get_nb(peer(owner), JOB_KEY, NULL, 0, on_value, &owner), "PMIx_Get_nb");
        await(&called_back);
        return;
    }
    value = get(owner, JOB_KEY, PMIX_BYTE_OBJECT);
    check_value(value, owner);
    release(value);
}

static uint32_t gets_in_flight; /* set before the first, and then only the callbacks' thread's */

static void on_one_of_many(pmix_status_t status, pmix_value_t *value, void *owner)
{
    check(status, "PMIx_Get_nb");
    check_value(value, (uint32_t)(uintptr_t)owner);
    if (--gets_in_flight == 0)
        sem_post(&called_back);
}

void get_values_at_once(uint32_t count, uint32_t peers)
{
    gets_in_flight = count;
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t owner = 1 + i % peers;

        check(PMIx_Get_nb(peer(owner), JOB_KEY, NULL, 0, on_one_of_many, (void *)owner),
              "PMIx_Get_nb");
    }
    await(&called_back);
}

void get_job_size(uint32_t expected)
{
    pmix_value_t *value = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32);

    if (value->data.uint32 != expected)
        fail("the job's size is %u, not %u", value->data.uint32, expected);
    release(value);
}

void get_hostname(pmix_rank_t rank, const char *expected)
{
    pmix_value_t *value = get(rank, PMIX_HOSTNAME, PMIX_STRING);

    if (strcmp(value->data.string, expected) != 0)
        fail("rank %u is on %s, not %s", rank, value->data.string, expected);
    release(value);
}

void get_local_rank(pmix_rank_t rank, uint16_t expected)
{
    pmix_value_t *value = get(rank, PMIX_LOCAL_RANK, PMIX_UINT16);

    if (value->data.uint16 != expected)
        fail("rank %u has local rank %u, not %u", rank, value->data.uint16, expected);
    release(value);
}
