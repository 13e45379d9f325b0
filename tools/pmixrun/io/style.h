/* How a program's output is shown, and where it goes. */
#ifndef PMIXRUN_IO_STYLE_H
#define PMIXRUN_IO_STYLE_H

#include <stdbool.h>

/* How the name of a rank's file follows from the name that the user gave. */
enum output_file_form {
    OUTPUT_FILE_NONE,
    OUTPUT_FILE_JOB_FOLDERS,    /* Open MPI 4: NAME/JOB/rank.RANK/stdout */
    OUTPUT_FILE_RANK_FOLDERS,   /* the same with :nojobid: NAME/rank.RANK/stdout */
    OUTPUT_FILE_NSPACE_FOLDERS, /* Open MPI 5's dir=: NAME/NSPACE/rank.RANK/stdout */
    OUTPUT_FILE_NSPACE_NAMES,   /* Open MPI 5's file=: NAME.NSPACE.RANK.out */
    OUTPUT_FILE_PATTERN,        /* Hydra: NAME is a pattern, which ranks may share */
};

struct output_file {
    enum output_file_form form;
    const char *name;
};

/* The strings are borrowed, and must outlive every job. A pattern is text in which these are
 * replaced: %r the rank, %g the job from 0, %p the node (0), %h its name, %t the seconds since
 * pmixrun's start, %j the job from 1, %n its namespace, %c "stdout" or "stderr", and %% a percent
 * sign. */
struct output_style {
    bool tag;           /* as the prefix "[%j,%r]<%c>: " */
    const char *prefix; /* a pattern for the start of each line, or NULL */
    bool timestamp;
    bool merge; /* standard error goes with standard output */
    struct output_file stdout_file;
    struct output_file stderr_file;
    bool files_only; /* what goes to a file is not copied to pmixrun's own streams */
    bool for_tool;   /* the library gets it before anyone has pulled, to keep for the spawner */
};

/* How much pmixrun says of its own. */
enum verbosity {
    VERBOSITY_QUIET = -1, /* only what pmixrun itself cannot do, and time limits */
    VERBOSITY_NORMAL,     /* also which rank has failed, and what was killed */
    VERBOSITY_VERBOSE,    /* also each rank's start and end */
};

#endif
