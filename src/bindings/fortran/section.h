/* The buffers of mpi_f08, which may be array sections with gaps. Each function gives the address for C. */
#pragma once

#include <ISO_Fortran_binding.h>

#include "bindings/fortran/gfortran_array.h"
#include "bindings/fortran/wrapper.h"

struct vb_count_and_type {
    MPI_Count count;
    vb_user_datatype type;
};

/* What a call does with a section. */
enum { VB_SECTION_WRITTEN = 1, VB_SECTION_REDUCED = 2, VB_SECTION_HAS_REQUEST = 4 };

bool vb_array_has_gaps(const CFI_cdesc_t *array);
void *vb_copy_section(struct vb_fortran_call *call, const CFI_cdesc_t *section, bool written);
void *vb_describe_section(struct vb_fortran_call *call, const CFI_cdesc_t *section, unsigned use,
                          struct vb_count_and_type *layout);
void *vb_first_item(struct vb_fortran_call *call, const CFI_cdesc_t *section, vb_user_datatype type);
int vb_attach_copies(struct vb_fortran_call *call, int request);
void vb_copies_end(struct vb_packed_section *copies);

static inline bool vb_has_gaps(const CFI_cdesc_t *buffer)
{
    return buffer->rank > 0 && vb_array_has_gaps(buffer);
}

/* For memory that the library goes on using in place, such as a window's. A section with gaps is an error. */
static inline void *vb_section_whole(struct vb_fortran_call *call, const CFI_cdesc_t *buffer)
{
    if (vb_has_gaps(buffer))
        return vb_call_fail(call, MPI_ERR_BUFFER, "the buffer must be contiguous, and this section is not");
    return vb_buffer(buffer->base_addr);
}

/* For one value of a predefined type, which the library reads or writes in place. */
static inline void *vb_section_item(struct vb_fortran_call *call, const CFI_cdesc_t *buffer,
                                    vb_user_datatype type)
{
    return vb_has_gaps(buffer) ? vb_first_item(call, buffer, type) : vb_buffer(buffer->base_addr);
}

/* Packs a section with gaps into a contiguous copy. If it is `written`, the bytes that change in the copy are
 * stored back when the call or its request ends. */
static inline void *vb_section_copy(struct vb_fortran_call *call, const CFI_cdesc_t *buffer, bool written)
{
    return vb_has_gaps(buffer) ? vb_copy_section(call, buffer, written) : vb_buffer(buffer->base_addr);
}

/* Replaces the count and datatype by ones that skip the gaps. If no datatype can, a call with a request uses
 * a copy, and any other fails. */
static inline void *vb_section_describe(struct vb_fortran_call *call, const CFI_cdesc_t *buffer, unsigned use,
                                        struct vb_count_and_type *layout)
{
    return vb_has_gaps(buffer) ? vb_describe_section(call, buffer, use, layout)
                               : vb_buffer(buffer->base_addr);
}

/* If the call succeeded, attaches its copies to the request that it made. Returns the call's final code. */
static inline int vb_call_attach_copies(struct vb_fortran_call *call, int code, int request)
{
    return call->copies && code == MPI_SUCCESS ? vb_attach_copies(call, request) : code;
}
