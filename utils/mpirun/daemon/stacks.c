/* Gets the stacks of ranks that are outside MPI, for a stall report. A child of the daemon does that, because
 * it reads files, and because the daemon's own waitpid would take the stops of the ranks that it traces. */
#include "mpirun/daemon/daemon.h"

#include "base/debug/stack.h"
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SECONDS_FOR_A_RANK = 10 };

/* Sends the body of a MESSAGE_STACK for each rank. A rank that has not started MPI is the process that the
 * daemon has forked. */
static _Noreturn void inspect_ranks(const struct local_job *job, struct vb_reader *request, int daemon)
{
    bool may_interrupt = vb_read_number(request);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signals();
    while (request->left > 0 && !request->failed) {
        const struct local_process *process = local_job_process(job, vb_read_number(request));
        struct vb_writer body = {0};

        if (!process)
            continue;
        alarm(SECONDS_FOR_A_RANK);
        vb_write_number(&body, job->spec.id);
        vb_write_number(&body, process->rank);
        inspect_process((process->pid || process->mpi_watch) && process->mpi.pid
                            ? process->mpi
                            : (struct mpi_process){.pid = process->pid},
                        may_interrupt, &body);
        vb_send_all(daemon, body.bytes, body.length);
        free(body.bytes);
    }
    _exit(EXIT_SUCCESS);
}

static void on_stack(EVENT_PARAMETERS)
{
    uint8_t bytes[2 * VB_STACK_TEXT_MAX];
    ssize_t length = read(file, bytes, sizeof bytes);
    struct vb_writer body = {0};

    if (length > 0) {
        vb_write_raw(&body, bytes, (size_t)length);
        tree_send(MESSAGE_STACK, HEAD, &body);
    } else if (length == 0 || errno != EINTR) {
        event_free(event_base_get_running_event(loop));
        close(file);
    }
}

/* If this fails, mpirun's report comes a little later, and without these stacks. */
bool stacks_handle_request(struct vb_reader *body)
{
    const struct local_job *job = local_job_with_id(vb_read_number(body));
    int ends[2];

    if (!job || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return !body->failed;
    if (fork() == 0)
        inspect_ranks(job, body, ends[1]);
    close(ends[1]);
    event_add(loop_watch(ends[0], EV_READ, on_stack, NULL), NULL);
    return true;
}
