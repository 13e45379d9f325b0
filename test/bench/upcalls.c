/* The bench host's module: see upcalls.h. The library calls it from one thread. */
#include "upcalls.h"

#include "job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OWN_BLOB_ROOM = 1 << 20
};

static char *remote_blobs; /* followed by room for ours, so that no fence pays for a copy */
static size_t remote_size;
static int saved_blobs = -1;
static bool reports_blobs;
static int other_host = -1;
static bool is_first_to_send;
static pmix_pdata_t published; /* the latest, which is all that the benchmark looks up */

void upcalls_load_blobs(const char *path)
{
    FILE *file = fopen(path, "re");
    struct stat status;

    require(file && fstat(fileno(file), &status) == 0, path);
    remote_size = status.st_size;
    remote_blobs = allocate(remote_size + OWN_BLOB_ROOM, 1);
    require(fread(remote_blobs, 1, remote_size, file) == remote_size, path);
    fclose(file);
}

void upcalls_save_blobs(const char *path)
{
    saved_blobs = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    require(saved_blobs >= 0, path);
}

void upcalls_report_blobs(void)
{
    reports_blobs = true;
}

void upcalls_trade_blobs(int socket, bool sends_first)
{
    other_host = socket;
    is_first_to_send = sends_first;
}

static void send_blob(const char *blob, size_t size)
{
    require(write(other_host, &size, sizeof size) == sizeof size, "sending a blob");
    require(write(other_host, blob, size) == (ssize_t)size, "sending a blob");
}

static void receive_exactly(void *bytes, size_t size)
{
    if (recv(other_host, bytes, size, MSG_WAITALL) != (ssize_t)size)
        fail("the other node has gone");
}

/* Gives the blob the other host's at its end. */
static void trade_blobs(char **blob, size_t *size)
{
    size_t their_size;

    if (is_first_to_send)
        send_blob(*blob, *size);
    receive_exactly(&their_size, sizeof their_size);
    *blob = realloc(*blob, *size + their_size);
    require(*blob, "realloc");
    receive_exactly(*blob + *size, their_size);
    if (!is_first_to_send)
        send_blob(*blob, *size);
    *size += their_size;
}

static pmix_status_t on_client(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                               void *context)
{
    (void)proc, (void)object, (void)done, (void)context;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, char *blob, size_t size, pmix_modex_cbfunc_t done,
                              void *context)
{
    (void)procs, (void)nprocs, (void)info, (void)ninfo;
    if (saved_blobs >= 0)
        require(write(saved_blobs, blob, size) == (ssize_t)size, "saving a blob");
    if (reports_blobs)
        report("blob", (double)size);
    if (other_host >= 0)
        trade_blobs(&blob, &size);
    if (!remote_blobs) {
        done(PMIX_SUCCESS, blob, size, context, free, blob);
        return PMIX_SUCCESS;
    }
    if (size > OWN_BLOB_ROOM)
        fail("a blob of %zu bytes is too large", size);
    memcpy(remote_blobs + remote_size, blob, size);
    done(PMIX_SUCCESS, remote_blobs, remote_size + size, context, free, blob);
    return PMIX_SUCCESS;
}

static pmix_status_t on_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t done, void *context)
{
    for (size_t i = 0; i < ninfo; i++) {
        if (strncmp(info[i].key, JOB_KEY, strlen(JOB_KEY)) != 0)
            continue;
        PMIx_Value_destruct(&published.value);
        published.proc = *proc;
        memcpy(published.key, info[i].key, sizeof published.key);
        check(PMIx_Value_xfer(&published.value, &info[i].value), "PMIx_Value_xfer");
    }
    done(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

static pmix_status_t on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t ninfo, pmix_lookup_cbfunc_t done, void *context)
{
    (void)proc, (void)info, (void)ninfo;
    if (strcmp(keys[0], published.key) != 0)
        return PMIX_ERR_NOT_FOUND;
    done(PMIX_SUCCESS, &published, 1, context);
    return PMIX_SUCCESS;
}

pmix_server_module_t upcalls = {
    .client_connected = on_client,
    .client_finalized = on_client,
    .fence_nb = on_fence,
    .publish = on_publish,
    .lookup = on_lookup,
};
