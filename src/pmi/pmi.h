/* The interface to the process manager: a PMIx, PMI-1 or PMI-2 server, or none for a singleton. It tells a
 * process its rank and job, carries the modex (the exchange of peer addresses), and ends the job. */
#pragma once

#include "base/job.h"
#include "base/status.h"

#include <stdatomic.h>

/* Joins the job. It may be called again after vb_pmi_finalize, and then gives the same answers. */
vb_status vb_pmi_init(struct vb_job *job);

/* Tells the process manager that this process may now exit. `whole_job` is true in MPI_Finalize, after which
 * a PMI-1 job cannot be joined again. */
void vb_pmi_finalize(bool whole_job);

/* Ends the whole job with this exit status. Safe from any thread, from a signal handler, and before
 * vb_pmi_init. */
_Noreturn void vb_pmi_abort(int exit_status);

/* Writes what the program has left in the buffers of stdout and stderr, without waiting for their locks. */
void vb_pmi_flush_output(void);

/* For a rank that is about to say why the library could not start, and abort. Most such causes, a bad setting
 * above all, strike every rank alike, and one message is enough. So this sleeps for a time that depends on
 * the rank, and the abort of the first rank to wake ends the others. */
void vb_pmi_await_turn_to_fail(void);

uint32_t vb_pmi_node_of(uint32_t rank);

enum { VB_MODEX_VALUE_MAX = 2 * VB_KIB };

/* A peer address, the bytes that say how to reach a process. */
struct vb_modex_value {
    uint64_t length;
    char bytes[VB_MODEX_VALUE_MAX];
};

/* Publishes this process's address. Called once in a process's life, since peers keep what they have
 * fetched. PMI-1 and PMI-2 wait for all ranks here. Under PMIx, a node's first rank waits briefly for the
 * others. */
vb_status vb_pmi_modex_put(const void *data, size_t length);

/* Gives another rank's address, without waiting for that rank. If it has not come yet, `value->length` is 0
 * and it is being fetched. The caller keeps no copy: asking again costs about a system call. */
vb_status vb_pmi_modex_try_get(uint32_t rank, struct vb_modex_value *value);

/* A number that grows whenever an address that had not come should be tried again. */
uint64_t vb_pmi_modex_poll(void);

/* A barrier over the job that does not block, so that the caller can go on serving its peers. */
vb_status vb_pmi_fence_start(void);
vb_status vb_pmi_fence_test(bool *passed);
/* Whether the server may fail a fence because a rank is late. mpirun waits for as long as it takes. */
bool vb_pmi_fence_may_expire(void);

/* A stall report: what a rank has long been waiting for. The texts are lines that each end in a newline, or
 * NULL. mpirun merges ranks whose call and texts are equal, so they hold neither the rank's own number nor a
 * time. */
struct vb_stall {
    const char *call;      /* "MPI_Recv" */
    const char *awaited;   /* "a message from rank 3 with tag 7 on MPI_COMM_WORLD\n" */
    const char *unmatched; /* "8 bytes from rank 2 with tag 9 on MPI_COMM_WORLD\n" */
    const uint32_t *ranks; /* the ranks of this job that it cannot go on without; none for a wildcard */
    size_t rank_count;
    unsigned seconds; /* spent in this call */
};

extern VB_HIDDEN _Atomic uint64_t vb_pmi_report_deadline;
bool vb_pmi_take_report_request(void);

/* True once for each time that mpirun asks what the ranks wait for. Otherwise it costs one load. */
static inline bool vb_pmi_report_wanted(void)
{
    return atomic_load_explicit(&vb_pmi_report_deadline, memory_order_relaxed) &&
           vb_pmi_take_report_request();
}

/* Sends the report to mpirun, or without mpirun writes it to standard error. */
void vb_pmi_report_stall(const struct vb_stall *stall);

/* One program of a spawned job. All but `command` and `count` may be NULL. */
struct vb_spawn_program {
    const char *command;
    char *const *arguments; /* those after the program's name, ended by NULL */
    uint32_t count;
    const char *hosts, *directory, *path; /* the info keys "host", "wdir" and "path" */
    const char *environment;              /* the info key "env": lines of NAME=VALUE */
};

/* Starts a new job, ranked in the programs' order, and blocks until all of it has called vb_pmi_init. Fails
 * with MPI_ERR_SPAWN, leaving no process, if one cannot start or exits first, or if the process manager
 * cannot spawn. Sets `*job` to the new job's id, except in a singleton. */
vb_status vb_pmi_spawn(const struct vb_spawn_program *programs, size_t count, const char *parent_port,
                       uint64_t *job);

/* The slots that the job has. For a singleton they are those that mpirun would have in its place, and the
 * first call runs mpirun to ask it. Calls must not overlap. */
uint32_t vb_pmi_universe_size(void);

/* In a spawned job, the port that its parent gave; otherwise NULL. */
const char *vb_pmi_parent_port(void);

/* Tell the launcher that this process has become connected to another job (MPI 5.0, 11.10.4), and that it no
 * longer is. mpirun ends connected jobs together, and lets the others outlive a failure. It counts the calls:
 * the first comes before the call that connects returns, and is undone by the second, which comes after the
 * barrier of the last MPI_Comm_disconnect and never for MPI_Comm_free. Both wait for mpirun's answer, and do
 * nothing under another launcher. */
void vb_pmi_job_connected(uint64_t job);
void vb_pmi_job_disconnected(uint64_t job);

/* The name service, shared by all of a user's jobs. A name lasts until it is unpublished or its job ends.
 * Publishing a name that is taken and unpublishing one that is not ours fail with MPI_ERR_SERVICE; looking up
 * an unknown one fails with MPI_ERR_NAME. The caller frees `*port`. */
vb_status vb_pmi_name_publish(const char *service, const char *port);
vb_status vb_pmi_name_lookup(const char *service, char **port);
vb_status vb_pmi_name_unpublish(const char *service, const char *port);
