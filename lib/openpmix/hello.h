/* The hello with which a client opens a connection, and the server's answer. Neither is a frame.
 * A hello's credential is only the client's word, so it is passed over: ask the kernel instead. */
#ifndef OPENPMIX_HELLO_H
#define OPENPMIX_HELLO_H

#include "openpmix/frame.h"

enum {
    /* After its header. 6.1 puts its whole command line in it. */
    OPENPMIX_LARGEST_HELLO = 131072,
    /* An answer is a status and, if that is success, the client's index. */
    OPENPMIX_ANSWER_WORD = 4,
    OPENPMIX_ANSWER_SIZE = 2 * OPENPMIX_ANSWER_WORD,
};

struct openpmix_hello {
    pmix_proc_t proc;
    struct openpmix_dialect dialect;
    const char *release; /* as the client spells it, or ""; points into the hello */
    const char *refusal; /* after an error, its cause: "it is a tool" */
};

/* How many bytes follow the header. False if the bytes are no hello, or announce too long a one. */
bool openpmix_hello_size(const char header[OPENPMIX_HEADER_SIZE], size_t *size);
/* Reads those bytes. PMIX_ERR_UNPACK_FAILURE if they are malformed, and PMIX_ERR_NOT_SUPPORTED for
 * a client that we cannot serve. */
pmix_status_t openpmix_hello_read(const char *bytes, size_t size, struct openpmix_hello *hello);
/* Appends a rank's hello with its header, for the writer's dialect. The ids go in the credential.
 */
void openpmix_hello_write(struct openpmix_writer *out, const pmix_proc_t *proc, uid_t uid,
                          gid_t gid);

/* Returns how many of the bytes to send. After a refusal, some clients hang until the close. */
size_t openpmix_answer_write(char bytes[OPENPMIX_ANSWER_SIZE], pmix_status_t status,
                             uint32_t index);
/* Reads what has come of an answer. False if more is needed. */
bool openpmix_answer_read(const char *bytes, size_t size, pmix_status_t *status, uint32_t *index);

#endif
