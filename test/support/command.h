/* Runs shell commands for a test, and watches processes.
 *
 * The first command moves the test into an empty folder of its own, with $TMPDIR set to another
 * and this build's pmixrun and pmixctl first in $PATH. When the test ends, every process that its
 * commands started is killed and the folders go. When it fails, the commands' output is shown. */
#ifndef SUPPORT_COMMAND_H
#define SUPPORT_COMMAND_H

#include "support/check.h"

#include <sys/types.h>

struct command {
    pid_t pid;       /* bash's, which is also the program's if the line is one simple command */
    int status;      /* as a shell gives it: 128 plus the signal, if one ended it */
    char *out, *err; /* as of the last command_wait or command_printed */

    const char *line;
    int out_fd, err_fd, keeper_fd;
    pid_t keeper;
    bool ended;
    struct command *older;
};

/* Starts `bash -c LINE`, with no input. The result lives until the test ends. */
struct command *command_start(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Waits for its end, and fails the test when `patience` runs out. Returns the command. */
struct command *command_wait(struct command *command);
/* Whether the text is in its output or its errors by now. */
bool command_printed(struct command *command, const char *text);
/* Whether it and every process that descends from it have ended. */
bool command_all_ended(struct command *command);
/* Kills it and every process that descends from it. */
void command_kill(struct command *command);
void show_commands(void);

/* Start and wait. RUN_OK also checks that the status is 0. */
#define RUN(...) command_wait(command_start(__VA_ARGS__))
#define RUN_OK(...) check_success_at(HERE, RUN(__VA_ARGS__))
struct command *check_success_at(const char *file, int line, struct command *command);

/* Makes the folders if need be, and returns the one that holds the others. */
const char *test_folder(void);
/* Text as one word of a command line. */
const char *quoted(const char *text);
/* A file's contents, which live until the process ends. */
char *read_text(const char *path);
void write_text(const char *path, const char *text);

/* A mark tells the other processes of the test that this one has come to some point. */
void mark(const char *name);
bool marked(const char *name);
/* Returns the process that set it. */
pid_t await_mark(const char *name);

/* False for a zombie too. */
bool process_lives(pid_t pid);
bool process_stopped(pid_t pid);
/* Prints each thread of a process and of its descendants, with where it sleeps. */
void show_process_tree(pid_t pid, int depth);
int count_descriptors(pid_t pid);
int count_threads(pid_t pid);
int count_mappings(pid_t pid);
/* Resident memory that no file backs. */
long private_kib(pid_t pid);
/* For this process and its children. The time is the CPU's, which does not depend on the load. */
void cap_memory_and_time(size_t mebibytes);
/* What a folder holds directly. */
int count_entries(const char *folder);

#endif
