/* How an OpenPMIx client finds its server: PMIX_SERVER_URI41 and its kin hold the server's name and
 * address, as "NSPACE.RANK;tcp4://127.0.0.1:PORT". */
#ifndef OPENPMIX_URI_H
#define OPENPMIX_URI_H

#include <pmix_common.h>

enum {
    OPENPMIX_URI_SIZE = PMIX_MAX_NSLEN + sizeof ".4294967295;tcp4://255.255.255.255:65535"
};

struct openpmix_uri {
    pmix_proc_t server;
    uint32_t address; /* IPv4, in the machine's order */
    uint16_t port;
};

/* Clients cut the name at a '.' or a ';', so each of those in the namespace becomes a '-'. It
 * allocates nothing, so a forked child may call it. */
void openpmix_uri_format(char text[OPENPMIX_URI_SIZE], const struct openpmix_uri *uri);
/* PMIX_ERR_NOT_SUPPORTED for an address that is not "tcp4:", and PMIX_ERR_BAD_PARAM for bad text.
 */
pmix_status_t openpmix_uri_parse(const char *text, struct openpmix_uri *uri);

#endif
