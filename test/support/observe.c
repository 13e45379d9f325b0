/* Files, marks, and what /proc says of a process. Counting keeps no memory, so that it does not
 * disturb a test of growth. */
#include "support/command.h"

#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* From malloc, or NULL if the file cannot be opened. */
static char *load(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;

    if (!file)
        return NULL;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = strdup("");
    }
    fclose(file);
    return text;
}

char *read_text(const char *path)
{
    char *text = load(path);

    if (!text)
        FAIL("cannot read %s: %m", path);
    return keep(text);
}

void write_text(const char *path, const char *text)
{
    test_folder();
    FILE *file = fopen(path, "we");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        FAIL("cannot write %s: %m", path);
}

struct path {
    char text[PATH_MAX];
};

static struct path mark_path(const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/marks/%s", test_folder(), name);
    return path;
}

/* A symbolic link appears whole, with its text. */
void mark(const char *name)
{
    struct path path = mark_path(name);

    if (symlink(textf("%d", getpid()), path.text) != 0 && !marked(name))
        FAIL("cannot make %s: %m", path.text);
}

static pid_t marker(const char *name)
{
    struct path path = mark_path(name);
    char pid[16] = "";

    return readlink(path.text, pid, sizeof pid - 1) > 0 ? atoi(pid) : 0;
}

bool marked(const char *name)
{
    return marker(name) != 0;
}

pid_t await_mark(const char *name)
{
    for (double began = seconds_now(); !marked(name);)
        pause_or_fail_at(name, 0, "the mark", began);
    return marker(name);
}

static struct path proc_path(pid_t pid, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

bool process_lives(pid_t pid)
{
    struct path path = proc_path(pid, "status");
    char *status = load(path.text);
    bool lives = status && *status && !strstr(status, "State:\tZ") && !strstr(status, "State:\tX");

    free(status);
    return lives;
}

bool process_stopped(pid_t pid)
{
    struct path path = proc_path(pid, "status");
    char *status = load(path.text);
    bool stopped = status && strstr(status, "State:\tT");

    free(status);
    return stopped;
}

/* Empty if the thread has ended. */
static char *thread_fact(const char *thread, const char *name)
{
    char *text = load(textf("%s/%s", thread, name));

    return keep(text ? text : strdup(""));
}

static void show_thread(const char *thread, int depth)
{
    const char *stat = thread_fact(thread, "stat");
    const char *name_end = strrchr(stat, ')');
    char *children = thread_fact(thread, "children");

    if (!name_end)
        return;

    int through_state = (int)(name_end - stat) + (int)strlen(") S");
    fprintf(stderr, "%*s%.*s %s\n", 2 * depth, "", through_state, stat,
            thread_fact(thread, "wchan"));
    for (pid_t child; (child = (pid_t)strtol(children, &children, 10)) > 0;)
        show_process_tree(child, depth + 1);
}

void show_process_tree(pid_t pid, int depth)
{
    struct path path = proc_path(pid, "task/*");
    glob_t threads;

    if (glob(path.text, 0, NULL, &threads) != 0)
        return;
    for (size_t i = 0; i < threads.gl_pathc; i++)
        show_thread(threads.gl_pathv[i], depth);
    globfree(&threads);
}

int count_entries(const char *folder)
{
    DIR *dir = opendir(folder);
    int count = 0;

    if (!dir)
        FAIL("cannot list %s: %m", folder);
    for (struct dirent *entry; (entry = readdir(dir));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(dir);
    return count;
}

int count_descriptors(pid_t pid)
{
    struct path path = proc_path(pid, "fd");

    /* Listing its own takes a process one more. */
    return count_entries(path.text) - (pid == getpid());
}

int count_threads(pid_t pid)
{
    struct path path = proc_path(pid, "task");

    return count_entries(path.text);
}

int count_mappings(pid_t pid)
{
    struct path path = proc_path(pid, "maps");
    char *maps = load(path.text);

    CHECK(maps);
    int count = occurrences(maps, "\n");
    free(maps);
    return count;
}

void cap_memory_and_time(size_t mebibytes)
{
    CHECK(setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}) == 0);
    CHECK(SANITIZED ||
          setrlimit(RLIMIT_DATA, &(struct rlimit){mebibytes << 20, mebibytes << 20}) == 0);
}

long private_kib(pid_t pid)
{
    static const char field[] = "RssAnon:";
    struct path path = proc_path(pid, "status");
    char *status = load(path.text);

    CHECK(status && strstr(status, field));
    long kib = atol(strstr(status, field) + strlen(field));
    free(status);
    return kib;
}
