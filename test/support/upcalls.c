/* The test host's upcalls. Each becomes a message to the hub, whose answer goes back to the library
 * in the cluster's style. Every node holds a copy of all published names; ranges and persistence
 * are left to pmixrun. */
#include "support/hub.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Keeps an event that came from another node from being passed on again. */
#define RELAYED "test.relayed"

/* An upcall that has not been answered. One of the callbacks is set. */
struct call {
    pmix_op_cbfunc_t op;
    pmix_modex_cbfunc_t modex;
    pmix_info_cbfunc_t group;
    pmix_spawn_cbfunc_t spawn;
    pmix_lookup_cbfunc_t lookup;
    void *context;

    unsigned long id;
    enum answer_style style;
    bool wants_context_id;
    pmix_nspace_t spawned;
    char **keys;
    bool waits_for_keys;
    struct message answer; /* owns its data */
    bool answered;
    struct list link;
};

struct host_calls host_calls;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static struct list calls;
static pmix_pdata_t *names;
static size_t nnames;
static atomic_int lent;

static void release_bytes(void *bytes)
{
    free(bytes);
    lent--;
}

static void release_results(void *results)
{
    PMIx_Info_free(results, 2);
    lent--;
}

void check_releases(void)
{
    CHECK_EQ(lent, 0);
}

static char *copy_of(const char *bytes, size_t size)
{
    char *copy = malloc(size + 1);

    CHECK(copy);
    return size ? memcpy(copy, bytes, size) : copy;
}

static void give_group_results(const struct call *call)
{
    const struct message *answer = &call->answer;
    pmix_byte_object_t data = {(char *)answer->data, answer->size};
    pmix_info_t *results = PMIx_Info_create(2);
    size_t count = 0, id = (size_t)answer->number;

    if (call->wants_context_id && answer->status == PMIX_SUCCESS)
        CHECK_OK(PMIx_Info_load(&results[count++], PMIX_GROUP_CONTEXT_ID, &id, PMIX_SIZE));
    if (data.size)
        CHECK_OK(PMIx_Info_load(&results[count++], PMIX_GROUP_ENDPT_DATA, &data, PMIX_BYTE_OBJECT));
    lent++;
    call->group(answer->status, results, count, call->context, release_results, results);
}

/* Only the service thread changes `names`, and only it comes here. */
static size_t find_names(char **keys, pmix_pdata_t found[])
{
    size_t count = 0;

    for (; *keys; keys++) {
        size_t i = 0;

        while (i < nnames && strcmp(names[i].key, *keys) != 0)
            i++;
        if (i < nnames && found)
            found[count] = names[i];
        count += i < nnames;
    }
    return count;
}

static void give_names(const struct call *call)
{
    pmix_pdata_t *found = calloc((size_t)PMIx_Argv_count(call->keys), sizeof *found);

    CHECK(found);
    size_t count = find_names(call->keys, found);
    call->lookup(count ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, found, count, call->context);
    free(found);
}

static void call_back(struct call *call)
{
    const struct message *answer = &call->answer;

    if (call->op) {
        call->op(answer->status, call->context);
    } else if (call->modex) {
        char *data = copy_of(answer->data, answer->size);

        lent++;
        call->modex(answer->status, data, answer->size, call->context, release_bytes, data);
    } else if (call->group) {
        give_group_results(call);
    } else if (call->spawn) {
        call->spawn(answer->status, call->spawned, call->context);
    } else if (call->lookup) {
        give_names(call);
    }
}

static void free_call(struct call *call)
{
    free((char *)call->answer.data);
    PMIx_Argv_free(call->keys);
    free(call);
}

static bool is_ready(const struct call *call)
{
    return call->answered && call->style == ANSWER_FROM_THREAD &&
           (!call->waits_for_keys ||
            find_names(call->keys, NULL) == (size_t)PMIx_Argv_count(call->keys));
}

static void call_back_ready(void)
{
    struct list ready = {0};

    pthread_mutex_lock(&lock);
    for (struct list *link = list_first(&calls), *next; link; link = next) {
        next = list_next(&calls, link);
        if (is_ready(CONTAINER_OF(link, struct call, link))) {
            list_remove(link);
            list_append(&ready, link);
        }
    }
    pthread_mutex_unlock(&lock);
    for (struct list *link; (link = list_pop(&ready));) {
        call_back(CONTAINER_OF(link, struct call, link));
        free_call(CONTAINER_OF(link, struct call, link));
    }
}

void on_answer(const struct message *answer)
{
    pthread_mutex_lock(&lock);
    for (struct list *link = list_first(&calls); link; link = list_next(&calls, link)) {
        struct call *call = CONTAINER_OF(link, struct call, link);

        if (call->id == answer->call) {
            call->answer = *answer;
            call->answer.data = copy_of(answer->data, answer->size);
            call->answered = true;
        }
    }
    pthread_cond_broadcast(&news);
    pthread_mutex_unlock(&lock);
    call_back_ready();
}

static pmix_status_t answer_inside_upcall(struct call *call)
{
    pthread_mutex_lock(&lock);
    while (!call->answered)
        pthread_cond_wait(&news, &lock);
    list_remove(&call->link);
    pthread_mutex_unlock(&lock);

    pmix_status_t status = call->answer.status;
    bool needs_callback = status == PMIX_SUCCESS && !call->op;
    bool returns =
        call->style == ANSWER_BOTH || (call->style == ANSWER_BY_RETURN && !needs_callback);

    if (call->style != ANSWER_BY_RETURN || needs_callback)
        call_back(call);
    if (call->style == ANSWER_TWICE)
        call_back(call);
    free_call(call);
    if (!returns)
        return PMIX_SUCCESS;
    return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
}

/* Returns what the upcall should return. */
static pmix_status_t ask(struct message request, struct call model)
{
    static unsigned long ids;
    struct call *call = malloc(sizeof *call);

    CHECK(call);
    *call = model;
    pthread_mutex_lock(&lock);
    request.call = call->id = ++ids;
    list_append(&calls, &call->link);
    pthread_mutex_unlock(&lock);
    tell_hub(request);
    return model.style == ANSWER_FROM_THREAD ? PMIX_SUCCESS : answer_inside_upcall(call);
}

static struct call op_call(pmix_op_cbfunc_t done, void *context)
{
    return (struct call){.op = done, .context = context, .style = cluster.answers};
}

/* A request that the hub just sends back, so that its answer takes the same path as any other. */
static struct message echo(void)
{
    return (struct message){.kind = MESSAGE_ANSWER, .node = this_node};
}

static pmix_status_t ask_with_items(struct message request, struct call call, const void *items,
                                    size_t count, pmix_data_type_t type)
{
    pmix_data_buffer_t buffer = {0};

    CHECK_OK(PMIx_Data_pack(NULL, &buffer, &count, 1, PMIX_SIZE));
    if (count)
        CHECK_OK(PMIx_Data_pack(NULL, &buffer, (void *)items, (int32_t)count, type));
    request.data = buffer.base_ptr;
    request.size = buffer.bytes_used;
    pmix_status_t status = ask(request, call);
    PMIx_Data_buffer_destruct(&buffer);
    return status;
}

/* The array has room for one more. */
void *unpack_items(const struct message *message, pmix_data_type_t type, size_t item_size,
                   size_t *count)
{
    pmix_data_buffer_t buffer = {0};

    CHECK_OK(PMIx_Data_embed(&buffer, &(pmix_byte_object_t){(char *)message->data, message->size}));
    CHECK_OK(PMIx_Data_unpack(NULL, &buffer, count, &(int32_t){1}, PMIX_SIZE));
    void *items = calloc(*count + 1, item_size);
    CHECK(items);
    if (*count)
        CHECK_OK(PMIx_Data_unpack(NULL, &buffer, items, &(int32_t){(int32_t)*count}, type));
    PMIx_Data_buffer_destruct(&buffer);
    return items;
}

static pmix_status_t client_connected(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                      void *context)
{
    (void)proc, (void)object;
    host_calls.client_connected++;
    return ask(echo(), op_call(done, context));
}

static pmix_status_t client_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                      void *context)
{
    (void)proc, (void)object;
    host_calls.client_finalized++;
    return ask(echo(), op_call(done, context));
}

static pmix_status_t abort_cluster(const pmix_proc_t *proc, void *object, int status,
                                   const char text[], pmix_proc_t procs[], size_t nprocs,
                                   pmix_op_cbfunc_t done, void *context)
{
    (void)object, (void)procs, (void)nprocs;
    host_calls.abort++;
    fprintf(stderr, "rank %u of %s aborted with %d: %s\n", proc->rank, proc->nspace, status,
            text ? text : "");
    return ask((struct message){.kind = MESSAGE_ABORT, .number = status}, op_call(done, context));
}

static struct message collective(enum message_kind kind, const pmix_proc_t procs[], size_t nprocs,
                                 const pmix_info_t info[], size_t ninfo)
{
    const pmix_value_t *local = find_info(info, ninfo, PMIX_LOCAL_COLLECTIVE_STATUS);

    return (struct message){.kind = kind,
                            .procs = procs,
                            .nprocs = nprocs,
                            .status = local ? local->data.status : PMIX_SUCCESS};
}

static pmix_status_t fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                           size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                           void *context)
{
    struct message request = collective(MESSAGE_FENCE, procs, nprocs, info, ninfo);

    host_calls.fence_nb++;
    host_calls.fence_bytes += size;
    request.data = data;
    request.size = size;
    pmix_status_t status =
        ask(request, (struct call){.modex = done, .context = context, .style = cluster.answers});
    free(data);
    return status;
}

static pmix_status_t connect_procs(const pmix_proc_t procs[], size_t nprocs,
                                   const pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t done,
                                   void *context)
{
    host_calls.connect++;
    return ask(collective(MESSAGE_CONNECT, procs, nprocs, info, ninfo), op_call(done, context));
}

static pmix_status_t disconnect_procs(const pmix_proc_t procs[], size_t nprocs,
                                      const pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t done,
                                      void *context)
{
    host_calls.disconnect++;
    return ask(collective(MESSAGE_DISCONNECT, procs, nprocs, info, ninfo), op_call(done, context));
}

static pmix_status_t group(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[],
                           size_t nprocs, const pmix_info_t info[], size_t ninfo,
                           pmix_info_cbfunc_t done, void *context)
{
    const pmix_value_t *data = find_info(info, ninfo, PMIX_GROUP_ENDPT_DATA);
    struct message request =
        collective(operation == PMIX_GROUP_CONSTRUCT ? MESSAGE_CONSTRUCT : MESSAGE_DESTRUCT, procs,
                   nprocs, info, ninfo);

    host_calls.group++;
    PMIx_Load_nspace(request.name, name);
    request.number = find_info(info, ninfo, PMIX_GROUP_FT_COLLECTIVE) != NULL;
    if (data) {
        request.data = data->data.bo.bytes;
        request.size = data->data.bo.size;
    }
    return ask(request,
               (struct call){
                   .group = done,
                   .context = context,
                   .style = cluster.answers,
                   .wants_context_id = find_info(info, ninfo, PMIX_GROUP_ASSIGN_CONTEXT_ID),
               });
}

static pmix_status_t direct_modex(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                  pmix_modex_cbfunc_t done, void *context)
{
    (void)info, (void)ninfo;
    host_calls.direct_modex++;
    return ask((struct message){.kind = MESSAGE_FETCH, .procs = proc, .nprocs = 1},
               (struct call){.modex = done, .context = context});
}

static void send_fetched(pmix_status_t status, char *data, size_t size, void *context)
{
    struct message *reply = context;

    reply->status = status;
    reply->data = data;
    reply->size = size;
    tell_hub(*reply);
    free(reply);
}

void on_fetch(const struct message *fetch)
{
    struct message *reply = malloc(sizeof *reply);

    CHECK(reply);
    *reply = (struct message){.kind = MESSAGE_ANSWER, .node = fetch->node, .call = fetch->call};
    pmix_status_t status = PMIx_server_dmodex_request(fetch->procs, send_fetched, reply);
    if (status != PMIX_SUCCESS)
        send_fetched(status, NULL, 0, reply);
}

static pmix_status_t notify_event(pmix_status_t code, const pmix_proc_t *source,
                                  pmix_data_range_t range, pmix_info_t info[], size_t ninfo,
                                  pmix_op_cbfunc_t done, void *context)
{
    if (find_info(info, ninfo, RELAYED))
        return PMIX_OPERATION_SUCCEEDED;
    host_calls.notify_event++;
    return ask_with_items(
        (struct message){
            .kind = MESSAGE_EVENT, .status = code, .number = range, .procs = source, .nprocs = 1},
        op_call(done, context), info, ninfo, PMIX_INFO);
}

static void free_event(pmix_status_t status, void *info)
{
    (void)status;
    PMIx_Data_array_free(info);
}

void on_event(const struct message *event)
{
    pmix_data_range_t range = (pmix_data_range_t)event->number;

    if (event->node != this_node && range != PMIX_RANGE_RM && range != PMIX_RANGE_LOCAL) {
        pmix_data_array_t *array = calloc(1, sizeof *array);

        CHECK(array);
        pmix_info_t *info = unpack_items(event, PMIX_INFO, sizeof *info, &array->size);
        info[array->size++] = (pmix_info_t)FLAG(RELAYED);
        array->type = PMIX_INFO;
        array->array = info;
        CHECK_OK(PMIx_Notify_event(event->status, event->procs, range, info, array->size,
                                   free_event, array));
    }
    acknowledge(event);
}

static pmix_status_t publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                             pmix_op_cbfunc_t done, void *context)
{
    host_calls.publish++;
    return ask_with_items((struct message){.kind = MESSAGE_PUBLISH, .procs = proc, .nprocs = 1},
                          op_call(done, context), info, ninfo, PMIX_INFO);
}

void on_publish(const struct message *message)
{
    size_t count;
    pmix_info_t *info = unpack_items(message, PMIX_INFO, sizeof *info, &count);

    names = reallocarray(names, nnames + count + 1, sizeof *names);
    CHECK(names);
    for (size_t i = 0; i < count; i++) {
        if (PMIx_Check_reserved_key(info[i].key))
            continue;
        names[nnames] = (pmix_pdata_t){.proc = *message->procs};
        PMIx_Load_key(names[nnames].key, info[i].key);
        CHECK_OK(PMIx_Value_xfer(&names[nnames++].value, &info[i].value));
    }
    PMIx_Info_free(info, count);
    call_back_ready();
    acknowledge(message);
}

static pmix_status_t lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                            size_t ninfo, pmix_lookup_cbfunc_t done, void *context)
{
    (void)proc;
    host_calls.lookup++;
    return ask(echo(), (struct call){.lookup = done,
                                     .context = context,
                                     .keys = PMIx_Argv_copy(keys),
                                     .waits_for_keys = find_info(info, ninfo, PMIX_WAIT)});
}

static pmix_status_t unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t ninfo, pmix_op_cbfunc_t done, void *context)
{
    (void)info, (void)ninfo;
    host_calls.unpublish++;
    return ask_with_items((struct message){.kind = MESSAGE_UNPUBLISH, .procs = proc, .nprocs = 1},
                          op_call(done, context), keys, (size_t)PMIx_Argv_count(keys), PMIX_STRING);
}

void on_unpublish(const struct message *message)
{
    size_t count;
    char **keys = unpack_items(message, PMIX_STRING, sizeof *keys, &count);

    for (size_t i = nnames; i-- > 0;) {
        bool named = count == 0;

        for (size_t k = 0; k < count; k++)
            named |= strcmp(keys[k], names[i].key) == 0;
        if (named && PMIx_Check_procid(&names[i].proc, message->procs)) {
            PMIx_Value_destruct(&names[i].value);
            names[i] = names[--nnames];
        }
    }
    PMIx_Argv_free(keys);
    acknowledge(message);
}

static pmix_status_t spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t ninfo,
                           const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t done,
                           void *context)
{
    struct message request = {.kind = MESSAGE_SPAWN, .procs = parent, .nprocs = 1};
    struct call call = {.spawn = done, .context = context};

    (void)info, (void)ninfo;
    snprintf(request.name, sizeof request.name, "spawned%d@%d", this_node, ++host_calls.spawn);
    PMIx_Load_nspace(call.spawned, request.name);
    for (size_t i = 0; i < napps; i++) {
        if (apps[i].maxprocs < 1)
            return PMIX_ERR_BAD_PARAM;
        if (!apps[i].cmd || (strchr(apps[i].cmd, '/') && access(apps[i].cmd, X_OK) != 0))
            return PMIX_ERR_JOB_EXE_NOT_FOUND;
        request.number += apps[i].maxprocs;
    }
    return ask_with_items(request, call, apps, napps, PMIX_APP);
}

static void tool_connected(pmix_info_t *info, size_t ninfo, pmix_tool_connection_cbfunc_t done,
                           void *context)
{
    pmix_proc_t tool = {0};

    (void)info, (void)ninfo;
    snprintf(tool.nspace, sizeof tool.nspace, "tool%d", host_calls.tool_connected++);
    done(PMIX_SUCCESS, &tool, context);
}

const pmix_server_module_t host_module = {
    .client_connected = client_connected,
    .client_finalized = client_finalized,
    .abort = abort_cluster,
    .fence_nb = fence,
    .direct_modex = direct_modex,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
    .spawn = spawn,
    .connect = connect_procs,
    .disconnect = disconnect_procs,
    .notify_event = notify_event,
    .tool_connected = tool_connected,
    .group = group,
};
