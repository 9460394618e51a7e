/* What mpirun offers its ranks beyond standard PMIx. A request is the one directive of a PMIx_Job_control: a
 * message (wire.h) that begins with its kind. The answer is a status, and a result or a failure's text. */
#pragma once

/* How the names of mpirun's jobs begin. */
#define VB_NAMESPACE_PREFIX "verbena."

#define VB_KEY_REQUEST "verbena.request"

/* Job data: ranks per CPU, the secret, the host's name, the parent's port, and a list of the ranks at which
 * the second and later programs begin. In a fault-tolerant job the path of its log of deaths follows. */
#define VB_KEY_JOB "verbena.job"

/* Job data: the path of an empty file in memory, which has the job's name, for the node's ranks to share. */
#define VB_KEY_ADDRESS_FILE "verbena.address-file"

/* The event with which mpirun asks what the ranks wait for: a code of the range that PMIx leaves to others,
 * which has begun at -3000 since PMIx 4. */
enum { VB_EVENT_REPORT = -3086 };

/* How long mpirun waits for those reports. */
enum { VB_REPORT_MILLISECONDS = 1000 };

/* The numbers are fixed: a program may have been linked to another release than mpirun's. */
enum vb_request_kind {
    VB_REQUEST_OPEN = 0,  /* MPI is in use again */
    VB_REQUEST_CLOSE = 1, /* MPI has been finalized */
    /* asked for?, seconds, call, awaited, unmatched, list of ranks; and, if more follows, details and stack
     */
    VB_REQUEST_STALL = 2,
    VB_REQUEST_SPAWN = 3,   /* port, directory, list of (count, command, arguments, hosts, wdir, path, env) */
    VB_REQUEST_PUBLISH = 4, /* service, port */
    VB_REQUEST_LOOKUP = 5,  /* service, "" */
    VB_REQUEST_UNPUBLISH = 6,    /* service, port */
    VB_REQUEST_CONNECTED = 7,    /* the low and the high half of another job's id */
    VB_REQUEST_DISCONNECTED = 8, /* the same */
    /* Only in a fault-tolerant job. The daemon answers the last two itself. */
    VB_REQUEST_KILL = 9,   /* the halves of a job's id, rank, cause, accusation?; gives a fate, as below */
    VB_REQUEST_WATCH = 10, /* process id; in place of VB_CALL_WATCH */
    VB_REQUEST_FENCE = 11, /* the rank has reached the fence, whose end death_log.h shows */
};

#define VB_FATE_DYING "dying" /* it is in the log, or will be */
#define VB_FATE_LEFT "left"
#define VB_FATE_UNKNOWN "unknown"

/* MPI's error classes. */
enum { VB_ERR_NAME = 38, VB_ERR_SERVICE = 51, VB_ERR_SPAWN = 53 };
