/* Gets the stack of a dying rank printed, with source lines, and not once for each of many ranks. Reading
 * debugging information needs a sound heap, so it is left to mpirun: the job's, or else one that is run for
 * the purpose. */
#include "pmi/failure_stack.h"

#include "base/lock.h"
#include "base/message.h"
#include "base/subprocess.h"
#include "pmi/inherited_socket.h"
#include "pmi/own_mpirun.h"
#include "pmi/protocol/stacks.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LABEL_MAX = VB_HOST_MAX + 256 };

/* Of a node's ranks with the same stack, the one that binds the socket prints it. The others wait for that
 * socket to close, since the launcher may kill the job when the first of them dies. Returns false in those.
 * Before MPI_Init, the ranks of a job have only their parent in common. */
static bool is_first_with(const struct vb_stack *stack)
{
    uint64_t job = vb_pmi.client ? vb_pmi.job.self.job : (uint64_t)getppid(),
             name = vb_hash_string(stack->text);
    int printer = vb_node_listen(job, name) < 0 ? vb_node_connect(job, name) : -1;

    if (printer >= 0)
        poll(&(struct pollfd){printer, POLLIN, 0}, 1, VB_FAILURE_STACK_SECONDS * 1000);
    return printer < 0;
}

/* A static program cannot find mpirun. */
static void print(const struct vb_failure_stack *failure, const char *details)
{
    const char *what = failure->what, *stack = failure->stack.text;
    static char mpirun[VB_MPIRUN_PATH_MAX], heading[LABEL_MAX], text[VB_STACK_TEXT_MAX];
    char *arguments[] = {mpirun, VB_PRINT_STACK_OPTION, heading, (char *)stack, (char *)details, NULL};

    if (vb_pmi.client)
        snprintf(heading, sizeof heading, "verbena: rank %u on %s: process %d %s", vb_pmi.job.self.rank,
                 vb_pmi.job.host, getpid(), what);
    else
        snprintf(heading, sizeof heading, "verbena: process %d %s", getpid(), what);
    bool has_mpirun = vb_own_mpirun_find(mpirun);

    if (has_mpirun && vb_subprocess_run(arguments, STDERR_FILENO, VB_FAILURE_STACK_SECONDS - 1))
        return;
    vb_stack_describe(stack, failure->may_use_heap && !has_mpirun,
                      text); /* what held mpirun up would again */
    vb_say("process %d %s%s", getpid(), what, text);
}

void vb_failure_stack_show(const struct vb_failure_stack *failure)
{
    static char details[LABEL_MAX];

    snprintf(details, sizeof details, "%s%s", failure->detail, vb_history_line_of(vb_caller.history).text);
    if (vb_pmi.under_mpirun && vb_inherited_socket_send_stack(failure->what, details, failure->stack.text))
        return;
    if (is_first_with(&failure->stack))
        print(failure, details);
}
