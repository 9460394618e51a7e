/* The log of deaths (pmi/deaths.h) as a file in memory. One process of each node appends to it, and the ranks
 * of one job map it, so news of a death reaches them with no thread or system call. The layout is fixed, as
 * the numbers of requests.h are. */
#pragma once

#include "base/job.h"

#include <stdatomic.h>

/* The file's name begins with this, and ends with the job's. */
#define VB_DEATH_LOG_PREFIX "deaths."

enum { VB_DEATHS_MAX = 1 << 22 };

struct vb_death_log {
    _Atomic uint32_t count;        /* a futex */
    _Atomic uint32_t fence_passed; /* every rank of the job has reached the fence of MPI_Finalize, or ended */
    struct vb_process entries[];   /* the file ends after the last */
};

/* The appender's side. Its functions return false with errno set. */
struct vb_death_log_file {
    int descriptor;
    struct vb_death_log *header; /* NULL unless it is open */
};

bool vb_death_log_create(struct vb_death_log_file *file, const char *job_name);

/* Readers see all the deaths of one call at once. */
bool vb_death_log_append(struct vb_death_log_file *file, const struct vb_process *deaths, uint32_t count);
void vb_death_log_close(struct vb_death_log_file *file);

/* Maps it for reading, with room for every entry to come. NULL with errno set. */
const struct vb_death_log *vb_death_log_map(int descriptor);

/* Blocks until the log has more entries than that. */
void vb_death_log_await(const struct vb_death_log *log, uint32_t count);
