/* Handlers of the options that place ranks on CPUs. */
#ifndef PMIXRUN_CLI_BINDING_H
#define PMIXRUN_CLI_BINDING_H

#include "cli/parser.h"

void on_map_by(struct parser *parser);
void on_rank_by(struct parser *parser);
void on_bind_to(struct parser *parser);
void on_cpus_per_rank(struct parser *parser);
void on_cpu_list(struct parser *parser);
void on_rankfile(struct parser *parser);
void on_binding(struct parser *parser);
void on_membind(struct parser *parser);

#endif
