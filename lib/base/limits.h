/* Every limit of the library. docs/limits.md lists them with the status that each gives. */
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

#include <stddef.h>

#define LIMIT_RANKS (1U << 24)
#define LIMIT_NODES (1U << 20)
#define LIMIT_NODE_NAME 255
#define LIMIT_VALUE_BYTES ((size_t)256 << 20)
#define LIMIT_NESTING 32
/* Of one job. PMIX_LOCAL_RANK has 16 bits. */
#define LIMIT_LOCAL_RANKS 65536
/* Connections: each of those ranks may speak both PMIx and PMI, and the host and tools need room.
 */
#define LIMIT_CLIENTS (2 * LIMIT_LOCAL_RANKS + 4096)

/* A request holds at least one whole value. Replies may be larger: they can carry a segment. */
#define LIMIT_REQUEST_BYTES (LIMIT_VALUE_BYTES + ((size_t)16 << 20))

/* What a deflated batch of another node's values may claim to hold. It is part of the format. */
#define LIMIT_INFLATED_BYTES ((size_t)1 << 20)

/* What the server holds on behalf of peers: frames, what is decoded from them, committed data. */
#define LIMIT_PEER_BYTES ((size_t)2 << 30)
#define LIMIT_USER_BYTES ((size_t)8 << 30)
/* Keys of one table that have one hash, which chance does not bring about. */
#define LIMIT_COLLIDING_KEYS 64
/* What waits for a peer before its senders are slowed, and how long it may read none of that. */
#define LIMIT_BACKLOG_BYTES ((size_t)4 << 20)
#define LIMIT_STALL_SECONDS 5
/* What waits for a peer that has stopped reading. */
#define LIMIT_QUEUED_BYTES ((size_t)64 << 20)
/* Of that, segments in shared memory, each of which keeps a descriptor open. */
#define LIMIT_QUEUED_SEGMENTS 512

/* Connections that have not been admitted yet. */
#define LIMIT_UNAUTHENTICATED_PEERS 256
#define LIMIT_HELLO_BYTES ((size_t)16 << 10)
#define LIMIT_HELLO_SECONDS 30

/* How long a Get with no time limit waits for a rank's later commit. */
#define LIMIT_LATER_COMMIT_SECONDS 2
/* Members of past fences that a server remembers, beside those over one whole job. */
#define LIMIT_FENCED_PROCS 65536
/* Sets for which a server remembers what their other nodes have. */
#define LIMIT_REMEMBERED_SETS 256

/* Other jobs whose data a client keeps at hand. */
#define LIMIT_CACHED_JOBS 256

/* Queries in one call, and keys in each. */
#define LIMIT_QUERY_KEYS 1024

#define LIMIT_GROUP_MEMBERS (1U << 20)

/* What a server remembers: jobs that have ended, and topics that have been logged. */
#define LIMIT_ENDED_JOBS 4096
#define LIMIT_LOG_TOPICS 1024

/* PMI-1 and PMI-2. Clients size their buffers by the first three, and MPICH 4 takes no more. */
#define LIMIT_PMI_JOB 255
#define LIMIT_PMI_KEY 64
#define LIMIT_PMI_VALUE 1024
#define LIMIT_PMI_NAME 500
#define LIMIT_PMI_MESSAGE_BYTES ((size_t)64 << 10)
#define LIMIT_PMI_SPAWN_BYTES ((size_t)1 << 20)
/* A spawn as the host gets it, in which each program has its own copy of the new job's keys. */
#define LIMIT_PMI_APPS_BYTES ((size_t)16 << 20)
/* What a rank has sent ahead of its turn. */
#define LIMIT_PMI_INPUT_BYTES (2 * LIMIT_PMI_SPAWN_BYTES)
/* Requests that the threads of one PMI-2 rank have in flight. */
#define LIMIT_PMI_REQUESTS 64
/* Keys that a spawn puts for the new job. */
#define LIMIT_PMI_PREPUT 256
/* Lines on standard error about the refused requests of one rank. */
#define LIMIT_PMI_COMPLAINTS 16
/* The wait for another job's data. */
#define LIMIT_PMI_FETCH_SECONDS 30

/* Clients on OpenPMIx. The ranks that one is told of unasked, and the bytes of their values. */
#define LIMIT_OPENPMIX_LISTED_RANKS 1024
#define LIMIT_OPENPMIX_AHEAD_BYTES ((size_t)1 << 20)
/* Lines on standard error about refused clients, and about the refused requests of each. */
#define LIMIT_OPENPMIX_COMPLAINTS 16
/* Under a server on OpenPMIx: the ranks of a job whose data Init fetches whole. */
#define LIMIT_OPENPMIX_WHOLE_RANKS 1024

/* Hardware threads, and so the highest index in a cpuset or a locality string. */
#define LIMIT_CPUS 65536
/* A pmix_cpuset_t that is sent or packed, at a bit for each thread up to its last. */
#define LIMIT_BITMAP_BYTES ((size_t)1 << 20)

/* Events kept for handlers that register late, by a server and again by each process. */
#define LIMIT_CACHED_EVENTS 512
#define LIMIT_CACHED_EVENT_BYTES ((size_t)16 << 20)
/* Different codes that one peer listens for. */
#define LIMIT_EVENT_CODES 65536

/* Paths registered for the end of one rank or job, and how deep a folder is emptied. */
#define LIMIT_CLEANUP_PATHS 4096
#define LIMIT_CLEANUP_DEPTH 128
/* How long work with another user's rights may take. */
#define LIMIT_RUN_AS_USER_SECONDS 60
/* Heartbeats and files watched for one peer, and the size of the request for each. */
#define LIMIT_MONITORS 64
#define LIMIT_MONITOR_BYTES ((size_t)256 << 10)
/* Pairs of user and group that a server has issued credentials to. */
#define LIMIT_CREDENTIALS 65536

/* Read-only tools of one user on one server. */
#define LIMIT_READ_ONLY_TOOLS 256
#define LIMIT_RENDEZVOUS_BYTES (16 << 10)
/* A tool's search: how deep and how many folders it enters, and how long it waits for a server. */
#define LIMIT_SEARCH_DEPTH 3
#define LIMIT_SEARCH_FOLDERS 1024
#define LIMIT_SEARCH_SECONDS 5

/* Output that nobody has pulled: for each channel of a job by default and at most, and in all. */
#define LIMIT_IOF_CACHE_BYTES ((size_t)1 << 20)
#define LIMIT_IOF_JOB_BYTES ((size_t)16 << 20)
#define LIMIT_IOF_SERVER_BYTES ((size_t)64 << 20)
/* Pulls of one peer, and a line that is kept whole. */
#define LIMIT_IOF_PULLS 1024
#define LIMIT_IOF_LINE_BYTES ((size_t)64 << 10)

/* A line of the trace, and its log under Slurm. */
#define LIMIT_TRACE_LINE_BYTES 2000
#define LIMIT_TRACE_LOG_BYTES (16 << 20)

#endif
