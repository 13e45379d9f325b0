/* Each command runs under a keeper: a process that adopts the command's orphans, reports its pid
 * and then its status, and kills all that is left when the test closes their socket or dies. */
#include "support/command.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEEPER_FD = 3,
    SHOWN_BYTES = 6000,
    SHOWN_COMMANDS = 4
};

static struct command *newest;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static pid_t owner;

static void clean_up(void)
{
    if (getpid() != owner)
        return;
    for (struct command *command = newest; command; command = command->older)
        command_kill(command);
    nftw(test_folder(), remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static const char *make_subfolder(const char *folder, const char *name)
{
    const char *path = textf("%s/%s", folder, name);

    /* Some tests start processes as another user. */
    CHECK(mkdir(path, 0) == 0 && chmod(path, 01777) == 0);
    return path;
}

const char *test_folder(void)
{
    if (getenv("TEST_FOLDER"))
        return getenv("TEST_FOLDER");

    char *folder = textf("%s/uvpmix-test.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    CHECK(mkdtemp(folder) && chmod(folder, 0755) == 0);
    setenv("TEST_FOLDER", folder, 1);
    owner = getpid();
    atexit(clean_up);

    make_subfolder(folder, "marks");
    setenv("TMPDIR", make_subfolder(folder, "tmp"), 1);
    CHECK(chdir(make_subfolder(folder, "work")) == 0);
    setenv("PATH",
           textf("%s/tools/pmixrun:%s/tools/pmixctl:%s:/usr/sbin:/sbin", BUILD_DIR, BUILD_DIR,
                 getenv("PATH")),
           1);
    /* With this set, a program that is linked with Criterion takes itself for a worker. */
    unsetenv("BXFI_MAP");
    /* Meson points this at our library, which programs must find without help. */
    unsetenv("LD_LIBRARY_PATH");
    return folder;
}

/* The keeper is the child of a process with threads, so it takes no lock and allocates nothing. */

/* It removes a killed pmixrun's folders, one of which is in /dev/shm, and then ends by itself. */
static bool is_watchdog(const char *pid, size_t digits)
{
    static const char wanted[] = "uvpmix-watchdog\n";
    char path[32] = "/proc/", name[sizeof wanted] = "";

    memcpy(mempcpy(path + strlen(path), pid, digits), "/comm", sizeof "/comm");

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool found = read(fd, name, sizeof name - 1) > 0 && strcmp(name, wanted) == 0;
    close(fd);
    return found;
}

static void kill_children(void)
{
    char list[4096];
    int fd = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    ssize_t size = read(fd, list, sizeof list);
    pid_t pid = 0;

    if (size < 0)
        _exit(EXIT_FAILURE);
    close(fd);
    for (ssize_t i = 0, start = 0; i < size; i++) {
        if (list[i] != ' ') {
            pid = pid * 10 + (list[i] - '0');
        } else if (pid > 0) {
            kill(pid, is_watchdog(list + start, (size_t)(i - start)) ? SIGCONT : SIGKILL);
            pid = 0;
            start = i + 1;
        }
    }
}

static void report(int number)
{
    send(KEEPER_FD, &number, sizeof number, MSG_NOSIGNAL);
}

static void reap(pid_t shell)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == shell)
            report(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
    if (pid < 0)
        _exit(EXIT_SUCCESS);
}

static _Noreturn void become_shell(const char *line)
{
    sigset_t none;

    for (int number = 1; number < SIGSYS; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    close(KEEPER_FD);
    execlp("bash", "bash", "-c", line, NULL);
    _exit(127);
}

static _Noreturn void become_keeper(const struct command *command, int socket)
{
    sigset_t child_ended;
    struct signalfd_siginfo news;

    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(command->out_fd, STDOUT_FILENO);
    dup2(command->err_fd, STDERR_FILENO);
    dup2(socket, KEEPER_FD);
    closefrom(KEEPER_FD + 1);
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);

    pid_t shell = fork();
    if (shell == 0)
        become_shell(command->line);
    report(shell);

    struct pollfd fds[] = {{signalfd(-1, &child_ended, 0), POLLIN, 0}, {KEEPER_FD, POLLIN, 0}};
    while (poll(fds, 2, -1) > 0 && !fds[1].revents && read(fds[0].fd, &news, sizeof news) > 0)
        reap(shell);
    do
        kill_children();
    while (wait(NULL) > 0);
    _exit(EXIT_SUCCESS);
}

static int capture_file(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);

    CHECK(fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0);
    return fd;
}

static void read_capture(int fd, char **text)
{
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0 || (*text && strlen(*text) == (size_t)status.st_size))
        return;
    free(*text);
    *text = calloc(1, (size_t)status.st_size + 1);
    if (!*text || pread(fd, *text, (size_t)status.st_size, 0) < 0)
        abort();
}

static void read_output(struct command *command)
{
    read_capture(command->out_fd, &command->out);
    read_capture(command->err_fd, &command->err);
}

struct command *command_start(const char *format, ...)
{
    struct command *command = keep(calloc(1, sizeof *command));
    int sockets[2];
    va_list args;

    test_folder();
    va_start(args, format);
    command->line = vtextf(format, args);
    va_end(args);
    command->out_fd = capture_file();
    command->err_fd = capture_file();
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0);
    command->keeper = fork();
    CHECK(command->keeper >= 0);
    if (command->keeper == 0)
        become_keeper(command, sockets[1]);
    close(sockets[1]);
    command->keeper_fd = sockets[0];
    command->older = newest;
    newest = command;
    CHECK(read(command->keeper_fd, &command->pid, sizeof command->pid) > 0 && command->pid > 0);
    return command;
}

struct command *command_wait(struct command *command)
{
    struct pollfd keeper = {command->keeper_fd, POLLIN, 0};

    if (!command->ended) {
        if (TEMP_FAILURE_RETRY(poll(&keeper, 1, (int)(patience * 1000))) == 0)
            FAIL("still running after %g s: %s", patience, command->line);
        CHECK(read(keeper.fd, &command->status, sizeof command->status) > 0);
        command->ended = true;
    }
    read_output(command);
    return command;
}

bool command_printed(struct command *command, const char *text)
{
    read_output(command);
    return strstr(command->out, text) || strstr(command->err, text);
}

bool command_all_ended(struct command *command)
{
    if (command->keeper && waitpid(command->keeper, NULL, WNOHANG) != 0)
        command->keeper = 0;
    return !command->keeper;
}

void command_kill(struct command *command)
{
    if (command->keeper_fd < 0)
        return;
    shutdown(command->keeper_fd, SHUT_RDWR);
    if (command->keeper)
        waitpid(command->keeper, NULL, 0);
    read_output(command);
    close(command->keeper_fd);
    close(command->out_fd);
    close(command->err_fd);
    command->keeper = 0;
    command->keeper_fd = command->out_fd = command->err_fd = -1;
}

static const char *end_of(const char *text)
{
    size_t length = strlen(text);

    return length > SHOWN_BYTES ? text + length - SHOWN_BYTES : text;
}

void show_commands(void)
{
    struct command *command = newest;

    for (int shown = 0; command && shown < SHOWN_COMMANDS; shown++, command = command->older) {
        read_output(command);
        fprintf(stderr, "$ %s\n%s%s[%s]\n", command->line, end_of(command->out),
                end_of(command->err),
                command->ended ? textf("status %d", command->status) : "not waited for");
        if (!command->ended && command->keeper)
            show_process_tree(command->keeper, 0);
    }
}

struct command *check_success_at(const char *file, int line, struct command *command)
{
    if (command->status != 0)
        fail_at(file, line, "status %d from: %s", command->status, command->line);
    return command;
}

const char *quoted(const char *text)
{
    const char *quote = strchr(text, '\'');

    if (!quote)
        return textf("'%s'", text);
    return textf("'%.*s'\\'%s", (int)(quote - text), text, quoted(quote + 1));
}
