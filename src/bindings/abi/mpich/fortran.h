/* What the Fortran library needs to know of MPICH's ABI. ../standard/fortran.h says what each name means. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

#include "bindings/abi/integer_handles.h"
#include "bindings/export.h"
#include "config.h"

#define VB_HAS_CALLBACKS_MODULE 1

/* Sections are described with a header of the Fortran compiler's. A build without one lacks mpi_f08. */
#define VB_HAS_SECTIONS HAVE_FORTRAN

typedef int vb_user_datatype;
enum { VB_C_BYTE = 0x4c00010d, VB_C_DATATYPE_NULL = 0xc000000 };

/* The Fortran library only passes pointers to it on. */
typedef struct vb_user_status vb_user_status;

enum { VB_STATUS_INTEGERS = 5 };

extern VB_EXPORT struct vb_mpich_private_1 {
    int bottom, in_place, status_ignore[VB_STATUS_INTEGERS];
} mpipriv1_;
extern VB_EXPORT struct vb_mpich_private_2 {
    int statuses_ignore[VB_STATUS_INTEGERS], errcodes_ignore;
} mpipriv2_;
extern VB_EXPORT struct vb_mpich_private_characters {
    char argvs_null, argv_null;
} mpiprivc_;
extern VB_EXPORT int mpifcmb5_, mpifcmb9_, mpifcmba_;

#define VB_COMMON_BLOCKS(X) X(mpipriv1) X(mpipriv2) X(mpiprivc) X(mpifcmb5) X(mpifcmb9) X(mpifcmba)

#define VB_FORTRAN_BOTTOM (&mpipriv1_.bottom)
#define VB_FORTRAN_IN_PLACE (&mpipriv1_.in_place)
#define VB_FORTRAN_BUFFER_AUTOMATIC (&mpifcmba_)
#define VB_FORTRAN_UNWEIGHTED (&mpifcmb5_)
#define VB_FORTRAN_WEIGHTS_EMPTY (&mpifcmb9_)
#define VB_FORTRAN_ERRCODES_IGNORE (&mpipriv2_.errcodes_ignore)
#define VB_FORTRAN_ARGV_NULL (&mpiprivc_.argv_null)
#define VB_FORTRAN_ARGVS_NULL (&mpiprivc_.argvs_null)
#define VB_FORTRAN_STATUS_IGNORE (mpipriv1_.status_ignore)
#define VB_FORTRAN_STATUSES_IGNORE (mpipriv2_.statuses_ignore)

/* Those of mpi_f08. The C library defines the statuses, and mpich_modules.c the rest. */
#define VB_F08_VARIABLE(name) __mpi_f08_link_constants_MOD_mpi_##name
extern VB_EXPORT int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern VB_EXPORT vb_user_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern VB_EXPORT int VB_F08_VARIABLE(buffer_automatic), VB_F08_VARIABLE(errcodes_ignore);
extern VB_EXPORT int VB_F08_VARIABLE(unweighted), VB_F08_VARIABLE(weights_empty);
extern VB_EXPORT char VB_F08_VARIABLE(argv_null), VB_F08_VARIABLE(argvs_null);

#define VB_F08_BOTTOM (&MPIR_F08_MPI_BOTTOM)
#define VB_F08_IN_PLACE (&MPIR_F08_MPI_IN_PLACE)
#define VB_F08_BUFFER_AUTOMATIC (&VB_F08_VARIABLE(buffer_automatic))
#define VB_F08_UNWEIGHTED (&VB_F08_VARIABLE(unweighted))
#define VB_F08_WEIGHTS_EMPTY (&VB_F08_VARIABLE(weights_empty))
#define VB_F08_ERRCODES_IGNORE (&VB_F08_VARIABLE(errcodes_ignore))
#define VB_F08_ARGV_NULL (&VB_F08_VARIABLE(argv_null))
#define VB_F08_ARGVS_NULL (&VB_F08_VARIABLE(argvs_null))
#define VB_F08_STATUS_IGNORE (&MPIR_F08_MPI_STATUS_IGNORE_OBJ)
#define VB_F08_STATUSES_IGNORE (&MPIR_F08_MPI_STATUSES_IGNORE_OBJ)

#define VB_C_IN_PLACE ((void *)-1)
#define VB_C_BUFFER_AUTOMATIC ((void *)-2)
#define VB_C_STATUS_IGNORE ((void *)1)
#define VB_C_UNWEIGHTED MPI_UNWEIGHTED
#define VB_C_WEIGHTS_EMPTY MPI_WEIGHTS_EMPTY

/* MPICH's predefined keys are odd in C, and one more in Fortran. */
static inline int vb_keyval(int keyval)
{
    bool is_predefined = (keyval & 0x7c000000) == 0x64000000 && keyval > 0;

    return is_predefined && keyval % 2 == 0 ? keyval - 1 : keyval;
}
