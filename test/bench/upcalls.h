/* The bench host's module. Every upcall is answered at once, so that only the library is timed. */
#pragma once

#include <pmix_server.h>

extern pmix_server_module_t upcalls;

/* Each fence brings in the content of this file: the blobs of the other nodes, end to end. */
void upcalls_load_blobs(const char *path);

/* Each fence appends this node's blob to this file. */
void upcalls_save_blobs(const char *path);

/* Each fence reports the size of this node's blob. */
void upcalls_report_blobs(void);

/* Each fence trades blobs with another host over this socket. Just one of the two sends first. */
void upcalls_trade_blobs(int socket, bool sends_first);
