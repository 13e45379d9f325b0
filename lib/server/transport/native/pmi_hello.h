/* The native hello with ROLE_PMI, at both ends. A child that the host has forked sends it to make
 * its socket the PMI channel of a rank. It gets no reply, and what follows it is PMI. */
#ifndef SERVER_TRANSPORT_NATIVE_PMI_HELLO_H
#define SERVER_TRANSPORT_NATIVE_PMI_HELLO_H

#include "server/core/request.h"

/* For the forked child. Gives a socket that stays open across exec, or says why not and gives -1.
 * It takes the keys that the rank's parent has put out of the environment. */
int pmi_hello_send(const pmix_proc_t *proc, char **env);
/* For the server. It closes the peer, and hands its socket on. */
handler_fn pmi_hello_take;

#endif
