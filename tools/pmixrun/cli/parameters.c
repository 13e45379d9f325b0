/* Variables and MCA parameters that other launchers obey themselves. Each stands for an option, and
 * gives way to it. They are read from the first program's variables, so --mca and -genv set them
 * too, and then from Open MPI's files of parameters. */
#include "cli/parameters.h"

#include "cli/parameter_files.h"
#include "cli/table.h"
#include "job/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum when {
    WITH_VALUE, /* which becomes the option's */
    IF_TRUE,
    IF_FALSE,
};

/* A name in lower case is an MCA parameter's. Of two for one option, the first that is set wins. */
static const struct parameter {
    const char *name;
    const char *option;
    enum when when;
} parameters[] = {
    {"MPIEXEC_TIMEOUT", "--timeout", WITH_VALUE},
    {"I_MPI_JOB_TIMEOUT", "--timeout", WITH_VALUE},
    {"I_MPI_MPIEXEC_TIMEOUT", "--timeout", WITH_VALUE},
    {"MPIEXEC_UNIVERSE_SIZE", "--usize", WITH_VALUE},
    {"I_MPI_PERHOST", "--ppn", WITH_VALUE},
    {"HYDRA_HOST_FILE", "--default-hostfile", WITH_VALUE},
    {"I_MPI_HYDRA_HOST_FILE", "--default-hostfile", WITH_VALUE},
    {"orte_default_hostfile", "--default-hostfile", WITH_VALUE},
    {"prte_default_hostfile", "--default-hostfile", WITH_VALUE},
    {"orte_default_dash_host", "--hosts", WITH_VALUE},
    {"prte_default_dash_host", "--hosts", WITH_VALUE},
    {"HYDRA_LAUNCHER", "--launcher", WITH_VALUE},
    {"HYDRA_BOOTSTRAP", "--launcher", WITH_VALUE},
    {"I_MPI_HYDRA_BOOTSTRAP", "--launcher", WITH_VALUE},
    {"HYDRA_RMK", "--rmk", WITH_VALUE},
    {"HYDRA_BINDING", "--bind-to", WITH_VALUE},
    {"hwloc_base_binding_policy", "--bind-to", WITH_VALUE},
    {"hwloc_default_binding_policy", "--bind-to", WITH_VALUE},
    {"hwloc_base_bind_to_core", "--bind-to-core", IF_TRUE},
    {"hwloc_base_bind_to_socket", "--bind-to-socket", IF_TRUE},
    {"HYDRA_MAPPING", "--map-by", WITH_VALUE},
    {"rmaps_base_mapping_policy", "--map-by", WITH_VALUE},
    {"rmaps_default_mapping_policy", "--map-by", WITH_VALUE},
    {"rmaps_ppr_pattern", "--ppr", WITH_VALUE},
    {"rmaps_ppr_n_pernode", "--npernode", WITH_VALUE},
    {"rmaps_ppr_n_persocket", "--npersocket", WITH_VALUE},
    {"rmaps_ppr_pernode", "--pernode", IF_TRUE},
    {"rmaps_base_bycore", "--bycore", IF_TRUE},
    {"rmaps_base_bynode", "--bynode", IF_TRUE},
    {"rmaps_base_ranking_policy", "--rank-by", WITH_VALUE},
    {"rmaps_default_ranking_policy", "--rank-by", WITH_VALUE},
    {"HYDRA_MEMBIND", "--membind", WITH_VALUE},
    {"hwloc_base_cpu_list", "--cpu-list", WITH_VALUE},
    {"hwloc_base_cpu_set", "--cpu-list", WITH_VALUE},
    {"hwloc_base_slot_list", "--cpu-list", WITH_VALUE},
    {"hwloc_default_cpu_list", "--cpu-list", WITH_VALUE},
    {"rmaps_base_cpus_per_proc", "--cpus-per-rank", WITH_VALUE},
    {"rmaps_base_cpus_per_rank", "--cpus-per-rank", WITH_VALUE},
    {"rmaps_rank_file_path", "--rankfile", WITH_VALUE},
    {"orte_rankfile", "--rankfile", WITH_VALUE},
    {"hwloc_base_use_hwthreads_as_cpus", "--use-hwthread-cpus", IF_TRUE},
    {"rmaps_base_no_oversubscribe", "--nooversubscribe", IF_TRUE},
    {"hwloc_base_report_bindings", "--report-bindings", IF_TRUE},
    {"rmaps_base_display_map", "--display-map", IF_TRUE},
    {"ras_base_display_alloc", "--display-allocation", IF_TRUE},
    {"orte_tag_output", "--tag-output", IF_TRUE},
    {"orte_timestamp_output", "--timestamp-output", IF_TRUE},
    {"orte_output_filename", "--output-filename", WITH_VALUE},
    {"orte_execute_quiet", "--quiet", IF_TRUE},
    {"orte_enable_recovery", "--keep-going", IF_TRUE},
    {"orte_abort_on_non_zero_status", "--keep-going", IF_FALSE},
};

/* NULL for one that is empty. -genvnone keeps a variable from the ranks, not from pmixrun. */
static const char *variable(const struct parser *parser, const char *name)
{
    const char *value = env_get(parser->options.spec.apps[0].env, name);

    if (!value)
        value = getenv(name);
    if (!value || !*value)
        return NULL;
    return parser_keep(text_copy(value));
}

static const char *mca_parameter(const struct parser *parser, const char *name)
{
    static const char *const prefixes[] = {"OMPI_MCA_", "PRTE_MCA_"};
    const char *value = NULL;

    for (size_t i = 0; i < COUNT_OF(prefixes) && !value; i++) {
        char whole[64];

        snprintf(whole, sizeof(whole), "%s%s", prefixes[i], name);
        value = variable(parser, whole);
    }
    return value;
}

static bool is_mca(const struct parameter *parameter)
{
    return islower((unsigned char)parameter->name[0]);
}

/* "--bycore" gives way to any "--map-by". */
static bool is_settled(const struct parser *parser, const char *option)
{
    const char *means = table_find(option, strlen(option))->means;

    if (!means)
        return parser_has_seen(parser, option);

    const char *name = means + strlen("--");

    return parser_has_seen(parser, parser_keep(must(strndup(name, strcspn(name, " ")))));
}

static void obey(struct parser *parser, const struct parameter *parameter, const char *value)
{
    const char *option = parameter->option + strlen("--");

    if (!value || !*value || is_settled(parser, option))
        return;
    if (parameter->when == WITH_VALUE)
        parser_apply(parser, option, value, NULL);
    else if (word_is_true(value) == (parameter->when == IF_TRUE))
        parser_apply(parser, option, NULL, NULL);
}

static void obey_variables(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const struct parameter *parameter = &parameters[i];

        parser->typed = parameter->name;
        if (is_mca(parameter))
            obey(parser, parameter, mca_parameter(parser, parameter->name));
        else
            obey(parser, parameter, variable(parser, parameter->name));
    }
}

static void obey_files(struct parser *parser, char **saved)
{
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const struct parameter *parameter = &parameters[i];
        const char *value = env_get(saved, parameter->name);

        if (!value || !is_mca(parameter) || mca_parameter(parser, parameter->name))
            continue;
        parser->typed = parser_keep(text_format("%s in mca-params.conf", parameter->name));
        obey(parser, parameter, parser_keep(text_copy(value)));
    }
}

/* Intel's -binding wins over its variables, and any other word on binding over both. */
static void obey_intels_pinning(struct parser *parser)
{
    struct intel_pinning *pinning = &parser->pinning;
    struct policy *policy = &parser->options.spec.policy;

    if (policy_decides_binding(policy) || policy->map_level != LEVEL_UNSET)
        return;
    parser->typed = "-binding";
    if (!parser_has_seen(parser, "binding")) {
        pinning->pin = variable(parser, "I_MPI_PIN");
        pinning->domain = variable(parser, "I_MPI_PIN_DOMAIN");
        pinning->processor_list = variable(parser, "I_MPI_PIN_PROCESSOR_LIST");
        pinning->order = variable(parser, "I_MPI_PIN_ORDER");
        parser->typed = pinning->domain ? "I_MPI_PIN_DOMAIN" : "I_MPI_PIN_PROCESSOR_LIST";
    }
    pinning->omp_num_threads = variable(parser, "OMP_NUM_THREADS");
    parser_check(parser, intel_pin(policy, pinning));
    if (variable(parser, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST"))
        die(EXIT_USAGE, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST is not supported: use taskset");
}

/* Given these, Open MPI 4's ranks would bind themselves whatever pmixrun has decided, and report
 * it a second time. One that they would find in a file is overruled. */
static void withhold_binding(char ***env, char **saved)
{
    static const struct {
        const char *variable;
        const char *off;
    } withheld[] = {
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"OMPI_MCA_hwloc_base_bind_to_core", "0"},
        {"OMPI_MCA_hwloc_base_bind_to_socket", "0"},
        {"OMPI_MCA_hwloc_base_report_bindings", "0"},
    };

    for (size_t i = 0; i < COUNT_OF(withheld); i++) {
        const char *name = withheld[i].variable;

        if (env_get(saved, name + strlen("OMPI_MCA_")))
            env_set(env, name, withheld[i].off);
        else
            env_unset(env, name);
    }
}

void parameters_obey(struct parser *parser)
{
    const char *physical = mca_parameter(parser, "rmaps_rank_file_physical");
    char **saved = parameter_files_read(mca_parameter(parser, "mca_base_param_files"));
    struct spec *spec = &parser->options.spec;

    obey_variables(parser);
    obey_files(parser, saved);
    obey_intels_pinning(parser);
    for (size_t i = 0; i < spec->app_count; i++)
        withhold_binding(&spec->apps[i].env, saved);
    PMIx_Argv_free(saved);
    if (physical && word_is_true(physical) && parser_has_seen(parser, "rankfile"))
        die(EXIT_USAGE, "rmaps_rank_file_physical is not supported: use --bind-to user:CPUS");
}

void parameters_list(void)
{
    static const char *const conditions[] = {
        [WITH_VALUE] = "VALUE",
        [IF_TRUE] = "1",
        [IF_FALSE] = "0",
    };

    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const struct parameter *parameter = &parameters[i];

        printf("%s\t%s\t%s\t\t%s%s\n", is_mca(parameter) ? "parameter" : "variable",
               parameter->name, conditions[parameter->when], parameter->option,
               parameter->when == WITH_VALUE ? " VALUE" : "");
    }
}
