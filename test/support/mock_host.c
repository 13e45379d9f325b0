#include "support/mock_host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Parts of a blob. */
#define FAR_HEAD "\x04\x07"
#define FAR_RECORD                                                                                 \
    "\x02\x01\x01\xc4\x0f\x03\xa5word\0\xc4\x06\x03\xa4"                                           \
    "far\0"

#define WRITE(file, literal) fwrite(literal, 1, sizeof(literal) - 1, file)

/* Of an unsigned number in msgpack, from its first byte. */
static size_t number_size(const char *number)
{
    unsigned char first = (unsigned char)*number;

    return first < 0x80 ? 1 : 1 + (1U << (first - 0xcc));
}

/* Answers with our own blob, if any, and the other node's. `fence` is an encoded number. */
static pmix_status_t add_far_blob(const char *own, size_t own_size, const char *fence,
                                  const char *nspace, pmix_modex_cbfunc_t done, void *context)
{
    char *blobs;
    size_t size;
    FILE *file = open_memstream(&blobs, &size);

    if (!file)
        return PMIX_ERR_NOMEM;
    fwrite(own, 1, own_size, file);
    WRITE(file, FAR_HEAD);
    fwrite(fence, 1, number_size(fence), file);
    WRITE(file, "\x00\x01\x00\x00\xc5");
    fprintf(file, "%c%c%s%c", (int)(strlen(nspace) + 1) >> 8, (int)strlen(nspace) + 1, nspace, 0);
    WRITE(file, FAR_RECORD "\x00");
    if (fclose(file) != 0)
        return PMIX_ERR_NOMEM;
    done(PMIX_SUCCESS, blobs, size, context, NULL, NULL);
    free(blobs);
    return PMIX_SUCCESS;
}

static pmix_status_t fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                           size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                           void *context)
{
    const char *node = data + 1;
    pmix_status_t status =
        add_far_blob(data, size, node + number_size(node), procs->nspace, done, context);

    (void)nprocs, (void)info, (void)ninfo;
    free(data);
    return status;
}

static pmix_status_t direct_modex(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                  pmix_modex_cbfunc_t done, void *context)
{
    (void)info, (void)ninfo;
    return proc->rank == 1 ? add_far_blob("", 0, "", proc->nspace, done, context)
                           : PMIX_ERR_NOT_FOUND;
}

/* Whatever the first key, it is found. */
static pmix_status_t lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                            size_t ninfo, pmix_lookup_cbfunc_t done, void *context)
{
    pmix_pdata_t found = {*proc, .value = {PMIX_STRING, .data.string = "found"}};

    (void)info, (void)ninfo;
    PMIx_Load_key(found.key, keys ? keys[0] : NULL);
    done(PMIX_SUCCESS, &found, 1, context);
    return PMIX_SUCCESS;
}

static pmix_status_t spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t ninfo,
                           const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t done,
                           void *context)
{
    (void)parent, (void)info, (void)ninfo, (void)apps, (void)napps;
    done(PMIX_SUCCESS, (pmix_nspace_t){"spawned"}, context);
    return PMIX_SUCCESS;
}

static pmix_status_t query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                           pmix_info_cbfunc_t done, void *context)
{
    pmix_info_t answer = {.value = {PMIX_STRING, .data.string = "answer"}};

    (void)proc, (void)count;
    PMIx_Load_key(answer.key, queries->keys[0]);
    done(PMIX_SUCCESS, &answer, 1, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t group(pmix_group_operation_t operation, char name[], const pmix_proc_t procs[],
                           size_t nprocs, const pmix_info_t info[], size_t ninfo,
                           pmix_info_cbfunc_t done, void *context)
{
    pmix_info_t id = {PMIX_GROUP_CONTEXT_ID, .value = {PMIX_SIZE, .data.size = 1}};

    (void)operation, (void)name, (void)procs, (void)nprocs, (void)info, (void)ninfo;
    done(PMIX_SUCCESS, &id, 1, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                             pmix_op_cbfunc_t done, void *context)
{
    (void)proc, (void)info, (void)ninfo, (void)done, (void)context;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t ninfo, pmix_op_cbfunc_t done, void *context)
{
    (void)keys;
    return publish(proc, info, ninfo, done, context);
}

static pmix_status_t meet(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                          size_t ninfo, pmix_op_cbfunc_t done, void *context)
{
    (void)nprocs;
    return publish(procs, info, ninfo, done, context);
}

static pmix_status_t notify_event(pmix_status_t code, const pmix_proc_t *source,
                                  pmix_data_range_t range, pmix_info_t info[], size_t ninfo,
                                  pmix_op_cbfunc_t done, void *context)
{
    (void)code, (void)range;
    return publish(source, info, ninfo, done, context);
}

static pmix_status_t pull(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                          size_t ninfo, pmix_iof_channel_t channels, pmix_op_cbfunc_t done,
                          void *context)
{
    (void)channels;
    return meet(procs, nprocs, info, ninfo, done, context);
}

const pmix_server_module_t mock_module = {
    .fence_nb = fence,
    .direct_modex = direct_modex,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
    .spawn = spawn,
    .connect = meet,
    .disconnect = meet,
    .notify_event = notify_event,
    .query = query,
    .iof_pull = pull,
    .group = group,
};

pmix_status_t mock_register(const char *nspace)
{
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = 2}};
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, 0);
    pmix_status_t status = PMIx_server_register_nspace(proc.nspace, 1, &size, 1, NULL, NULL);
    if (status == PMIX_OPERATION_SUCCEEDED)
        status = PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL);
    return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}
