/* Open files. */
#pragma once

#include "mpi/communicator/comm.h"
#include "mpi/io/hints.h"
#include "mpi/io/shared_pointer.h"
#include "mpi/io/storage.h"
#include "mpi/io/view.h"
#include "mpi/object/io_mode.h"

struct vb_file {
    struct vb_object object;
    struct vb_errhandler *errhandler;
    struct vb_comm *comm; /* a duplicate, for the file's own messages */
    struct vb_storage storage;
    int amode;
    int open_directory; /* the working directory at opening, for MPI_MODE_DELETE_ON_CLOSE; or -1 */
    bool atomic;
    struct vb_file_hints hints;
    struct vb_view view;

    MPI_Offset position; /* in etypes */
    struct vb_shared_pointer shared_pointer;

    struct {
        bool active, writing;
        enum vb_io_mode mode;
        size_t bytes;
    } split;

    const char *label; /* see mpi/instrument/label.h */
    int node_count;
    struct vb_io_thread *io_thread; /* NULL until a nonblocking access needs it */
};

VB_ASSERT_ERRHANDLER_OWNER(struct vb_file);

/* Collective. If any rank passes a failure, all return one: their own, or that of the lowest failed rank. */
vb_status vb_file_agree(struct vb_comm *comm, vb_status status);

/* Collective: MPI_ERR_NOT_SAME at every rank unless all give the same value. */
vb_status vb_file_require_same(struct vb_comm *comm, const char *name, int64_t value);

/* Describes and returns the error of a file whose communicator has one. */
VB_COLD vb_status vb_file_failure(const struct vb_file *file);

/* Refuses a call that has no meaning under MPI_MODE_SEQUENTIAL. */
vb_status vb_file_require_random_access(const struct vb_file *file);
vb_status vb_file_require_writable(const struct vb_file *file);
