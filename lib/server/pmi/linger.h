/* Holding a request back for a moment, where a rank of MPICH would outrun the others. */
#ifndef SERVER_PMI_LINGER_H
#define SERVER_PMI_LINGER_H

#include "server/pmi/call.h"

/* A job's part. All zeros at first. */
struct pmi_linger {
    struct list child_node; /* in the list of children, once it has read its parent's keys */
    pmix_nspace_t parent;
    struct timer timer;
    uint64_t until; /* by now_ms, while its ranks linger; else 0 */
};

/* A rank has read a key that its parent has put for it. */
void pmi_linger_note_child(struct pmi_job *job);
/* pmi_fence, at once or within a second. */
pmi_handler_fn pmi_linger_and_fence;
/* Likewise for `init`. */
void pmi_linger_and_init(struct pmi_call *call, pmi_handler_fn *init);
void pmi_linger_free(struct pmi_job *job);

#endif
