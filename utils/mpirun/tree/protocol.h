/* The messages between mpirun and its daemons. Both are the same executable, so the protocol can change
 * freely as long as PROTOCOL_MARKER changes too. The comment on each type lists its fields. */
#pragma once

#include "pmi/protocol/wire.h"

#include <event2/buffer.h>

/* A daemon's first output. The parent discards whatever precedes it, such as a login banner. */
#define PROTOCOL_MARKER "\n--verbena daemon, protocol 12--\n"

/* mpirun is node 0 of the tree, and daemons are numbered from 1, level by level. */
enum { HEAD = 0, EVERY_DAEMON = 0x7fffffff, NEIGHBOUR = 0x7ffffffe };

enum message_type {
    /* Between neighbours. */
    MESSAGE_SETUP, /* see tree.c */
    MESSAGE_HEARTBEAT,

    /* From mpirun. */
    MESSAGE_START_DAEMON,  /* node, name, login */
    MESSAGE_DIAL_DAEMON,   /* node, name, struct vb_listen_address */
    MESSAGE_JOB,           /* see job/spec.c */
    MESSAGE_INPUT,         /* bytes, or none at the end */
    MESSAGE_OUTPUT_CREDIT, /* bytes, with OUTPUT_OVERHEAD for each message */
    MESSAGE_SIGNAL,        /* signal */
    MESSAGE_FENCE_RELEASE, /* job, the fence's data */
    MESSAGE_ANSWER,        /* request id, the answer for the rank */
    MESSAGE_REQUEST_STALL_REPORTS,
    MESSAGE_REQUEST_STACKS, /* job, whether a system call may be interrupted, and ranks up to the end */
    MESSAGE_KILL_JOB,       /* job, signal */
    MESSAGE_CHECK_RANK,     /* job, rank; the asker's job and rank, whether it accuses, cause */
    MESSAGE_KILL_RANK,      /* job, rank */
    MESSAGE_DEATHS,     /* for each new entry of the log: the halves of its job's id in the library, rank */
    MESSAGE_LEASE,      /* how many messages have arrived; the two halves of the time in the request */
    MESSAGE_DETACHED,   /* pairs of a node and whether it is dead. Its first parent is not its parent any more
                         */
    MESSAGE_FORGET_JOB, /* job, all of whose ranks have exited; whether to report on its modex */
    MESSAGE_FINISH,     /* whether all jobs have succeeded. End the ranks that remain, and exit */

    /* To mpirun. */
    MESSAGE_HELLO,         /* struct node_resources; in a fault-tolerant tree, the incarnation (lease.h) */
    MESSAGE_RENEW_LEASE,   /* struct acknowledgement, the two halves of the daemon's time */
    MESSAGE_NODE_LOST,     /* node, text */
    MESSAGE_PRINT,         /* text */
    MESSAGE_CANNOT_START,  /* job, exit status, text */
    MESSAGE_SLOW_START,    /* job, the path that it waits for */
    MESSAGE_OUTPUT,        /* job, rank, stream, bytes */
    MESSAGE_INPUT_CREDIT,  /* bytes, or 0 once no rank of the node reads */
    MESSAGE_RANK_INIT,     /* job, rank, whether through the daemon socket and not PMIx */
    MESSAGE_RANK_FINALIZE, /* job, rank */
    MESSAGE_REQUEST,       /* job, rank, request id, the rank's request */
    MESSAGE_ABORT,         /* job, rank, exit status */
    MESSAGE_EXITED,        /* job, rank, process id, wait status */
    MESSAGE_MPI_ENDED,     /* job, rank: the process that started MPI has ended, and its wrapper has not */
    MESSAGE_LOG_WATCHED,   /* job, the node's first rank to ask for the log of deaths */
    MESSAGE_RANK_RUNS,     /* the fields of MESSAGE_CHECK_RANK, unless that rank is ending */
    MESSAGE_KILLING,       /* job, rank: MESSAGE_KILL_RANK has found it running */
    MESSAGE_FENCE,         /* job, data */
    MESSAGE_PROCESS_IDS, /* job, and for some ranks: rank, process id, executable or "" for the one before */
    MESSAGE_STACK,       /* job, rank, details, stack */
    MESSAGE_FAILURE_STACK, /* job, rank, what has happened, details, stack */
    MESSAGE_QUIT,          /* Slurm has sent the daemon SIGQUIT */

    /* Between neighbours, but addressed by number: PMIx's direct modex. */
    MESSAGE_DMODEX_REQUEST, /* job, rank, the rank's daemon */
    MESSAGE_DMODEX_REPLY,   /* job, rank, PMIx status, data */

    /* Either way: whether it is a broadcast, its number, the broadcasts so far, a type, and that type's
     * fields. See numbering.h. */
    MESSAGE_NUMBERED,

    MESSAGE_TYPES
};

/* Credit-based flow control: stdin may be STREAM_WINDOW bytes ahead of its reader, and so may each daemon's
 * output, or less in a large job. Links themselves are always read, so a slow reader of the ranks' streams
 * never delays a control message. */
enum { STREAM_WINDOW = 256 * VB_KIB, STREAM_CHUNK = 64 * VB_KIB, OUTPUT_OVERHEAD = 64 };

/* How long ranks get between SIGTERM and SIGKILL. */
enum { KILL_MILLISECONDS = 800 };

enum { MESSAGE_MAX = 256 * VB_MIB };

struct tree_message {
    enum message_type type;
    uint32_t from, to;
    struct vb_reader body;
};

void frame_write(struct evbuffer *output, const struct tree_message *message);

/* A message that is framed once for several outputs, which refer to it and do not copy it. It is freed when
 * its maker has released it and every output has been written or freed. */
struct shared_frame *frame_share(const struct tree_message *message);
void frame_write_shared(struct evbuffer *output, struct shared_frame *frame);
void frame_release(struct shared_frame *frame);

enum frame_result { FRAME_WHOLE, FRAME_PARTIAL, FRAME_MALFORMED };

/* Finds the message at the front of `input`. It is valid until the caller drains its `*size` bytes. */
enum frame_result frame_peek(struct evbuffer *input, struct tree_message *message, size_t *size);

/* Discards the input up to and including PROTOCOL_MARKER. Returns whether the marker has arrived. */
bool frame_skip_banner(struct evbuffer *input);
