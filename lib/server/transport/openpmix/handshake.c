#include "server/transport/openpmix/handshake.h"

#include "base/diag.h"
#include "base/limits.h"
#include "openpmix/hello.h"
#include "server/core/access.h"
#include "server/core/dispatch.h"
#include "server/core/job.h"
#include "wire/loopback.h"
#include "wire/trace.h"

#include <errno.h>
#include <pmix.h>
#include <stdio.h>
#include <string.h>

enum {
    HELLO_ID = 1,
    TEXT_SIZE = 128,
};

static bool admits_other_users;
static unsigned complaints; /* anyone can connect, and must not flood the log */

void handshake_setup(bool is_private)
{
    admits_other_users = !is_private;
    complaints = 0;
}

static void refuse(struct port_connection *connection, pmix_status_t status, const char *reason)
{
    handshake_answer(connection, &(struct reply){CMD_HELLO, HELLO_ID, status, .reason = reason});
    peer_turn_away(&connection->socket.peer);
}

static void refuse_unknown_user(struct port_connection *connection, int error)
{
    char reason[TEXT_SIZE];

    if (error == ENOTCONN) { /* it has gone */
        peer_close(&connection->socket.peer);
        return;
    }
    snprintf(reason, sizeof reason, "the kernel cannot tell whose its socket is: %s",
             error == EOVERFLOW ? "its user has no number here" : strerror(error));
    refuse(connection, PMIX_ERR_NO_PERMISSIONS, reason);
}

static void dispatch_hello(struct peer *peer, const struct openpmix_hello *hello)
{
    char release[TEXT_SIZE];
    const union args args = {
        .hello.magic = "OpenPMIx",
        .hello.release = release,
        .hello.role = ROLE_CLIENT,
        .hello.nspace = hello->proc.nspace,
        .hello.rank = hello->proc.rank,
    };

    snprintf(release, sizeof release, "%s", hello->release);
    trace_typed(FROM_PEER, &hello->proc, &(struct trace_head){CMD_HELLO, .id = HELLO_ID}, &args);
    dispatch_copy(peer, CMD_HELLO, HELLO_ID, &args);
}

void handshake_begin(struct port_connection *connection, const char *bytes, size_t size)
{
    struct peer *peer = &connection->socket.peer;
    struct openpmix_hello hello;
    pmix_status_t status = openpmix_hello_read(bytes, size, &hello);

    connection->dialect = hello.dialect;
    if (!loopback_peer_socket(connection->socket.fd, &peer->uid, &connection->inode)) {
        refuse_unknown_user(connection, errno);
    } else if (!admits_other_users && !user_sees_all(peer->uid)) {
        refuse(connection, PMIX_ERR_NO_PERMISSIONS, "the host keeps other users off its socket");
    } else if (status != PMIX_SUCCESS) {
        refuse(connection, status, hello.refusal);
    } else {
        dispatch_hello(peer, &hello);
    }
}

static void complain(const struct peer *peer, const struct reply *reply)
{
    const char *reason = reply->reason ? reply->reason : PMIx_Error_string(reply->status);

    if (complaints == LIMIT_OPENPMIX_COMPLAINTS)
        return;
    complaints++;
    if (peer->uid == UNKNOWN_USER)
        diag("refused a client on OpenPMIx: %s", reason);
    else
        diag("refused a client on OpenPMIx, of uid %u: %s", peer->uid, reason);
}

void handshake_answer(struct port_connection *connection, const struct reply *reply)
{
    struct peer *peer = &connection->socket.peer;
    char answer[OPENPMIX_ANSWER_SIZE];
    struct buf bytes = {0};

    trace_typed(TO_PEER, &peer->proc,
                &(struct trace_head){CMD_HELLO, reply->id, reply->status, reply->reason}, NULL);
    if (reply->status != PMIX_SUCCESS) {
        complain(peer, reply);
        connection->is_refused = true;
    } else if (peer->gid == UNKNOWN_GROUP && peer->client) {
        peer->gid = peer->client->gid; /* the host's word, for a process that was not found */
    }

    if (buf_append(&bytes, answer, openpmix_answer_write(answer, reply->status, 0)))
        connection_send(connection, &bytes);
    else
        peer_drop(peer, "the server is out of memory");
}
