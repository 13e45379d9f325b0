/* Handlers of the options that say which programs run, how many ranks each has, and on which hosts.
 */
#ifndef PMIXRUN_CLI_COUNTS_H
#define PMIXRUN_CLI_COUNTS_H

#include "cli/parser.h"

void on_size(struct parser *parser);
void on_soft(struct parser *parser);
void on_wdir(struct parser *parser);
void on_gwdir(struct parser *parser);
void on_path(struct parser *parser);
void on_gpath(struct parser *parser);
void on_pset(struct parser *parser);
void on_host(struct parser *parser);
void on_hosts(struct parser *parser);
void on_hostfile(struct parser *parser);
void on_hydra_hostfile(struct parser *parser);
void on_default_hostfile(struct parser *parser);
void on_ppn(struct parser *parser);
void on_universe_size(struct parser *parser);
void on_launcher(struct parser *parser);
void on_rmk(struct parser *parser);

/* Gives the open application the largest size that -soft allows. */
void counts_settle_soft(struct parser *parser);
/* Reads the default host file and the allocation. */
void counts_finish(struct parser *parser);

#endif
