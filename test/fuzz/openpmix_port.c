/* Any requests of a client on OpenPMIx, through the port of a running server with a mock host. What
 * comes back is whole frames, no request gets two replies, and once the job has gone the server
 * holds nothing of it.
 *
 * The first byte picks a dialect. Then each frame is a tag in one byte, its body's size in two, and
 * the body. With a first byte that names no dialect, the rest is a hello. */
#include "fuzz.h"
#include "openpmix/hello.h"
#include "openpmix/uri.h"
#include "server/core/job.h"
#include "support/mock_host.h"
#include "wire/loopback.h"

#include <errno.h>
#include <pmix.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 3,
    MOST_FRAMES = 32,
    TAGS = 256,
};

static const struct openpmix_dialect dialects[] = {
    {OPENPMIX_RELEASE(3, 2, 5), .encoding = OPENPMIX_V3},
    {OPENPMIX_RELEASE(4, 2, 2), .encoding = OPENPMIX_V41},
    {OPENPMIX_RELEASE(5, 0, 8), .encoding = OPENPMIX_V41},
    {OPENPMIX_RELEASE(6, 1, 0), .encoding = OPENPMIX_V41},
};
static const char *const releases[] = {"3.2.5", "4.2.2", "5.0.8", "6.1.0"};

/* These can make the server touch a file. So can a spawn, by keys that start so. */
static const uint8_t harmful[] = {OPENPMIX_JOB_CONTROL, OPENPMIX_MONITOR, OPENPMIX_IOF_PULL};
static const char *const output_keys[] = {"pmix.iof", "pmix.out"};

static const pmix_proc_t rank = {"job", 0};
static char folder[] = "/tmp/uvpmix-fuzz.XXXXXX";
static struct openpmix_uri address;

static bool is_harmless(struct openpmix_dialect dialect, const uint8_t *body, size_t size)
{
    struct openpmix_reader in = openpmix_reader_of(dialect, body, size);

    for (size_t i = 0; i < COUNT_OF(output_keys); i++) {
        if (memmem(body, size, output_keys[i], strlen(output_keys[i])))
            return false;
    }
    return !memchr(harmful, openpmix_get_command(&in), sizeof harmful);
}

static pmix_status_t do_nothing(void *unused)
{
    (void)unused;
    return PMIX_SUCCESS;
}

/* The server may have hung up. */
static void send_all(int fd, struct openpmix_writer *out)
{
    REQUIRE(out->error == PMIX_SUCCESS);
    send(fd, out->buf.bytes, out->buf.size, MSG_NOSIGNAL | MSG_DONTWAIT);
    buf_free(&out->buf);
    progress_call(do_nothing, NULL);
}

/* False at the end. The fuzzer's alarm interrupts a read. */
static bool receive(int fd, char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t got = recv(fd, bytes, size, 0);

        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        bytes += got;
        size -= (size_t)got;
    }
    return true;
}

static void send_any_hello(int fd, const uint8_t *data, size_t size)
{
    struct openpmix_writer out = openpmix_writer_of(dialects[0]);
    const uint32_t header[] = {UINT32_MAX, UINT32_MAX, (uint32_t)size, 0};

    openpmix_put_raw(&out, header, sizeof header);
    openpmix_put_raw(&out, data, size);
    send_all(fd, &out);
}

static void greet(int fd, size_t dialect)
{
    struct openpmix_writer out = openpmix_writer_of(dialects[dialect]);
    char answer[OPENPMIX_ANSWER_SIZE];

    openpmix_hello_write(&out, &rank, 0, 0);

    char *release = memmem(out.buf.bytes, out.buf.size, OPENPMIX_OUR_RELEASE, sizeof "5.0.8");
    REQUIRE(release);
    memcpy(release, releases[dialect], sizeof "5.0.8");
    send_all(fd, &out);
    REQUIRE(receive(fd, answer, sizeof answer));
}

static void send_frames(int fd, struct openpmix_dialect dialect, const uint8_t *data, size_t size,
                        unsigned asked[TAGS])
{
    for (int frames = 0; frames < MOST_FRAMES && size >= HEAD_SIZE; frames++) {
        const uint8_t *body = data + HEAD_SIZE;
        uint8_t tag = data[0];
        size_t body_size = (size_t)data[1] << 8 | data[2];

        if (body_size > size - HEAD_SIZE)
            body_size = size - HEAD_SIZE;
        data = body + body_size;
        size -= HEAD_SIZE + body_size;
        if (!is_harmless(dialect, body, body_size))
            continue;

        struct openpmix_writer out = openpmix_frame_start(dialect);
        openpmix_put_raw(&out, body, body_size);
        openpmix_frame_finish(&out, 0, tag, UINT16_MAX);
        send_all(fd, &out);
        asked[tag]++;
    }
}

/* The last frame may be cut off by the server's close. */
static void check_replies(int fd, unsigned asked[TAGS])
{
    char bytes[OPENPMIX_HEADER_SIZE];

    while (receive(fd, bytes, sizeof bytes)) {
        struct openpmix_header header = openpmix_header_read(bytes);
        char *body = malloc(header.size);

        REQUIRE(body && header.index == 0 && header.tag < TAGS);
        if (header.tag != OPENPMIX_TAG_EVENT)
            REQUIRE(header.tag >= OPENPMIX_FIRST_TAG && asked[header.tag]-- > 0);
        receive(fd, body, header.size);
        free(body);
    }
}

/* Also the jobs of other nodes that the requests have made the server hear of. */
static pmix_status_t end_jobs(void *unused)
{
    (void)unused;
    for (const struct job *job; (job = map_next(&server.jobs, &(size_t){0}));)
        PMIx_server_deregister_nspace(job->name, NULL, NULL);
    if (server.peer_count > 1 || server.budget.used > 0)
        return PMIX_ERR_WOULD_BLOCK;
    return PMIX_SUCCESS;
}

static void stop_server(void)
{
    PMIx_server_finalize();
    rmdir(folder);
}

static void start_server(void)
{
    static const char variable[] = "PMIX_SERVER_URI41=";
    pmix_server_module_t module = mock_module;
    pmix_info_t where[] = {
        {PMIX_SERVER_TMPDIR, .value = {PMIX_STRING, .data.string = folder}},
        {PMIX_SOCKET_MODE, .value = {PMIX_UINT32, .data.uint32 = 0700}},
    };
    char **env = NULL;

    REQUIRE(mkdtemp(folder));
    REQUIRE(PMIx_server_init(&module, where, COUNT_OF(where)) == PMIX_SUCCESS);
    unlink(server.socket_path);     /* a tool that came by would count as a peer */
    server.budget.limit = 64 << 20; /* so that requests reach it */
    atexit(stop_server);

    REQUIRE(PMIx_server_setup_fork(&rank, &env) == PMIX_SUCCESS);
    for (char **entry = env; *entry; entry++) {
        if (strncmp(*entry, variable, strlen(variable)) == 0)
            REQUIRE(openpmix_uri_parse(*entry + strlen(variable), &address) == PMIX_SUCCESS);
    }
    PMIx_Argv_free(env);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned asked[TAGS] = {0};

    if (size == 0)
        return 0;
    if (!server_ready())
        start_server();
    REQUIRE(mock_register(rank.nspace) == PMIX_SUCCESS);

    int fd = loopback_connect(address.address, address.port);
    REQUIRE(fd >= 0);
    if (data[0] < COUNT_OF(dialects)) {
        greet(fd, data[0]);
        send_frames(fd, dialects[data[0]], data + 1, size - 1, asked);
        shutdown(fd, SHUT_WR);
        check_replies(fd, asked);
    } else {
        send_any_hello(fd, data + 1, size - 1);
        shutdown(fd, SHUT_WR);
        for (char byte; receive(fd, &byte, 1);)
            continue;
    }
    close(fd);

    /* A leak shows as a run that does not end. */
    while (progress_call(end_jobs, NULL) != PMIX_SUCCESS)
        continue;
    return 0;
}
