/* The operations of each process manager's client, and the state that the clients share. Private to this
 * folder. */
#pragma once

#include "pmi/pmi.h"
#include "pmi/protocol/wire.h"

#include <sys/types.h>

struct vb_pmi_client {
    /* Fills in the rank, sizes and job id of vb_pmi.job, and vb_pmi.nodes. Called once. */
    vb_status (*join)(void);
    void (*leave)(void);
    void (*abort)(int exit_status);
    vb_status (*modex_put)(const void *data, size_t length);
    vb_status (*modex_try_get)(uint32_t rank, struct vb_modex_value *value);
    uint64_t (*modex_poll)(void); /* NULL if every address is there once this process has published its own */
    vb_status (*fence_start)(void);
    vb_status (*fence_test)(bool *passed);
    /* Gives rank 0's bytes to all ranks, once. Only Slurm's plugins need it, for attach.h. */
    vb_status (*broadcast)(void *bytes, size_t length);
    /* Only under mpirun. The caller frees the answer's bytes. */
    vb_status (*ask_mpirun)(const struct vb_writer *request, struct vb_writer *answer);
    bool leaves_in_mpi_finalize; /* and not only at exit */
};

extern const struct vb_pmi_client vb_pmix, vb_daemon_client, vb_pmi1, vb_pmi2, vb_singleton;

struct vb_pmi {
    const struct vb_pmi_client *client; /* NULL until the job has been joined */
    pid_t process;                      /* the one that joined, and not a child that it has forked since */
    struct vb_job job;
    uint32_t *nodes; /* the node of each rank */
    bool under_mpirun;
    bool is_attached; /* that mpirun has not started this process, but srun has (attach.h) */
    char *parent_port;
    char *death_log_path; /* NULL unless mpirun has made the job fault-tolerant */
};

extern VB_HIDDEN struct vb_pmi vb_pmi;

/* Joins the job unless that has been tried, and says whether this process is in it. */
bool vb_pmi_try_to_join(void);

/* Whether MPI has been finalized, and no session is open. */
bool vb_pmi_may_exit(void);

/* The same, but false before MPI has started. */
bool vb_pmi_has_finalized(void);

/* Sends a request (requests.h) to mpirun, frees it and waits for the answer. `result` may be NULL. */
vb_status vb_pmi_ask_mpirun(struct vb_writer *request, char **result);

/* Takes the value of VB_KEY_JOB into `vb_pmi`, which has the rank already. */
void vb_pmi_read_mpirun_job_data(struct vb_reader *reader);

/* Makes the job fault-tolerant (deaths.h) if it is to be, once the client has joined. The other two then take
 * the place of the client's fence. */
vb_status vb_pmi_deaths_start(void);
vb_status vb_pmi_deaths_enter_fence(void);
bool vb_pmi_deaths_fence_passed(void);

/* Called when mpirun asks what the ranks wait for. */
void vb_pmi_request_report(void);

/* Whether the launcher offers PMI-1 or PMI-2. */
bool vb_pmi_has_kvs_server(void);

/* The number in an environment variable that the process manager sets, or -1. */
int64_t vb_pmi_environment_number(const char *name);
