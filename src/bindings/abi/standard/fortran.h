/* What the Fortran library needs to know of the standard ABI. Every ABI with a Fortran library defines these
 * names. */
#pragma once

#include <mpi.h>

#include "bindings/abi/integer_handles.h"
#include "bindings/export.h"

/* Whether the predefined callbacks of mpi_f08 are procedures of a module, and not external ones. */
#define VB_HAS_CALLBACKS_MODULE 0

/* Whether mpi_f08 passes array sections. */
#define VB_HAS_SECTIONS 1

/* For the datatypes that describe them: C's type of a handle, and two of its values. */
typedef MPI_Datatype vb_user_datatype;
#define VB_C_BYTE MPI_BYTE
#define VB_C_DATATYPE_NULL MPI_DATATYPE_NULL

/* The length of a status, as an array of integers. */
enum { VB_STATUS_INTEGERS = MPI_F_STATUS_SIZE };

/* The common blocks, which common_blocks.c defines. */
extern VB_EXPORT int verbena_bottom_, verbena_in_place_, verbena_buffer_automatic_;
extern VB_EXPORT int verbena_unweighted_, verbena_weights_empty_, verbena_errcodes_ignore_;
extern VB_EXPORT char verbena_argv_null_, verbena_argvs_null_;
/* NOLINTNEXTLINE(readability-redundant-declaration): mpi.h has them too, but does not export them */
extern VB_EXPORT MPI_Status verbena_status_ignore_, verbena_statuses_ignore_;

/* Programs contain this order, since mpifort links register_blocks.c into them. So it must never change. */
/* clang-format off */
#define VB_COMMON_BLOCKS(X)                                                                           \
    X(verbena_bottom) X(verbena_in_place) X(verbena_buffer_automatic) X(verbena_unweighted)           \
    X(verbena_weights_empty) X(verbena_errcodes_ignore) X(verbena_argv_null) X(verbena_argvs_null)    \
    X(verbena_status_ignore) X(verbena_statuses_ignore)
/* clang-format on */

/* The addresses that a Fortran program passes for the special arguments. */
#define VB_FORTRAN_BOTTOM (&verbena_bottom_)
#define VB_FORTRAN_IN_PLACE (&verbena_in_place_)
#define VB_FORTRAN_BUFFER_AUTOMATIC (&verbena_buffer_automatic_)
#define VB_FORTRAN_UNWEIGHTED (&verbena_unweighted_)
#define VB_FORTRAN_WEIGHTS_EMPTY (&verbena_weights_empty_)
#define VB_FORTRAN_ERRCODES_IGNORE (&verbena_errcodes_ignore_)
#define VB_FORTRAN_ARGV_NULL (&verbena_argv_null_)
#define VB_FORTRAN_ARGVS_NULL (&verbena_argvs_null_)
#define VB_FORTRAN_STATUS_IGNORE (&verbena_status_ignore_)
#define VB_FORTRAN_STATUSES_IGNORE (&verbena_statuses_ignore_)

/* The values that this ABI's C functions take for them. */
#define VB_C_IN_PLACE MPI_IN_PLACE
#define VB_C_BUFFER_AUTOMATIC MPI_BUFFER_AUTOMATIC
#define VB_C_STATUS_IGNORE MPI_STATUS_IGNORE
#define VB_C_UNWEIGHTED MPI_UNWEIGHTED
#define VB_C_WEIGHTS_EMPTY MPI_WEIGHTS_EMPTY

/* An attribute's key, from its Fortran value to its C one. */
static inline int vb_keyval(int keyval)
{
    return keyval;
}
