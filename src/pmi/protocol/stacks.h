/* How ranks have their stacks (base/debug/stack.h) printed where mpirun has not started them. A rank runs the
 * mpirun of its own installation for that, which has a sound heap and may trace other processes.
 *
 * For a report on a node's ranks, each of them listens on a socket. A caller of the same user sends one byte,
 * an enum vb_node_call. */
#pragma once

#include "pmi/protocol/wire.h"

#include <sys/socket.h>
#include <sys/un.h>

/* mpirun --print-stack HEADING STACK DETAILS */
#define VB_PRINT_STACK_OPTION "--print-stack"

/* mpirun --report-node JOB-ID JOB-SIZE RANKS HOST REASON, with RANKS as in "4,5,6" */
#define VB_REPORT_NODE_OPTION "--report-node"

#define VB_QUIT_HEADING "asked by SIGQUIT what the ranks wait for"

enum vb_report_reason { VB_REASON_ASKED = 1, VB_REASON_TIME_LIMIT = 2, VB_REASON_STALL = 4 };

enum vb_node_call {
    /* The rank answers with its vb_mpi_thread and whether it has finalized. If it waits in an MPI call, its
     * VB_REQUEST_STALL follows. */
    VB_NODE_DESCRIBE,
    /* To the node's first rank: some rank has waited too long. */
    VB_NODE_STALLED,
};

/* The thread that has started MPI. Its stack and its calls stand for a rank that is outside MPI. */
struct vb_mpi_thread {
    uint32_t id;      /* 0 for the main thread, whose id depends on the PID namespace */
    uint64_t history; /* the address of its vb_caller.history; 0 if unknown, or of another release */
};

struct vb_mpi_thread vb_mpi_thread_self(void);
void vb_mpi_thread_write(struct vb_writer *writer, struct vb_mpi_thread thread);
struct vb_mpi_thread vb_mpi_thread_read(struct vb_reader *reader);

struct vb_history_line {
    char text[320];
};

/* "last MPI calls: MPI_Irecv, MPI_Wait\n", or "" if there were none. */
struct vb_history_line vb_history_line_of(uint64_t history);

/* Sockets of sequenced packets in the abstract namespace, named by the two numbers. Each returns -1 on
 * failure, and all are safe in a signal handler. */
int vb_node_listen(uint64_t job, uint64_t name);
int vb_node_connect(uint64_t job, uint64_t name);

/* The process at the other end, or -1 if it is another user's. */
pid_t vb_node_peer(int socket);
