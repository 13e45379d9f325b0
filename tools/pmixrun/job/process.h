/* Starting one process. */
#ifndef PMIXRUN_JOB_PROCESS_H
#define PMIXRUN_JOB_PROCESS_H

#include "util.h"

#include <hwloc.h>
#include <sys/types.h>

/* What pmixrun needs beside those for each rank. */
#define SPARE_DESCRIPTORS 48

struct process {
    const char *path, *wdir;
    char **argv, **env;
    int stdio[3]; /* -1 for pmixrun's own */
    int inherited_fd;
    hwloc_const_bitmap_t cpus;
    bool stop_on_exec;

    /* The outcome. */
    pid_t pid;
    int error;        /* 0 or an errno */
    const char *step; /* what could not be done: NULL for the exec itself */
};

/* Call it before there is a second thread, with about as many descriptors as will be open. */
void process_prepare(size_t descriptors);
size_t process_descriptor_limit(void);
/* Any thread may call it that lasts as long as pmixrun. */
void process_start(struct process *process);

#endif
