/* Variables and MCA parameters that other launchers obey themselves. */
#ifndef PMIXRUN_CLI_PARAMETERS_H
#define PMIXRUN_CLI_PARAMETERS_H

#include "cli/parser.h"

/* Applies those that are set, unless an option has said the same or otherwise. */
void parameters_obey(struct parser *parser);
/* Prints a line for each, as --list-options does. */
void parameters_list(void);

#endif
