/* Reading the host's answer to a construct. Hosts differ in what they return: all contributions or
 * none, a narrower membership, a context id, or jobs' data. */
#include "server/group/outcome.h"

#include "server/group/call.h"
#include "server/modex/commit.h"
#include "server/modex/node_data.h"

#include <stdlib.h>
#include <string.h>

/* PMIX_GROUP_JOB_INFO holds what PMIx_server_collect_job_info has packed. */
static void take_job_info(const struct collective *round, const pmix_value_t *value)
{
    pmix_data_buffer_t buffer = {0};
    pmix_byte_object_t blob;
    int32_t one = 1;
    size_t nodes;

    if (!value || value->type != PMIX_BYTE_OBJECT)
        return;
    if (PMIx_Data_embed(&buffer, &value->data.bo) != PMIX_SUCCESS)
        return;
    while (PMIx_Data_unpack(NULL, &buffer, &blob, &one, PMIX_BYTE_OBJECT) == PMIX_SUCCESS) {
        modex_take_blobs(&round->set, 0, blob.bytes, blob.size, &nodes);
        free(blob.bytes);
    }
    PMIx_Data_buffer_destruct(&buffer);
}

static struct procs proposed_order(const struct construct_outcome *outcome,
                                   const struct collective *round)
{
    if (outcome->sum.order.count > 0)
        return outcome->sum.order;
    if (round->lead)
        return group_call_in(round->lead)->members;
    return (struct procs){round->set.procs, round->set.count};
}

static bool has_come(const struct construct_outcome *outcome, const struct procset *present,
                     const pmix_proc_t *proc)
{
    if (procset_has(present, proc->nspace, proc->rank))
        return true;
    /* Without the other nodes' word, their processes are taken to be present. */
    return !outcome->is_shared && !local_client_find(proc) && !jobs_departed(proc->nspace);
}

/* `allowed` is the host's membership, or empty if it has given none. */
static void mark_present(struct construct_outcome *outcome, const struct procset *present,
                         const struct procset *allowed)
{
    for (size_t i = 0; i < proc_list_size(&outcome->proposed); i++) {
        pmix_proc_t proc = proc_list_at(&outcome->proposed, i);

        if (allowed->count > 0 && !procset_has(allowed, proc.nspace, proc.rank))
            continue;
        if (has_come(outcome, present, &proc))
            outcome->proposed.states[i] = PROPOSED_PRESENT;
    }
}

static pmix_status_t find_members(struct construct_outcome *outcome, const struct collective *round)
{
    const pmix_value_t *membership = infos_find(outcome->host_results, PMIX_GROUP_MEMBERSHIP);
    struct buf *came = &outcome->sum.present;
    struct procset present = {(pmix_proc_t *)came->bytes, came->size / sizeof(pmix_proc_t)};
    struct procset allowed;
    size_t count;

    *came = (struct buf){0}; /* `present` has taken it over */
    const pmix_proc_t *listed = value_procs(membership, &count);
    pmix_status_t status = procset_copy(&allowed, listed, count);
    if (status == PMIX_SUCCESS)
        status = procset_normalize(&present);
    if (status == PMIX_SUCCESS)
        status = proc_list_add(&outcome->proposed, proposed_order(outcome, round), PROPOSED_ABSENT);
    if (status == PMIX_SUCCESS) {
        mark_present(outcome, &present, &allowed);
        status = proc_list_select(&outcome->proposed, PROPOSED_PRESENT, &outcome->members);
    }
    free(present.procs);
    free(allowed.procs);
    return status;
}

pmix_status_t outcome_read(struct construct_outcome *outcome, const struct collective *round,
                           const struct buf *own, const struct exchange_answer *answer)
{
    struct contributions *sum = &outcome->sum;
    const struct buf *blobs = &sum->blobs.buf;
    size_t nodes;

    *outcome = (struct construct_outcome){.host_results = answer->results};
    take_job_info(round, infos_find(answer->results, PMIX_GROUP_JOB_INFO));
    if (answer->can_confirm)
        sum->flags = GROUP_CONFIRMS;

    pmix_status_t status = contributions_add(sum, answer->data, answer->size);
    outcome->is_shared = !round->crosses_nodes || sum->has_own || sum->has_others;
    if (status == PMIX_SUCCESS && !sum->has_own)
        status = contributions_add(sum, own->bytes, own->size);
    if (status == PMIX_SUCCESS)
        status = modex_take_blobs(&round->set, round->hash, blobs->bytes, blobs->size, &nodes);
    if (status == PMIX_SUCCESS)
        status = modex_publish_set(&round->set);
    if (status == PMIX_SUCCESS)
        status = find_members(outcome, round);
    return status;
}

/* The server's random id keeps this node's numbers apart from others', and the high bit keeps them
 * apart from a host's. */
static size_t next_local_id(void)
{
    static size_t issued;
    uint64_t base = (server.id >> 2) | ((uint64_t)1 << 62);

    issued++;
    return (size_t)base + issued;
}

void outcome_choose_id(struct construct_outcome *outcome, const struct collective *round)
{
    const pmix_value_t *given = infos_find(outcome->host_results, PMIX_GROUP_CONTEXT_ID);
    int64_t number;

    outcome->has_id = true;
    if (given && given->type == PMIX_SIZE)
        outcome->context_id = given->data.size;
    else if (value_integer(given, &number))
        outcome->context_id = (size_t)number;
    else if (outcome->sum.flags & GROUP_ASSIGNS_ID && !round->crosses_nodes)
        outcome->context_id = next_local_id();
    else
        outcome->has_id = false;
}

/* Whether the host's result was for the server, or is replaced by the server's own. */
static bool is_ours(const pmix_info_t *result)
{
    static const char *const keys[] = {
        PMIX_GROUP_CONTEXT_ID, PMIX_GROUP_MEMBERSHIP, PMIX_GROUP_ID,
        PMIX_GROUP_ENDPT_DATA, PMIX_GROUP_JOB_INFO,
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(result->key, keys[i]) == 0)
            return true;
    }
    return false;
}

struct info_array outcome_results(const struct construct_outcome *outcome, const char *name)
{
    pmix_data_array_t members = procs_as_array(outcome->members);
    struct info_array results = {0};

    if (outcome->has_id)
        info_array_add(&results, PMIX_GROUP_CONTEXT_ID, &outcome->context_id, PMIX_SIZE);
    info_array_add(&results, PMIX_GROUP_MEMBERSHIP, &members, PMIX_DATA_ARRAY);
    info_array_add(&results, PMIX_GROUP_ID, name, PMIX_STRING);
    for (size_t i = 0; i < outcome->host_results.count; i++) {
        const pmix_info_t *result = &outcome->host_results.items[i];

        if (!is_ours(result))
            info_array_copy(&results, (struct infos){result, 1});
    }
    return results;
}

void outcome_free(struct construct_outcome *outcome)
{
    contributions_free(&outcome->sum);
    proc_list_free(&outcome->proposed);
    procs_free(outcome->members);
}
