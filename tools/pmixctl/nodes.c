/* srun keeps only short lines of its tasks apart. So a report travels in lines that each have the
 * task's number and a few bytes in hexadecimal. */
#include "nodes.h"

#include "options.h"
#include "pmixctl.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE_MARK "pmixctl-report "
#define STEP_PREFIX "slurm.pmix."

enum {
    LINE_BYTES = 256,
    MOST_NODES = 1 << 20
};

static pmix_data_buffer_t report;

void report_add(const char *key, const void *data, pmix_data_type_t type)
{
    pmix_info_t info = {0};
    pmix_status_t status = PMIx_Info_load(&info, key, data, type);

    if (status == PMIX_SUCCESS)
        status = PMIx_Data_pack(NULL, &report, &info, 1, PMIX_INFO);
    if (status != PMIX_SUCCESS)
        complain("cannot write the report: %s", PMIx_Error_string(status));
    PMIx_Info_destruct(&info);
}

void report_send(void)
{
    const char *task = getenv("SLURM_PROCID");

    if (!task)
        task = "0";
    for (size_t i = 0; i < report.bytes_used; i++) {
        if (i % LINE_BYTES == 0)
            printf("\n" LINE_MARK "%s ", task);
        printf("%02x", (unsigned char)report.base_ptr[i]);
    }
    putchar('\n');
    PMIx_Data_buffer_destruct(&report);
}

bool is_of_this_allocation(const char *job)
{
    const char *ours = getenv("SLURM_JOB_ID");

    if (!ours || strncmp(job, STEP_PREFIX, strlen(STEP_PREFIX)) != 0)
        return true;
    return strtoll(job + strlen(STEP_PREFIX), NULL, 10) == strtoll(ours, NULL, 10);
}

static char **srun_command(const char *command, const char *nodes)
{
    char *program = must(realpath("/proc/self/exe", NULL));
    char rank[32];
    char **argv = NULL;

    snprintf(rank, sizeof rank, "--rank=%u", options.rank);

    const char *const words[] = {
        "srun",
        "--overlap",
        "--mpi=none",
        "--quiet",
        "--input=none",
        "--wait=0",
        "--kill-on-bad-exit=0",
        "--ntasks-per-node=1",
        "--nodes",
        nodes,
        "--ntasks",
        nodes,
        program,
        command,
        ("--" REPORT_OPTION),
        options.full ? "--full" : NULL,
        options.rank != PMIX_RANK_WILDCARD ? rank : NULL,
        "--",
        options.job,
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i] && PMIx_Argv_append_nosize(&argv, words[i]) != PMIX_SUCCESS)
            must(NULL);
    }
    free(program);
    return argv;
}

static FILE *start_srun(const char *command, const char *nodes, pid_t *pid)
{
    char **argv = srun_command(command, nodes);
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        quit(EXIT_FAILURE, "cannot make a pipe: %s", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    int error = posix_spawnp(pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    PMIx_Argv_free(argv);
    close(ends[1]);
    if (error != 0)
        quit(EXIT_FAILURE, "cannot run srun: %s", strerror(error));
    return must(fdopen(ends[0], "r"));
}

/* A site's prolog may print other lines, and srun may put a label before ours. */
static void read_line(const char *line, struct text *reports, size_t count)
{
    const char *mark = strstr(line, LINE_MARK);
    char *digits;
    unsigned char byte;

    if (!mark)
        return;

    unsigned long task = strtoul(mark + strlen(LINE_MARK), &digits, 10);
    if (task >= count || *digits != ' ')
        return;
    for (digits++; digits[0] && digits[1] && sscanf(digits, "%2hhx", &byte) == 1; digits += 2)
        fputc(byte, reports[task].out);
}

static void unpack_report(struct text *text, void (*take)(const pmix_info_t *, void *),
                          void *context)
{
    pmix_byte_object_t bytes = {text_close(text), 0};
    pmix_data_buffer_t buffer = {0};
    pmix_info_t info;

    bytes.size = text->size;
    PMIx_Data_embed(&buffer, &bytes);
    while (PMIx_Data_unpack(NULL, &buffer, &info, &(int32_t){1}, PMIX_INFO) == PMIX_SUCCESS) {
        take(&info, context);
        PMIx_Info_destruct(&info);
    }
    PMIx_Data_buffer_destruct(&buffer);
    free(bytes.bytes);
}

void nodes_gather(const char *command, void (*take)(const pmix_info_t *, void *), void *context)
{
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    long long count = 0;
    pid_t srun;

    if (nodes)
        count = parse_number(nodes, MOST_NODES);
    if (!getenv("SLURM_JOB_ID") || count < 1)
        quit(EXIT_USAGE, "--all-nodes works inside a Slurm allocation: SLURM_JOB_ID and "
                         "SLURM_JOB_NUM_NODES must name it");

    FILE *lines = start_srun(command, nodes, &srun);
    struct text *reports = must(calloc((size_t)count, sizeof *reports));
    char *line = NULL;
    size_t room = 0;
    int status = 0;

    for (long long i = 0; i < count; i++)
        text_open(&reports[i]);
    while (getline(&line, &room, lines) > 0)
        read_line(line, reports, (size_t)count);
    free(line);
    fclose(lines);
    if (waitpid(srun, &status, 0) != srun || status != 0)
        complain("srun has failed on some nodes, whose ranks may be missing below");
    for (long long i = 0; i < count; i++)
        unpack_report(&reports[i], take, context);
    free(reports);
}
