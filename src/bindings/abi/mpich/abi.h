/* MPICH's handles, statuses and special addresses. ../standard/abi.h says what each name must do. */
#pragma once

#include "bindings/abi/integer_handles.h"
#include "bindings/abi/mpich/translations.h"
#include "mpi/object/arguments.h"

typedef int vb_user_handle;

typedef struct {
    uint32_t bytes_low;
    uint32_t bytes_high_and_cancelled; /* the lowest bit says cancelled */
    int source, tag, error;
} vb_user_status;

/* Handles. Among MPICH's predefined handles of one kind, no two agree in both the top bit and the low seven
 * bits, so those eight bits index a table. For any other object, the MPICH handle is the library's with its
 * top two bits flipped. That sets the top bit. The few predefined handles that also have it set, such as
 * MPI_FLOAT_INT, have low bits below VB_HANDLE_PREDEFINED_END, which no such object has. */

#define VB_MPICH_INDEX(handle) ((handle) % VB_MPICH_LOW + ((handle) >> 31) * VB_MPICH_LOW)
#define VB_MPICH_FLIP 0xc0000000U
enum { VB_MPICH_WORLD = 0x44000000, VB_MPICH_LOW = 128, VB_MPICH_INDICES = 2 * VB_MPICH_LOW };

struct vb_handle_pair {
    uint32_t mpich, own;
};

extern VB_HIDDEN const struct vb_handle_pair vb_own_handles[VB_KIND_COUNT][VB_MPICH_INDICES];
extern VB_HIDDEN const uint32_t vb_mpich_handles[VB_HANDLE_PREDEFINED_END];

/* Of the predefined handles, this finds MPI_COMM_WORLD, the operators and most datatypes. */
VB_INLINE uintptr_t vb_common_handle_in(enum vb_kind kind, intptr_t handle)
{
    uint32_t bits = (uint32_t)handle;
    const struct vb_handle_pair *pair = &vb_own_handles[kind][bits % VB_MPICH_LOW];

    if (kind == VB_KIND_COMM && vb_likely(bits == VB_MPICH_WORLD))
        return (uintptr_t)MPI_COMM_WORLD;
    if ((kind == VB_KIND_DATATYPE || kind == VB_KIND_OP) && vb_likely(pair->mpich == bits))
        return pair->own;
    return bits ^ VB_MPICH_FLIP;
}

VB_INLINE uintptr_t vb_handle_in(enum vb_kind kind, intptr_t handle)
{
    uint32_t bits = (uint32_t)handle;
    const struct vb_handle_pair *pair = &vb_own_handles[kind][bits % VB_MPICH_LOW];

    if (vb_likely(pair->mpich == bits))
        return pair->own;
    if (vb_likely((int32_t)bits < 0 && (bits & VB_HANDLE_INDEX_MASK) >= VB_HANDLE_PREDEFINED_END))
        return bits ^ VB_MPICH_FLIP;
    pair += VB_MPICH_LOW;
    return pair->mpich == bits ? pair->own : 0;
}

VB_INLINE intptr_t vb_handle_out(enum vb_kind kind, uint32_t handle)
{
    if (kind != VB_KIND_REQUEST && handle < VB_HANDLE_PREDEFINED_END)
        return (int32_t)vb_mpich_handles[handle];
    return (int32_t)(handle ^ VB_MPICH_FLIP);
}

VB_INLINE intptr_t vb_null(enum vb_kind kind)
{
    return (int32_t)vb_mpich_handles[vb_null_handle(kind)];
}

/* Buffers. MPICH's MPI_IN_PLACE and MPI_BUFFER_AUTOMATIC are the negatives of ours. */

VB_INLINE void *vb_address_in(const void *address)
{
    uintptr_t negative = -(uintptr_t)address;

    return negative <= (uintptr_t)MPI_BUFFER_AUTOMATIC ? (void *)negative : (void *)address;
}

/* Translates, in place, the address that a body has stored. */
void vb_address_out(void *stored);

VB_INLINE bool vb_is_user_data(const void *buffer, MPI_Count count, const struct vb_datatype *type)
{
    return vb_is_data(vb_address_in(buffer), count, type);
}

/* The special addresses are negative, so one comparison leaves them all to vb_is_user_data. */
VB_INLINE bool vb_is_common_data(const void *buffer, MPI_Count count, const struct vb_datatype *type)
{
    return vb_likely((intptr_t)buffer >= 0) && vb_is_data(buffer, count, type);
}

/* Statuses. */

VB_INLINE bool vb_status_is_absent(const vb_user_status *status)
{
    return (uintptr_t)status <= 1; /* MPI_STATUS_IGNORE is 1 */
}

MPI_Status vb_status_in(const vb_user_status *status);
void vb_status_out(vb_user_status *to, const MPI_Status *from);

/* MPI_Abi_get_version gives -1 in any ABI but the standard one. */
static inline int vb_abi_version_out(VB_UNUSED int version)
{
    return -1;
}

/* The ABI has served every version of the standard since 3.0, so MPI_Get_version gives the library's. */
static inline int vb_standard_version_out(int version)
{
    return version;
}

static inline int vb_standard_subversion_out(int subversion)
{
    return subversion;
}
