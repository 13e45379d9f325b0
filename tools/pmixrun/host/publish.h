/* The name service's upcalls. */
#ifndef PMIXRUN_HOST_PUBLISH_H
#define PMIXRUN_HOST_PUBLISH_H

#include "host/upcall.h"

void serve_publish(const struct upcall *call);
void serve_lookup(const struct upcall *call);
void serve_unpublish(const struct upcall *call);
/* A rank has ended. */
void names_forget_process(const pmix_proc_t *gone);
/* A tool has ended, or with the wildcard rank a job. */
void names_forget_application(const pmix_proc_t *gone);
/* Fails the lookups that still wait. */
void names_close(void);

#endif
