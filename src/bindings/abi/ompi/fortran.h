/* What the Fortran library needs to know of Open MPI's ABI. ../standard/fortran.h says what each name means.
 */
#pragma once

#include <mpi.h>

#include "bindings/abi/ompi/objects.h"

#define VB_HAS_CALLBACKS_MODULE 1
#define VB_HAS_SECTIONS 0

/* The Fortran library only passes pointers to it on. */
typedef struct vb_user_status vb_user_status;

enum { VB_STATUS_INTEGERS = VB_USER_F_STATUS_SIZE };

extern VB_EXPORT int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
extern VB_EXPORT int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
extern VB_EXPORT char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
extern VB_EXPORT struct vb_fortran_status {
    int integers[VB_STATUS_INTEGERS];
} mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

/* clang-format off */
#define VB_COMMON_BLOCKS(X)                                                          \
    X(mpi_fortran_bottom) X(mpi_fortran_in_place) X(mpi_fortran_errcodes_ignore)     \
    X(mpi_fortran_unweighted) X(mpi_fortran_weights_empty) X(mpi_fortran_argv_null)  \
    X(mpi_fortran_argvs_null) X(mpi_fortran_status_ignore) X(mpi_fortran_statuses_ignore)
/* clang-format on */

#define VB_FORTRAN_BOTTOM (&mpi_fortran_bottom_)
#define VB_FORTRAN_IN_PLACE (&mpi_fortran_in_place_)
#define VB_FORTRAN_BUFFER_AUTOMATIC MPI_BUFFER_AUTOMATIC /* Open MPI has none, and no variable lies there */
#define VB_FORTRAN_UNWEIGHTED (&mpi_fortran_unweighted_)
#define VB_FORTRAN_WEIGHTS_EMPTY (&mpi_fortran_weights_empty_)
#define VB_FORTRAN_ERRCODES_IGNORE (&mpi_fortran_errcodes_ignore_)
#define VB_FORTRAN_ARGV_NULL (&mpi_fortran_argv_null_)
#define VB_FORTRAN_ARGVS_NULL (&mpi_fortran_argvs_null_)
#define VB_FORTRAN_STATUS_IGNORE (mpi_fortran_status_ignore_.integers)
#define VB_FORTRAN_STATUSES_IGNORE (mpi_fortran_statuses_ignore_.integers)

#define VB_C_IN_PLACE MPI_IN_PLACE
#define VB_C_BUFFER_AUTOMATIC MPI_BUFFER_AUTOMATIC
#define VB_C_STATUS_IGNORE NULL
#define VB_C_UNWEIGHTED VB_OMPI_UNWEIGHTED
#define VB_C_WEIGHTS_EMPTY VB_OMPI_WEIGHTS_EMPTY

static inline int vb_keyval(int keyval)
{
    return keyval;
}
