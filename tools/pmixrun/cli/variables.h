/* Handlers of the options that change the ranks' variables. */
#ifndef PMIXRUN_CLI_VARIABLES_H
#define PMIXRUN_CLI_VARIABLES_H

#include "cli/parser.h"

void on_export(struct parser *parser);
void on_env(struct parser *parser);
void on_genv(struct parser *parser);
void on_unset_env(struct parser *parser);
void on_append_env(struct parser *parser);
void on_prepend_env(struct parser *parser);
void on_prefix(struct parser *parser);

void on_envlist(struct parser *parser);
void on_genvlist(struct parser *parser);
void on_envnone(struct parser *parser);
void on_genvnone(struct parser *parser);
void on_envall(struct parser *parser);
void on_genvall(struct parser *parser);
void on_envexcl(struct parser *parser);
void on_genvexcl(struct parser *parser);

void on_mca(struct parser *parser);
void on_gmca(struct parser *parser);
void on_prtemca(struct parser *parser);
void on_pmixmca(struct parser *parser);

/* Gives each application its variables, once all options are read. */
void variables_finish(struct parser *parser);

#endif
