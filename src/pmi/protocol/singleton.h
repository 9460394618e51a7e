/* What a singleton and the mpirun that it has started say to each other. The singleton runs
 * `mpirun --singleton ABI` with one end of a socket pair as its standard input. Each message (wire.h) follows
 * its length. Both are of one installation, so this may change in any release. */
#pragma once

#define VB_SINGLETON_OPTION "--singleton"

/* A message from the singleton begins with one of these. If the socket ends without VB_SINGLETON_LEAVE, the
 * singleton has failed. */
enum vb_singleton_message {
    VB_SINGLETON_DESCRIBE, /* the low and the high half of its job's id, its environment */
    VB_SINGLETON_REQUEST,  /* an id, the request (requests.h) */
    VB_SINGLETON_LEAVE,    /* it has succeeded, and waits for mpirun to exit after the last spawned job */
};

/* And one from mpirun with one of these. */
enum vb_singleton_reply {
    VB_SINGLETON_READY,  /* the number of slots. Always the first message */
    VB_SINGLETON_ANSWER, /* the request's id, a status, a failure's text */
    VB_SINGLETON_EXIT,   /* the status to exit with, since a job that it is connected to has failed */
};
