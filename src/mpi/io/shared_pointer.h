/* A file's shared pointer: one word that counts etypes. No rank waits for another's MPI call to move it. */
#pragma once

#include <stdatomic.h>

#include "base/memory/segment.h"
#include "core/rma/rma.h"
#include "mpi/communicator/comm.h"

/* On one node the word is in shared memory. Otherwise it is private to rank 0, and the other ranks send it
 * fetch-and-add requests. */
struct vb_shared_pointer {
    _Atomic uint64_t *word; /* NULL at a rank that sends requests */
    struct vb_segment segment;
    _Atomic uint64_t private_word;
    struct vb_served_word *served; /* at rank 0, if the others send requests */
    struct vb_rkey key;
};

struct vb_file;

/* Collective, when the file is opened. */
vb_status vb_shared_pointer_open(struct vb_file *file, MPI_Offset position);

/* Local, once no rank uses the pointer any more or the file has failed. Does nothing to a zeroed one. */
void vb_shared_pointer_close(struct vb_file *file);

/* Adds to the pointer, and returns its old value. */
vb_status vb_shared_pointer_advance(struct vb_file *file, MPI_Offset etypes, MPI_Offset *old);

/* Collective: the same for all ranks, in rank order. */
vb_status vb_shared_pointer_advance_in_order(struct vb_file *file, MPI_Offset etypes, MPI_Offset *old);

/* For rank 0, inside a collective call that all ranks have entered and none can leave yet. */
static inline void vb_shared_pointer_set(struct vb_shared_pointer *pointer, MPI_Offset position)
{
    atomic_store(pointer->word, (uint64_t)position);
}
