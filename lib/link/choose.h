/* How PMIx_Init gets its link, and with it the process's name and its job's data. */
#ifndef LINK_CHOOSE_H
#define LINK_CHOOSE_H

#include "link/link.h"
#include "wire/environment.h"

/* What the environment says of who has started this process. */
struct launch_environment {
    enum launcher launcher;
    struct server_contact contact;
};

/* All zeros before a join, and after one that has failed. */
struct link_admission {
    struct link *link;
    struct link_reply hello; /* its results.hello has the process's `name`, and its `jobs` */
};

/* The link and the reply become the caller's. The cause of a failure has been printed. */
pmix_status_t link_join(struct link_admission *admission);

/* Closes the link, frees the reply, and leaves all zeros. */
void link_admission_free(struct link_admission *admission);
/* The name in PMIX_NAMESPACE and PMIX_RANK. It says so if they hold none. */
pmix_status_t name_from_environment(pmix_proc_t *proc);

#endif
