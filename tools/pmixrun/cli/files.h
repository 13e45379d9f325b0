/* Handlers of the options that name files of further options. */
#ifndef PMIXRUN_CLI_FILES_H
#define PMIXRUN_CLI_FILES_H

#include "cli/parser.h"

void on_app_file(struct parser *parser);
void on_tune(struct parser *parser);

#endif
