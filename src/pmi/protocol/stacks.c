/* What ranks and mpirun share of reports with stacks. */
#include "pmi/protocol/stacks.h"

#include "base/debug/call_history.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

struct vb_mpi_thread vb_mpi_thread_self(void)
{
    pid_t id = (pid_t)syscall(SYS_gettid);

    return (struct vb_mpi_thread){id == getpid() ? 0 : (uint32_t)id, (uintptr_t)&vb_caller.history};
}

/* Another release may number the functions differently. */
static uint32_t hash_of_function_numbers(void)
{
    uint64_t hash = 0;

    for (unsigned function = 0; function < VB_FUNCTION_COUNT; function++)
        hash = 31 * hash + vb_hash_string(vb_function_name(function));
    return (uint32_t)hash;
}

void vb_mpi_thread_write(struct vb_writer *writer, struct vb_mpi_thread thread)
{
    vb_write_number(writer, thread.id);
    vb_write_number(writer, (uint32_t)thread.history);
    vb_write_number(writer, (uint32_t)(thread.history >> 32));
    vb_write_number(writer, hash_of_function_numbers());
}

struct vb_mpi_thread vb_mpi_thread_read(struct vb_reader *reader)
{
    uint32_t id = vb_read_below(reader, INT32_MAX);
    uint64_t low = vb_read_number(reader), high = vb_read_number(reader);

    return (struct vb_mpi_thread){id, vb_read_number(reader) == hash_of_function_numbers() ? high << 32 | low
                                                                                           : 0};
}

struct vb_history_line vb_history_line_of(uint64_t history)
{
    struct vb_history_line it = {""};

    if (history)
        snprintf(it.text, sizeof it.text, "last MPI calls: %s\n", vb_history_text_of(history).text);
    return it;
}

static int open_socket(uint64_t job, uint64_t name, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *generic = (const void *)&address;
    int file = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listens ? 0 : SOCK_NONBLOCK), 0);

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "verbena.%u.%" PRIx64 ".%" PRIx64, geteuid(),
             job, name);
    if (file < 0 || (listens ? bind(file, generic, sizeof address) == 0 && listen(file, SOMAXCONN) == 0
                             : connect(file, generic, sizeof address) == 0 && vb_node_peer(file) >= 0))
        return file;
    close(file);
    return -1;
}

int vb_node_listen(uint64_t job, uint64_t name)
{
    return open_socket(job, name, true);
}

int vb_node_connect(uint64_t job, uint64_t name)
{
    return open_socket(job, name, false);
}

pid_t vb_node_peer(int socket)
{
    struct ucred peer;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return -1;
    return peer.uid == geteuid() ? peer.pid : -1;
}
