/* Puts off closing the socket of a refused client. Ranks and tools of 4.x and 5.x take any answer
 * for a yes, and ask for their job's data. Their Init fails if the socket closes after that
 * request, and hangs if it closes before. */
#ifndef SERVER_TRANSPORT_OPENPMIX_LINGER_H
#define SERVER_TRANSPORT_OPENPMIX_LINGER_H

/* Consumes the socket, and closes it at its next bytes or their end. The limits for unauthenticated
 * peers apply, counted apart from those peers. */
void linger_begin(int fd);
/* Closes them all. */
void linger_stop(void);

#endif
