/* The files in which a user keeps Open MPI's parameters for every run. */
#ifndef PMIXRUN_CLI_PARAMETER_FILES_H
#define PMIXRUN_CLI_PARAMETER_FILES_H

/* Returns their parameters as NAME=VALUE, or NULL if there are none. Free them with PMIx_Argv_free.
 * `paths` has commas between them, or is NULL for the files in the user's home. */
char **parameter_files_read(const char *paths);

#endif
