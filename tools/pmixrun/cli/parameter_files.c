/* Reads mca-params.conf, whose lines are "NAME = VALUE". The ranks read it too, and it is for them
 * to complain of a line in another form. As in Open MPI a file may be missing, a later line wins
 * over an earlier one, and an earlier file over a later one. */
#include "cli/parameter_files.h"

#include "job/environment.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *trim(char *text)
{
    static const char wrapping[] = " \t\"'";
    size_t length = strlen(text);

    while (length > 0 && strchr(wrapping, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, wrapping);
}

static void read_file(char ***parameters, const char *path)
{
    struct lines lines;
    char *line;

    if (access(path, R_OK) < 0)
        return;

    char *problem = lines_open(&lines, path);

    if (problem)
        die(EXIT_USAGE, "%s", problem);
    while ((line = lines_next(&lines))) {
        char *value = strsep(&line, "#");
        const char *name = trim(strsep(&value, "="));

        if (value && *name)
            env_set(parameters, name, trim(value));
    }
    lines_close(&lines);
}

static char **files_in_home(void)
{
    static const char *const folders[] = {".prte", ".openmpi"};
    const char *home = getenv("HOME");
    char **files = NULL;

    for (size_t i = 0; home && i < COUNT_OF(folders); i++) {
        char *path = text_format("%s/%s/mca-params.conf", home, folders[i]);

        PMIx_Argv_append_nosize(&files, path);
        free(path);
    }
    return files;
}

char **parameter_files_read(const char *paths)
{
    char **files = paths ? PMIx_Argv_split(paths, ',') : files_in_home();
    char **parameters = NULL;

    for (int i = PMIx_Argv_count(files) - 1; i >= 0; i--)
        read_file(&parameters, files[i]);
    PMIx_Argv_free(files);
    return parameters;
}
