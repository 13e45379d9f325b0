/* Lists of hosts, from the command line, a file or an allocation. */
#ifndef PMIXRUN_PLACEMENT_HOSTS_H
#define PMIXRUN_PLACEMENT_HOSTS_H

#include "util.h"

struct host {
    char *name;
    uint32_t slots;     /* 0 if not stated */
    uint32_t max_slots; /* likewise */
    bool all_cpus;      /* it has a slot for each CPU */
};

/* All zeros is empty. A host may appear more than once. */
struct hosts {
    struct host *items;
    size_t count;
    size_t capacity;
    /* A host that is named once, with no count, has a slot for each CPU and not just one. */
    bool bare_means_all_cpus;
};

/* Each adds hosts, and returns NULL or a problem for the caller to free. */
char *hosts_add_list(struct hosts *hosts, const char *list);
char *hosts_add_file(struct hosts *hosts, const char *path);
void hosts_free(struct hosts *hosts);

#endif
