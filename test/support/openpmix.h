/* Programs on the releases of OpenPMIx, for the tests in test/consumers. Each function skips the
 * test, with the reason, if a release is missing. test/peers installs them.
 *
 * A program is compiled with our headers, whose structs are those of every release, and linked to
 * the release by a path that no variable overrides. So it must call nothing that the release lacks:
 * 3.2 has no PMIx_Info_load or the like, and so none of our macros; see programs/openpmix_client.c.
 * A call that some releases lack needs `#pragma weak`. */
#ifndef SUPPORT_OPENPMIX_H
#define SUPPORT_OPENPMIX_H

#include "support/peers.h"

enum openpmix {
    OPENPMIX_3, /* 3.2.5, inside a plugin of conda-forge's Open MPI 4.1 */
    OPENPMIX_4, /* Debian's 4.2.2 */
    OPENPMIX_5, /* 5.0.8, beside conda-forge's Open MPI 5 */
    OPENPMIX_6, /* conda-forge's 6.1.0 */
    OPENPMIX_COUNT,
};

/* Such as "4.2.2", which PMIx_Get_version has in its text. */
const char *openpmix_version(enum openpmix release);

/* Isolates the network, and builds test/consumers/programs/NAME.c. Returns a command such as
 * "./NAME-4.2.2". Each compiles once in a test, whatever the number of releases. */
const char *openpmix_program(enum openpmix release, const char *name);
/* The same program on this build's library: "./NAME-ours". */
const char *our_program(const char *name);

/* The start of a command that runs that many ranks under programs/openpmix_host.c. */
const char *openpmix_host(enum openpmix release, int ranks);

#endif
