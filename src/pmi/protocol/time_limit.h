/* Tells when Slurm is about to end this job at its time limit.
 *
 * A report must come before that. Slurm then sends SIGTERM to the steps and the batch script at once, and
 * when the script has died of it, SIGKILL to mpirun or srun, through which all output goes. */
#pragma once

#include "base/compiler.h"

#define VB_TIME_LIMIT_HEADING "Slurm's time limit for the job is about to pass"

struct vb_time_limit {
    char job[32];     /* "" outside Slurm */
    int64_t end;      /* seconds since the epoch; 0 if unknown */
    unsigned stagger; /* seconds by which this asker differs from others, so that not all ask at once */
};

/* Not for a thread of ours, since the program may be changing its environment. */
struct vb_time_limit vb_time_limit_from_environment(void);

/* Blocks until shortly before the limit. Returns false if Slurm does not tell it. The limit can be changed,
 * so squeue is asked at the end, and meanwhile at intervals of so many seconds. */
bool vb_time_limit_await(struct vb_time_limit limit, unsigned interval);
