/* Finding an application's folder and program. */
#ifndef PMIXRUN_JOB_PROGRAM_H
#define PMIXRUN_JOB_PROGRAM_H

#include "cli/spec.h"

/* Makes app->path and app->wdir absolute, or says why not. */
pmix_status_t program_find(struct app *app);

#endif
