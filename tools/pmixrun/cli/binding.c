/* The options that place ranks on CPUs. placement/policy.c reads their values, as it does those of
 * a spawn. */
#include "cli/binding.h"

#include "placement/rankfile.h"

#include <string.h>
#include <strings.h>

static struct policy *policy_of(struct parser *parser)
{
    return &parser->options.spec.policy;
}

void on_map_by(struct parser *parser)
{
    parser_check(parser, policy_map_by(policy_of(parser), parser->values[0]));
}

void on_rank_by(struct parser *parser)
{
    parser_check(parser, policy_rank_by(policy_of(parser), parser->values[0]));
}

void on_bind_to(struct parser *parser)
{
    parser_check(parser, policy_bind_to(policy_of(parser), parser->values[0]));
}

void on_cpus_per_rank(struct parser *parser)
{
    policy_of(parser)->cpus_per_rank = parser_number(parser, 1, UINT16_MAX);
}

void on_cpu_list(struct parser *parser)
{
    parser_check(parser, policy_cpu_list(policy_of(parser), parser->values[0]));
}

void on_rankfile(struct parser *parser)
{
    parser_check(parser, rankfile_read(policy_of(parser), parser->values[0]));
}

/* Hydra's old name for -bind-to, or Intel's "pin=on;domain=socket". */
void on_binding(struct parser *parser)
{
    struct intel_pinning *pinning = &parser->pinning;
    char *rest = parser_keep(text_copy(parser->values[0]));

    if (!strchr(rest, '=')) {
        parser_apply(parser, "bind-to", rest, NULL);
        return;
    }
    while (rest && *rest) {
        char *value = strsep(&rest, ";");
        const char *key = strsep(&value, "=");

        if (value && strcasecmp(key, "pin") == 0)
            pinning->pin = value;
        else if (value && strcasecmp(key, "domain") == 0)
            pinning->domain = value;
        else if (value && strcasecmp(key, "map") == 0)
            pinning->processor_list = value;
        else if (value && strcasecmp(key, "order") == 0)
            pinning->order = value;
        else
            parser_fail(parser, "takes pin=, domain=, map= and order=, not '%s'", key);
    }
}

/* These two are what Linux does anyway. */
void on_membind(struct parser *parser)
{
    const char *policy = parser->values[0];

    if (strcasecmp(policy, "none") != 0 && strcasecmp(policy, "firsttouch") != 0)
        parser_fail(parser, "%s is not supported: put numactl before the program", policy);
}
