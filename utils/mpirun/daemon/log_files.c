/* Copies mpirun's log of deaths into a file for each of this daemon's jobs. */
#include "mpirun/daemon/daemon.h"

#include "base/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct vb_process *deaths; /* the whole log, for jobs that start later */
static uint32_t death_count;

static void update_file(struct local_job *job)
{
    if (!job->death_log.header)
        return;
    uint32_t written = atomic_load(&job->death_log.header->count);

    if (!vb_death_log_append(&job->death_log, deaths + written, death_count - written))
        vb_fatal("cannot add to the log of deaths: %s", strerror(errno));
}

vb_status log_files_open(struct local_job *job)
{
    if (!tree.is_fault_tolerant)
        return VB_OK;
    if (!vb_death_log_create(&job->death_log, job->spec.name))
        return vb_fail(EXIT_FAILURE, "the daemon on %s cannot make a file in memory: %s", tree.host,
                       strerror(errno));
    if (death_count > 0)
        update_file(job);
    return VB_OK;
}

bool log_files_handle_entries(struct vb_reader *body)
{
    while (body->left > 0 && !body->failed) {
        uint64_t low = vb_read_number(body), high = vb_read_number(body);

        deaths = grow(deaths, death_count, sizeof *deaths);
        deaths[death_count++] = (struct vb_process){high << 32 | low, vb_read_number(body)};
    }
    if (!body->failed && death_count > 0)
        local_jobs_for_each(update_file);
    return !body->failed;
}
