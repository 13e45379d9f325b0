/* Library functions that are still to come. Weak, so that pmixrun links without them. */
#include <uvpmix.h>
#pragma weak PMIx_server_IOF_deliver
