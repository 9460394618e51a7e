/* Separates this process from the rank that has started it. */
#include "mpirun/attach.h"

#include "base/message.h"
#include "pmi/protocol/stream.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_attached;

/* The rank may spin on the one CPU that it is bound to. The kernel leaves out those that are not the step's.
 */
static void unbind(void)
{
    cpu_set_t all;

    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

int attach_begin(struct vb_attach_request *request)
{
    int socket = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), errors = -1;
    pid_t pid = fork();

    if (pid != 0)
        _exit(pid > 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    setsid();
    unbind();
    if (vb_receive_with_descriptor(socket, request, sizeof *request, &errors) != sizeof *request ||
        errors < 0)
        vb_fatal("this option is for the library's own use");
    int null = open("/dev/null", O_RDWR);
    if (dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 || dup2(errors, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    close(null);
    close(errors);
    is_attached = true;
    return socket;
}
