/* Lets a test see which libpmix a rank and its host have loaded. */
#ifndef PROGRAMS_LIBRARIES_H
#define PROGRAMS_LIBRARIES_H

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The second is Open MPI 4's plugin that has OpenPMIx built in. */
static int is_pmix(const char *line)
{
    return strstr(line, "/libpmix.so") || strstr(line, "/mca_pmix_pmix3x.so");
}

static void print_libraries_of(const char *who, pid_t pid)
{
    char line[4096];

    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "r");
    if (!maps)
        return;
    while (fgets(line, sizeof line, maps)) {
        if (strstr(line, " r-xp ") && is_pmix(line))
            printf("%s loaded %s", who, strchr(line, '/'));
    }
    fclose(maps);
}

/* The host's line is missing if it runs as another user. */
static void print_libraries(void)
{
    print_libraries_of("rank", getpid());
    print_libraries_of("host", getppid());
    fflush(stdout);
}

#endif
