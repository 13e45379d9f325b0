/* The limits of many seconds. This program gives the library a clock that it can put forward. */
#include "../../lib/base/limits.h"

#include "support/mock_host.h"
#include "support/peers.h"
#include "support/raw.h"
#include "support/scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <uvpmix.h>

#define OVERRIDE __attribute__((visibility("default"), no_sanitize("address", "thread")))

enum {
    NOBODY = 65534
};

static atomic_int skipped;

OVERRIDE int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (result == 0 && (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE))
        now->tv_sec += skipped;
    return result;
}

/* The server looks at its timers between two calls. */
static void wake_server(void)
{
    for (int i = 0; i < 2; i++)
        PMIx_server_deregister_client(proc_of("nobody", 0), NULL, NULL);
}

static void skip(int seconds)
{
    wake_server();
    skipped += seconds;
    wake_server();
}

static void start_host(const pmix_server_module_t *module)
{
    cap_memory_and_time(64);
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)module, NULL, 0));
    CHECK_OK(mock_register("job0"));
}

static bool is_readable(int fd)
{
    wake_server();
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) == 1;
}

static void expect_answer_after(int fd, int seconds)
{
    skip(seconds / 2);
    CHECK(!is_readable(fd));
    skip(seconds / 2);
    patience = seconds / 3.0;
    EVENTUALLY(is_readable(fd));
}

SCENARIO(keep_silent)
{
    int silent = dial();

    close(greet());
    mark("accepted");
    await_mark("half time");
    CHECK_EQ(poll(&(struct pollfd){silent, POLLIN, 0}, 1, 0), 0);
    mark("waiting");
    CHECK_EQ(poll(&(struct pollfd){silent, POLLIN, 0}, 1, LIMIT_HELLO_SECONDS * 1000 / 3), 1);
    await_close(silent);
}

SCENARIO(wait_for_a_hello)
{
    start_host(&mock_module);

    pid_t client = start_client(proc_of("job0", 0), keep_silent);
    await_mark("accepted");
    skip(LIMIT_HELLO_SECONDS / 2);
    mark("half time");
    await_mark("waiting");
    skip(LIMIT_HELLO_SECONDS / 2);
    await_client(client);
    CHECK_OK(PMIx_server_finalize());
}

Test(deadlines, a_connection_that_never_speaks_is_closed)
{
    RUN_OK("%s", scenario_command(wait_for_a_hello));
}

SCENARIO(come_unregistered)
{
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_TIMEOUT);
    mark("refused");
}

SCENARIO(never_register)
{
    start_host(&mock_module);

    pid_t client = start_client(proc_of("unknown", 0), come_unregistered);
    /* Each skip also uses up patience, and the client may be slow to start. */
    patience *= 100 * LIMIT_HELLO_SECONDS;
    EVENTUALLY((skip(1), marked("refused")));
    CHECK(skipped >= LIMIT_HELLO_SECONDS / 2);
    await_client(client);
    CHECK_OK(PMIx_server_finalize());
}

Test(deadlines, a_rank_that_is_never_registered_is_refused)
{
    RUN_OK("%s", scenario_command(never_register));
}

static pmix_status_t never_answer(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                  pmix_modex_cbfunc_t done, void *context)
{
    (void)proc, (void)info, (void)ninfo, (void)done, (void)context;
    mark("asked");
    return PMIX_SUCCESS;
}

static const char *hear(int fd)
{
    char reply[256] = "";

    CHECK(recv(fd, reply, sizeof reply - 1, 0) > 0);
    return textf("%s", reply);
}

SCENARIO(connect_to_a_silent_job)
{
    char **env = NULL;
    int fd;

    start_host(&(pmix_server_module_t){.direct_modex = never_answer});
    CHECK_OK(uvpmix_server_setup_pmi(proc_of("job0", 0), &env, &fd));
    PMIx_Argv_free(env);
    CHECK(send_bytes(fd, BYTES("cmd=init pmi_version=2\n")));
    CHECK_CONTAINS(hear(fd), "rc=0");
    CHECK(send_bytes(fd, BYTES("26    cmd=job-connect;jobid=far;")));
    await_mark("asked");
    expect_answer_after(fd, LIMIT_PMI_FETCH_SECONDS);
    CHECK_CONTAINS(hear(fd), "rc=1;errmsg=PMIX_ERR_TIMEOUT;");
    CHECK_OK(PMIx_server_finalize());
}

Test(deadlines, a_pmi_rank_stops_waiting_for_another_job)
{
    RUN_OK("%s", scenario_command(connect_to_a_silent_job));
}

static _Atomic pid_t *hanging; /* shared with the children that run as a user */

/* A file system that does not answer. */
OVERRIDE int unlink(const char *path)
{
    if (hanging && strcmp(path, "/hangs") == 0) {
        *hanging = (pid_t)syscall(SYS_getpid);
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    }
    return unlinkat(AT_FDCWD, path, 0);
}

SCENARIO(leave_a_file_that_hangs)
{
    CHECK(setresgid(NOBODY, NOBODY, NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0);
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(
        PMIx_Job_control(&me, 1, INFOS(TEXT_INFO(PMIX_REGISTER_CLEANUP, "/hangs")), NULL, NULL));
    _exit(EXIT_SUCCESS);
}

static pid_t start_work_that_hangs(const char *job)
{
    const pmix_proc_t *rank = proc_of(job, 0);

    *hanging = 0;
    CHECK_OK(PMIx_server_register_nspace(rank->nspace, 1, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_server_register_client(rank, NOBODY, NOBODY, NULL, NULL, NULL));
    await_client(start_client(rank, leave_a_file_that_hangs));
    EVENTUALLY(*hanging);
    return *hanging;
}

SCENARIO(run_work_that_hangs)
{
    hanging =
        mmap(NULL, sizeof *hanging, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(hanging != MAP_FAILED);
    start_host(&mock_module);

    pid_t child = start_work_that_hangs("slow");
    patience = LIMIT_RUN_AS_USER_SECONDS / 3.0;
    skip(LIMIT_RUN_AS_USER_SECONDS / 2);
    CHECK(process_lives(child));
    skip(LIMIT_RUN_AS_USER_SECONDS / 2);
    EVENTUALLY(!process_lives(child));

    /* One that its user stops is not waited for at all. */
    child = start_work_that_hangs("stopped");
    CHECK(kill(child, SIGSTOP) == 0);
    EVENTUALLY(!process_lives(child));
    CHECK_OK(PMIx_server_finalize());
}

Test(deadlines, a_clean_up_that_hangs_is_killed_and_the_next_runs)
{
    need_root();
    RUN_OK("%s", scenario_command(run_work_that_hangs));
}
