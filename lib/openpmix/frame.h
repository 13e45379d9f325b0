/* Frames on OpenPMIx's wire, and the commands that they carry. A frame is a header and a body. Its
 * receiver loses its place if a read ends inside a header, so start each frame with its own write.
 */
#ifndef OPENPMIX_FRAME_H
#define OPENPMIX_FRAME_H

#include "openpmix/codec.h"

/* A request starts with one of these, and so does an event. */
enum openpmix_command {
    OPENPMIX_JOB_DATA = 0,
    OPENPMIX_ABORT = 1,
    OPENPMIX_COMMIT = 2,
    OPENPMIX_FENCE = 3,
    OPENPMIX_GET = 4,
    OPENPMIX_FINALIZE = 5,
    OPENPMIX_PUBLISH = 6,
    OPENPMIX_LOOKUP = 7,
    OPENPMIX_UNPUBLISH = 8,
    OPENPMIX_SPAWN = 9,
    OPENPMIX_CONNECT = 10,
    OPENPMIX_DISCONNECT = 11,
    OPENPMIX_NOTIFY = 12,
    OPENPMIX_REGISTER_EVENTS = 13,
    OPENPMIX_DEREGISTER_EVENTS = 14,
    OPENPMIX_QUERY = 15,
    OPENPMIX_LOG = 16,
    OPENPMIX_ALLOCATE = 17,
    OPENPMIX_JOB_CONTROL = 18,
    OPENPMIX_MONITOR = 19,
    OPENPMIX_GET_CREDENTIAL = 20,
    OPENPMIX_VALIDATE_CREDENTIAL = 21,
    OPENPMIX_IOF_PULL = 22,
    OPENPMIX_IOF_PUSH = 23,
    OPENPMIX_GROUP_CONSTRUCT = 24,
    OPENPMIX_GROUP_LEAVE = 27,
    OPENPMIX_GROUP_DESTRUCT = 28,
    OPENPMIX_IOF_DEREGISTER = 29,
    OPENPMIX_FABRIC_REGISTER = 30,
    OPENPMIX_FABRIC_UPDATE = 31,
    OPENPMIX_DEVICE_DISTANCES = 32,
    OPENPMIX_REFRESH = 33,
    OPENPMIX_RESOLVE_PEERS = 37,
    OPENPMIX_RESOLVE_NODES = 38,
};

enum {
    OPENPMIX_TAG_EVENT = 0,
    OPENPMIX_TAG_HEARTBEAT = 1,
    OPENPMIX_TAG_OUTPUT = 2,
    /* A request has a tag in this range, and its reply the same. */
    OPENPMIX_FIRST_TAG = 100,
    OPENPMIX_LAST_TAG = INT32_MAX,
};

/* In a list of event codes, this stands for a default handler. */
#define OPENPMIX_ANY_EVENT INT32_MIN

enum {
    OPENPMIX_HEADER_SIZE = 16
};

struct openpmix_header {
    uint32_t index; /* a client's, from the answer to its hello; a server sends 0 */
    uint32_t tag;
    uint32_t size; /* of the body */
};

struct openpmix_header openpmix_header_read(const char bytes[OPENPMIX_HEADER_SIZE]);
void openpmix_header_write(char bytes[OPENPMIX_HEADER_SIZE], struct openpmix_header header);

/* A writer that holds room for a header. Write the body, and then finish it. */
struct openpmix_writer openpmix_frame_start(struct openpmix_dialect dialect);
/* Fills in the header. A body of more than `largest` bytes gives PMIX_ERR_OUT_OF_RESOURCE. */
void openpmix_frame_finish(struct openpmix_writer *out, uint32_t index, uint32_t tag,
                           size_t largest);

#endif
