/* A rank's side of fault tolerance: it maps the log of deaths, asks for a peer to be killed, and passes the
 * fence of MPI_Finalize that counts only the survivors. */
#include "pmi/deaths.h"

#include "base/message.h"
#include "pmi/client.h"
#include "pmi/inherited_socket.h"
#include "pmi/protocol/death_log.h"
#include "pmi/protocol/requests.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct vb_death_log empty_log, *death_log = &empty_log;

const _Atomic uint32_t *vb_pmi_death_counter = &empty_log.count;

/* Does what VB_CALL_WATCH does, for a rank whose wrapper has closed the daemon socket. In a container with
 * process ids of its own, the path may lead to some other file, and our id would mislead the daemon. */
static vb_status watch_without_socket(int *descriptor)
{
    const char *path = vb_pmi.death_log_path;
    char target[PATH_MAX] = "", expected[PATH_MAX];
    struct vb_writer request = {0};

    snprintf(expected, sizeof expected, "/memfd:" VB_DEATH_LOG_PREFIX "%s (deleted)",
             vb_inherited_socket_job_name());
    if (readlink(path, target, sizeof target - 1) <= 0 || strcmp(target, expected) != 0 ||
        (*descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return vb_fail(
            VB_ERR_OTHER,
            "fault tolerance needs either to see mpirun's daemon under /proc, or the descriptor that "
            "PMIX_VERBENA_SOCKET begins with. Have the wrapper of this rank pass that on");
    vb_write_number(&request, VB_REQUEST_WATCH);
    vb_write_number(&request, (uint32_t)getpid());
    return vb_pmi_ask_mpirun(&request, NULL);
}

/* The daemon watches this process before any peer can know its address. */
vb_status vb_pmi_deaths_start(void)
{
    if (!vb_pmi.death_log_path)
        return VB_OK;
    int descriptor = vb_inherited_socket_watch();
    vb_status status = descriptor >= 0 ? VB_OK : watch_without_socket(&descriptor);
    const struct vb_death_log *log = status == VB_OK ? vb_death_log_map(descriptor) : NULL;

    if (status == VB_OK && !log)
        status = vb_fail(VB_ERR_OTHER, "cannot map the log of deaths: %s. See ulimit -v", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    if (status != VB_OK)
        return status;
    death_log = log;
    vb_pmi_death_counter = &log->count;
    vb_pmi.job.outlives_ranks = true;
    return VB_OK;
}

struct vb_process vb_pmi_death(uint32_t position)
{
    return death_log->entries[position];
}

/* Looks at the entries from `*next` on, and leaves that at the log's end. */
static bool is_logged(struct vb_process process, uint32_t *next)
{
    for (uint32_t count = vb_pmi_death_count(); *next < count; ++*next)
        if (vb_process_equal(vb_pmi_death(*next), process))
            return true;
    return false;
}

/* The answer comes after every entry that was made before it. So a process that has "left" because it has
 * died and its job is over is in the log by then. */
static enum vb_pmi_fate request_kill(struct vb_process process, const char *cause, bool is_accusation)
{
    struct vb_writer request = {0};
    uint32_t next = 0;
    char *answer;

    if (is_logged(process, &next))
        return VB_PMI_DEAD;
    vb_write_number(&request, VB_REQUEST_KILL);
    vb_write_number(&request, (uint32_t)process.job);
    vb_write_number(&request, (uint32_t)(process.job >> 32));
    vb_write_number(&request, process.rank);
    vb_write_string(&request, cause);
    vb_write_number(&request, is_accusation);
    if (vb_pmi_ask_mpirun(&request, &answer) != VB_OK)
        vb_fatal("%s", vb_failure_text());
    enum vb_pmi_fate fate = strcmp(answer, VB_FATE_DYING) == 0  ? VB_PMI_DEAD
                            : strcmp(answer, VB_FATE_LEFT) == 0 ? VB_PMI_LEFT
                                                                : VB_PMI_UNKNOWN;
    free(answer);
    while (!is_logged(process, &next)) {
        if (fate != VB_PMI_DEAD)
            return fate;
        vb_death_log_await(death_log, next);
    }
    return VB_PMI_DEAD;
}

enum vb_pmi_fate vb_pmi_kill(struct vb_process process, const char *cause)
{
    return request_kill(process, cause, false);
}

enum vb_pmi_fate vb_pmi_accuse(struct vb_process process, const char *cause)
{
    return request_kill(process, cause, true);
}

vb_status vb_pmi_deaths_enter_fence(void)
{
    struct vb_writer request = {0};

    vb_write_number(&request, VB_REQUEST_FENCE);
    return vb_pmi_ask_mpirun(&request, NULL);
}

bool vb_pmi_deaths_fence_passed(void)
{
    return atomic_load(&death_log->fence_passed);
}
