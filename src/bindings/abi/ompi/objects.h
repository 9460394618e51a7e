/* Open MPI's handles, as both the C library and the Fortran library see them.
 *
 * A predefined handle is the address of an exported object. An executable has its own copy of each object
 * that it names, which the loader fills from ours, so the library must reach them through the GOT. An object
 * begins with its handle's other two forms.
 *
 * Any other handle is the library's own with the sign bit set, which no address has. In Fortran it is the
 * library's own, which is far larger than any predefined one. */
#pragma once

#include "base/object.h"
#include "bindings/abi/ompi/translations.h"
#include "bindings/export.h"

struct vb_ompi_header {
    uint32_t own;
    int fortran;
};

/* No object lies in the first page. So NULL, or an integer of Fortran's, is refused without being read. */
enum { VB_OMPI_LOWEST_ADDRESS = 4096, VB_OMPI_FORTRAN_END = 80 };
#define VB_OMPI_NOT_PREDEFINED INTPTR_MIN

/* An object's symbol is ompi_mpi_ and its handle's name, with these exceptions. */
#define ompi_mpi_2double_precision ompi_mpi_2dblprec
#define ompi_mpi_band ompi_mpi_op_band
#define ompi_mpi_bor ompi_mpi_op_bor
#define ompi_mpi_bxor ompi_mpi_op_bxor
#define ompi_mpi_complex ompi_mpi_cplex
#define ompi_mpi_cxx_double_complex ompi_mpi_cxx_dblcplex
#define ompi_mpi_cxx_float_complex ompi_mpi_cxx_cplex
#define ompi_mpi_cxx_long_double_complex ompi_mpi_cxx_ldblcplex
#define ompi_mpi_double_complex ompi_mpi_dblcplex
#define ompi_mpi_double_precision ompi_mpi_dblprec
#define ompi_mpi_land ompi_mpi_op_land
#define ompi_mpi_long_double_int ompi_mpi_longdbl_int
#define ompi_mpi_long_long ompi_mpi_long_long_int
#define ompi_mpi_lor ompi_mpi_op_lor
#define ompi_mpi_lxor ompi_mpi_op_lxor
#define ompi_mpi_max ompi_mpi_op_max
#define ompi_mpi_maxloc ompi_mpi_op_maxloc
#define ompi_mpi_message_no_proc ompi_message_no_proc
#define ompi_mpi_message_null ompi_message_null
#define ompi_mpi_min ompi_mpi_op_min
#define ompi_mpi_minloc ompi_mpi_op_minloc
#define ompi_mpi_mpix_c_float16 ompi_mpi_short_float
#define ompi_mpi_no_op ompi_mpi_op_no_op
#define ompi_mpi_prod ompi_mpi_op_prod
#define ompi_mpi_replace ompi_mpi_op_replace
#define ompi_mpi_request_null ompi_request_null
#define ompi_mpi_session_null ompi_mpi_instance_null
#define ompi_mpi_sum ompi_mpi_op_sum

/* Datatypes that only Open MPI has. Each stands for one of ours with the same size and no gaps. */
#define VB_OMPI_FURTHER_TYPES(X)                                 \
    X(VB_KIND_DATATYPE, 26, MPI_2DOUBLE_PRECISION, 2cplex)       \
    X(VB_KIND_DATATYPE, 27, MPI_COMPLEX32, 2dblcplex)            \
    X(VB_KIND_DATATYPE, 75, MPI_COMPLEX4, c_short_float_complex) \
    X(VB_KIND_DATATYPE, 76, MPI_COMPLEX4, cxx_sfltcplex)         \
    X(VB_KIND_DATATYPE, 77, MPI_C_FLOAT_COMPLEX, c_complex)      \
    X(VB_KIND_DATATYPE, 79, MPI_C_LONG_DOUBLE_COMPLEX, ldblcplex)

#define VB_OMPI_OBJECTS(X) VB_NULL_HANDLES(X) VB_PREDEFINED_HANDLES(X) VB_OMPI_FURTHER_TYPES(X)

/* An object's size is part of the ABI, since the executable has reserved that much for its copy. */
#define VB_OMPI_SIZE(kind)                                                               \
    ((kind) == VB_KIND_OP           ? 2048                                               \
     : (kind) == VB_KIND_FILE       ? 1536                                               \
     : (kind) == VB_KIND_ERRHANDLER ? 1024                                               \
     : (kind) == VB_KIND_GROUP || (kind) == VB_KIND_INFO || (kind) == VB_KIND_MESSAGE || \
             (kind) == VB_KIND_REQUEST                                                   \
         ? 256                                                                           \
         : 512)

#define VB_OMPI_DECLARE(kind, fortran, own, name) \
    extern VB_EXPORT struct vb_ompi_header        \
        ompi_mpi_##name[VB_OMPI_SIZE(kind) / sizeof(struct vb_ompi_header)];
VB_OMPI_OBJECTS(VB_OMPI_DECLARE)

/* Each library has its own, from fortran_handles.c. An integer that names no object has NULL. */
extern VB_HIDDEN const struct vb_ompi_header *const vb_ompi_by_fortran[VB_KIND_COUNT][VB_OMPI_FORTRAN_END];

VB_INLINE bool vb_ompi_is_address(intptr_t handle)
{
    return handle >= VB_OMPI_LOWEST_ADDRESS;
}

static inline intptr_t vb_handle_from_fortran(enum vb_kind kind, int handle)
{
    if ((unsigned)handle < VB_OMPI_FORTRAN_END)
        return (intptr_t)vb_ompi_by_fortran[kind][handle];
    return VB_OMPI_NOT_PREDEFINED | (uint32_t)handle;
}

/* As in Open MPI, what is no handle in C becomes -1. */
static inline int vb_handle_to_fortran(VB_UNUSED enum vb_kind kind, intptr_t handle)
{
    if (vb_ompi_is_address(handle))
        return ((const struct vb_ompi_header *)handle)->fortran;
    return handle < 0 ? (int)handle : -1;
}

#define VB_OMPI_UNWEIGHTED ((int *)2)
#define VB_OMPI_WEIGHTS_EMPTY ((int *)3)
