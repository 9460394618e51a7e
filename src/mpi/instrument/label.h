/* The names under which communicators and files appear in reports. A label is interned: equal ones have one
 * address, and last until the process ends. So a record can keep one after its object has been freed. */
#pragma once

#include "mpi/io/file.h"

const char *vb_intern(const char *text);

/* Past this many, all further labels are one, so that a program which opens a file in each step does not make
 * its records grow without end. */
enum { VB_LABELS_MAX = 1000 };

const char *vb_comm_make_label(struct vb_comm *comm);
const char *vb_file_make_label(struct vb_file *file);

VB_INLINE const char *vb_comm_label(struct vb_comm *comm)
{
    const char *label = __atomic_load_n(&comm->label, __ATOMIC_ACQUIRE);

    return vb_likely(label) ? label : vb_comm_make_label(comm);
}

static inline const char *vb_file_label(struct vb_file *file)
{
    return file->label ? file->label : vb_file_make_label(file);
}

/* For a communicator whose name has changed. */
static inline void vb_comm_forget_label(struct vb_comm *comm)
{
    __atomic_store_n(&comm->label, NULL, __ATOMIC_RELAXED);
}
