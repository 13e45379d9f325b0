/* The clock, the values, the readings of memory and the report: see measure.h. */
#include "measure.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void report_text(const char *name, const char *text)
{
    char line[4200];
    int length = snprintf(line, sizeof line, "%s %s\n", name, text);

    require(length < (int)sizeof line && write(STDOUT_FILENO, line, length) == length, "report");
}

void report(const char *name, double value)
{
    char text[32];

    snprintf(text, sizeof text, "%.15g", value);
    report_text(name, text);
}

static int report_if_pmix(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (strstr(object->dlpi_name, "/libpmix.so"))
        report_text("library", object->dlpi_name);
    return 0;
}

void report_library(void)
{
    dl_iterate_phdr(report_if_pmix, NULL);
}

void fail(const char *format, ...)
{
    char text[512];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    _exit(1); /* exit handlers could wait for a library thread that is stuck */
}

void require(bool ok, const char *what)
{
    if (!ok)
        fail("%s: %s", what, strerror(errno));
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        fail("out of memory");
    return memory;
}

uint32_t parse_count(const char *text)
{
    char *end;
    unsigned long count = strtoul(text, &end, 10);

    if (end == text || *end || count > UINT32_MAX)
        fail("\"%s\" is not a count", text);
    return (uint32_t)count;
}

/* The words of a value are multiples of one number: cheap enough to check in a timed loop. */
enum {
    VALUE_WORDS = VALUE_SIZE / sizeof(uint64_t)
};

static uint64_t value_step(uint32_t owner)
{
    uint64_t mixed = (owner + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);

    return (mixed ^ (mixed >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
}

void value_fill(char value[VALUE_SIZE], uint32_t owner)
{
    uint64_t step = value_step(owner);
    uint64_t word = 0;

    for (size_t i = 0; i < VALUE_WORDS; i++) {
        word += step;
        memcpy(value + i * sizeof word, &word, sizeof word);
    }
}

void value_check(const void *bytes, size_t size, uint32_t owner)
{
    uint64_t step = value_step(owner);
    uint64_t expected = 0;
    uint64_t difference = 0;

    if (size != VALUE_SIZE)
        fail("value %u has %zu bytes", owner, size);
    for (size_t i = 0; i < VALUE_WORDS; i++) {
        uint64_t word;

        memcpy(&word, (const char *)bytes + i * sizeof word, sizeof word);
        expected += step;
        difference |= word ^ expected;
    }
    if (difference)
        fail("value %u has the wrong bytes", owner);
}

static double rollup_field(pid_t pid, const char *field)
{
    char text[2048];
    FILE *file;
    const char *found;

    snprintf(text, sizeof text, "/proc/%d/smaps_rollup", (int)pid);
    file = fopen(text, "re");
    require(file, text);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    found = strstr(text, field);
    if (!found)
        fail("this kernel does not report %s", field + 1);
    return strtod(found + strlen(field), NULL) * 1024;
}

double private_memory(pid_t pid)
{
    return rollup_field(pid, "\nAnonymous:");
}

double shared_memory(pid_t pid)
{
    return rollup_field(pid, "\nPss_Shmem:");
}

static double file_bytes; /* nftw passes no context */

static int count_file(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)path, (void)place;
    if (kind == FTW_F)
        file_bytes += (double)file->st_blocks * 512;
    return 0;
}

double file_memory(pid_t pid, const char *folder)
{
    char path[64];
    DIR *descriptors;
    const struct dirent *entry;

    file_bytes = 0;
    nftw(folder, count_file, 16, FTW_PHYS);
    snprintf(path, sizeof path, "/proc/%d/fd", (int)pid);
    descriptors = opendir(path);
    require(descriptors, path);
    while ((entry = readdir(descriptors))) {
        struct stat file;

        if (atoi(entry->d_name) > STDERR_FILENO &&
            fstatat(dirfd(descriptors), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode) &&
            file.st_nlink == 0)
            count_file(NULL, &file, FTW_F, NULL);
    }
    closedir(descriptors);
    return file_bytes;
}

double time_steps(void (*step)(uint32_t), double duration)
{
    double start = now();
    double elapsed;
    uint32_t done = 0;

    do { /* batches grow, so that reading the clock costs nothing */
        for (uint32_t end = done + 1 + done / 8; done < end; done++)
            step(done);
        elapsed = now() - start;
    } while (elapsed < duration);
    return elapsed / done;
}

struct stepper {
    void (*step)(uint32_t);
    double duration;
    pthread_barrier_t *start;
    double result;
};

static void *run_stepper(void *argument)
{
    struct stepper *stepper = argument;

    pthread_barrier_wait(stepper->start);
    stepper->result = time_steps(stepper->step, stepper->duration);
    return NULL;
}

double time_steps_in_two_threads(void (*step)(uint32_t), double duration)
{
    pthread_barrier_t start;
    struct stepper here = {step, duration, &start, 0};
    struct stepper there = here;
    pthread_t thread;

    pthread_barrier_init(&start, NULL, 2);
    errno = pthread_create(&thread, NULL, run_stepper, &there);
    require(errno == 0, "pthread_create");
    run_stepper(&here);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&start);
    return here.result > there.result ? here.result : there.result;
}
