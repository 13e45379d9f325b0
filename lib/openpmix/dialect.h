/* What differs from one OpenPMIx peer to another: its release, and how it encodes a body. */
#ifndef OPENPMIX_DIALECT_H
#define OPENPMIX_DIALECT_H

#include <pmix_common.h>

/* Later releases compare as greater. */
#define OPENPMIX_RELEASE(major, minor, patch) ((uint32_t)(major) << 20 | (minor) << 10 | (patch))

/* What we call ourselves, in a hello and in PMIX_VERSION. No peer adapts to anything later. */
#define OPENPMIX_OUR_RELEASE "5.0.8"

enum openpmix_encoding {
    OPENPMIX_V3,  /* integers of fixed width, and only the data types of 3.2 */
    OPENPMIX_V41, /* integers of variable width */
};

struct openpmix_dialect {
    uint32_t release; /* the peer's */
    enum openpmix_encoding encoding;
    bool described; /* each item names its type, as debug builds have it */
};

/* Reads "4.2.2", which any text may follow. 0 for NULL and for anything else. */
uint32_t openpmix_release_parse(const char *text);

/* "v4", "v41", "v51" and "v61" are one encoding. False for a name that we cannot speak. */
bool openpmix_encoding_parse(const char *name, enum openpmix_encoding *encoding);
const char *openpmix_encoding_name(enum openpmix_encoding encoding);

/* A peer closes its socket on a longer body, unless PMIX_MCA_ptl_base_max_msg_size says more. */
size_t openpmix_largest_body(uint32_t release);

/* 3.2 has numbers of its own for five statuses. The reader and the writer call these. */
pmix_status_t openpmix_status_to_peer(uint32_t release, pmix_status_t ours);
pmix_status_t openpmix_status_from_peer(uint32_t release, pmix_status_t theirs);

#endif
