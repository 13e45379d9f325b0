/* Handlers of the options on a job's streams and its life. */
#ifndef PMIXRUN_CLI_RUNTIME_H
#define PMIXRUN_CLI_RUNTIME_H

#include "cli/parser.h"

void on_prefix_pattern(struct parser *parser);
void on_output_filename(struct parser *parser);
void on_outfile_pattern(struct parser *parser);
void on_errfile_pattern(struct parser *parser);
void on_prepend_rank(struct parser *parser);
void on_output(struct parser *parser);
void on_stdin(struct parser *parser);
void on_quiet(struct parser *parser);
void on_verbose(struct parser *parser);

void on_timeout(struct parser *parser);
void on_grace(struct parser *parser);
void on_redirect(struct parser *parser);
void on_no_redirect(struct parser *parser);
void on_report_pid(struct parser *parser);
void on_with_ft(struct parser *parser);
void on_display(struct parser *parser);
void on_runtime_options(struct parser *parser);

#endif
