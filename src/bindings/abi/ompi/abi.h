/* Open MPI's handles, statuses and special addresses. ../standard/abi.h says what each name must do. */
#pragma once

#include "bindings/abi/ompi/objects.h"
#include "core/request.h"
#include "mpi/object/arguments.h"

typedef intptr_t __attribute__((may_alias)) vb_user_handle;

/* The count is a size_t in C. It is declared in halves, since Fortran aligns a status only as an integer. */
typedef struct {
    int source, tag, error, cancelled;
    uint32_t bytes_low, bytes_high;
} vb_user_status;

/* Handles. objects.h describes them. */

extern VB_HIDDEN const struct vb_ompi_header *const vb_ompi_by_own[VB_HANDLE_PREDEFINED_END];

VB_INLINE uintptr_t vb_handle_in(enum vb_kind kind, intptr_t handle)
{
    if (__builtin_expect(vb_ompi_is_address(handle), kind != VB_KIND_REQUEST))
        return ((const struct vb_ompi_header *)handle)->own;
    return (uint32_t)handle;
}

VB_INLINE uintptr_t vb_common_handle_in(enum vb_kind kind, intptr_t handle)
{
    return vb_handle_in(kind, handle);
}

VB_INLINE intptr_t vb_handle_out(enum vb_kind kind, uint32_t handle)
{
    if (kind != VB_KIND_REQUEST && handle < VB_HANDLE_PREDEFINED_END)
        return (intptr_t)vb_ompi_by_own[handle];
    return VB_OMPI_NOT_PREDEFINED | handle;
}

VB_INLINE intptr_t vb_null(enum vb_kind kind)
{
    return (intptr_t)vb_ompi_by_own[vb_null_handle(kind)];
}

/* Buffers. MPI_BOTTOM and MPI_IN_PLACE are ours, and Open MPI has no MPI_BUFFER_AUTOMATIC. */

VB_INLINE void *vb_address_in(const void *address)
{
    return (void *)address;
}

VB_INLINE bool vb_is_user_data(const void *buffer, MPI_Count count, const struct vb_datatype *type)
{
    return vb_is_data(buffer, count, type);
}

VB_INLINE bool vb_is_common_data(const void *buffer, MPI_Count count, const struct vb_datatype *type)
{
    return vb_is_data(buffer, count, type);
}

/* Other special addresses. */

static inline int *vb_weights_in(const int *weights)
{
    if (weights == VB_OMPI_UNWEIGHTED)
        return MPI_UNWEIGHTED;
    return weights == VB_OMPI_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY : (int *)weights;
}

static inline MPI_T_pvar_handle vb_pvar_handle_in(MPI_T_pvar_handle handle)
{
    return (intptr_t)handle == -1 ? MPI_T_PVAR_ALL_HANDLES : handle;
}

/* Statuses. */

VB_INLINE bool vb_status_is_absent(const vb_user_status *status)
{
    return !status;
}

MPI_Status vb_status_in(const vb_user_status *status);
void vb_status_out_in_part(vb_user_status *to, const MPI_Status *from);

/* A message that has been received has a source and a tag that need no translation, and a count. */
VB_INLINE void vb_status_out(vb_user_status *to, const MPI_Status *from)
{
    size_t bytes = vb_status_bytes(from);

    if (vb_unlikely((from->MPI_SOURCE | from->MPI_TAG | (int)(bytes >> 32)) < 0 ||
                    from->MPI_ERROR != VB_BLANK)) {
        vb_status_out_in_part(to, from);
        return;
    }
    to->source = from->MPI_SOURCE;
    to->tag = from->MPI_TAG;
    to->cancelled = vb_status_is_cancelled(from);
    to->bytes_low = (uint32_t)bytes;
    to->bytes_high = (uint32_t)(bytes >> 32);
}

/* Versions. Every library of this ABI gives 3.1, as does the header that the program was compiled with. */

static inline int vb_standard_version_out(VB_UNUSED int version)
{
    return 3;
}

static inline int vb_standard_subversion_out(VB_UNUSED int subversion)
{
    return 1;
}

static inline int vb_abi_version_out(VB_UNUSED int version)
{
    return -1;
}
