/* Asking the host. It may answer from any thread, inside the upcall or later, by a callback, by its
 * return value, or by both. So it is given a ticket in place of a pointer: the first answer wins,
 * and is handed to the progress thread; any later one finds nothing to harm. */
#ifndef SERVER_CORE_UPCALL_H
#define SERVER_CORE_UPCALL_H

#include "server/core/server.h"
#include "wire/fields.h"

/* All zeros is an idle upcall. Its owner keeps it, and the upcall's arguments, until `done`. */
struct upcall {
    /* The answer. PMIX_OPERATION_SUCCEEDED has become PMIX_SUCCESS. */
    pmix_status_t status;
    bool has_results;      /* the callback has given some, if only an empty list */
    struct any_list items; /* that list */
    const char *data;      /* a modex's or a credential's bytes */
    size_t size;
    struct arena arena; /* for copies of those */

    void (*done)(struct upcall *upcall);
    uintptr_t ticket; /* not 0 from upcall_begin until `done` */
    bool answered;
    struct list node;
    struct task task;
    pmix_release_cbfunc_t release;
    void *release_data;
};

static inline void *upcall_ticket(const struct upcall *upcall)
{
    return (void *)upcall->ticket; /* NOLINT(performance-no-int-to-ptr): it is never followed */
}

/* Returns the `cbdata` to give the host. `done` runs once, in a task of its own or when the server
 * ends; it borrows the answer, and may free the upcall or begin it again. */
void *upcall_begin(struct upcall *upcall, void (*done)(struct upcall *));
/* Takes the upcall's return value: anything but PMIX_SUCCESS is the answer. */
void upcall_returned(void *ticket, pmix_status_t status);

/* Callbacks to give the host. */
void upcall_op(pmix_status_t status, void *ticket);
void upcall_modex(pmix_status_t status, const char *data, size_t size, void *ticket,
                  pmix_release_cbfunc_t release, void *release_data);
void upcall_infos(pmix_status_t status, pmix_info_t *info, size_t count, void *ticket,
                  pmix_release_cbfunc_t release, void *release_data);
/* For an answer that nobody awaits. */
void upcall_ignore(pmix_status_t status, void *unused);
/* What other callbacks are made of. The first copies a list, which may be NULL, into an answer. The
 * second consumes the answer, and calls its `release` later, from the progress thread. */
void upcall_keep(struct upcall *answer, pmix_data_type_t type, const void *items, size_t count);
void upcall_answer(void *ticket, struct upcall answer);

/* What upcall_infos was given. */
struct infos upcall_given_infos(const struct upcall *upcall);

/* Fails every upcall that is out, for PMIx_server_finalize. */
void upcalls_abandon(void);

#endif
