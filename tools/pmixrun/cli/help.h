/* Handlers of the options that print something and exit. */
#ifndef PMIXRUN_CLI_HELP_H
#define PMIXRUN_CLI_HELP_H

#include "cli/parser.h"

void on_help(struct parser *parser);
void on_list_options(struct parser *parser);
void on_version(struct parser *parser);

#endif
