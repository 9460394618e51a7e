/* The standard ABI's handles, statuses and special addresses. They are the library's own, so nothing is
 * converted. Every ABI defines these names, and the comments here say what each must do. A name that ends in
 * _in converts from the user's value to the library's, and one in _out converts back. */
#pragma once

#include "bindings/abi/integer_handles.h"
#include "bindings/abi/standard/translations.h"
#include "mpi/object/arguments.h"

/* A handle of any kind but a file, whose handle is as wide as a pointer in every ABI. */
typedef intptr_t __attribute__((may_alias)) vb_user_handle;
typedef MPI_Status vb_user_status;

/* For a null or invalid handle, the result must name no object. */
VB_INLINE uintptr_t vb_handle_in(VB_UNUSED enum vb_kind kind, intptr_t handle)
{
    return (uintptr_t)handle;
}

/* The same for the hot entries. To be quicker, it may treat a rare predefined handle as invalid. */
VB_INLINE uintptr_t vb_common_handle_in(enum vb_kind kind, intptr_t handle)
{
    return vb_handle_in(kind, handle);
}

VB_INLINE intptr_t vb_handle_out(VB_UNUSED enum vb_kind kind, uint32_t handle)
{
    return handle;
}

/* The user's null handle of that kind. */
VB_INLINE intptr_t vb_null(enum vb_kind kind)
{
    return vb_null_handle(kind);
}

/* For a buffer, which may be MPI_IN_PLACE or MPI_BUFFER_AUTOMATIC. An ABI that translates addresses also
 * defines vb_address_out. */
VB_INLINE void *vb_address_in(const void *address)
{
    return (void *)address;
}

/* vb_is_data, for an address that has not been converted. */
VB_INLINE bool vb_is_user_data(const void *buffer, MPI_Count count, const struct vb_datatype *type)
{
    return vb_is_data(buffer, count, type);
}

/* The same for the hot entries. To be quicker, it may refuse a rare buffer that is valid. */
VB_INLINE bool vb_is_common_data(const void *buffer, MPI_Count count, const struct vb_datatype *type)
{
    return vb_is_data(buffer, count, type);
}

/* Whether it is NULL or MPI_STATUS_IGNORE. */
VB_INLINE bool vb_status_is_absent(const MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE;
}

static inline MPI_Status vb_status_in(const MPI_Status *status)
{
    return *status;
}

static inline void vb_status_out(MPI_Status *to, const MPI_Status *from)
{
    *to = *from;
}
