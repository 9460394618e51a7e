/* The temporaries of a Fortran call, and its arrays. */
#include "bindings/fortran/wrapper.h"

#include <stdlib.h>

_Thread_local const void *vb_pmpi_site;

struct vb_heap_temporary {
    struct vb_heap_temporary *next;
    _Alignas(max_align_t) char memory[];
};

void *vb_call_fail(struct vb_fortran_call *call, vb_status class, const char *reason)
{
    call->failure = class;
    call->reason = reason;
    return NULL;
}

int vb_call_raise(const struct vb_fortran_call *call, const char *name)
{
    return verbena_fortran_fail(name, call->failure, call->reason);
}

void *vb_call_allocate(struct vb_fortran_call *call, size_t bytes)
{
    if (bytes <= sizeof call->local - call->used) {
        void *memory = call->local + call->used;

        call->used += vb_align_up(bytes, _Alignof(max_align_t));
        return memory;
    }
    struct vb_heap_temporary *temporary = bytes < SIZE_MAX / 2 ? malloc(sizeof *temporary + bytes) : NULL;
    if (!temporary)
        return vb_call_fail(call, MPI_ERR_NO_MEM, "out of memory for a copy of an argument");
    temporary->next = call->heap;
    call->heap = temporary;
    return temporary->memory;
}

void vb_call_free_heap(struct vb_fortran_call *call)
{
    for (struct vb_heap_temporary *temporary = call->heap, *next; temporary; temporary = next) {
        next = temporary->next;
        free(temporary);
    }
}

int *vb_optional_array(int *address)
{
    const void *sentinel = vb_sentinel(address);

    if (VB_IS_SENTINEL(sentinel, UNWEIGHTED))
        return VB_C_UNWEIGHTED;
    if (VB_IS_SENTINEL(sentinel, WEIGHTS_EMPTY))
        return VB_C_WEIGHTS_EMPTY;
    return VB_IS_SENTINEL(sentinel, ERRCODES_IGNORE) ? MPI_ERRCODES_IGNORE : address;
}

void vb_count_from_one(int *indices, int length)
{
    for (int i = 0; i < length; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

intptr_t *vb_call_allocate_words(struct vb_fortran_call *call, MPI_Count length)
{
    size_t bytes;

    if (__builtin_mul_overflow(length > 0 ? length : 0, sizeof(intptr_t), &bytes))
        bytes = SIZE_MAX;
    return vb_call_allocate(call, bytes);
}

void *vb_handles_in(struct vb_fortran_call *call, enum vb_kind kind, const int *handles, MPI_Count length)
{
    intptr_t *wide = vb_call_allocate_words(call, length);

    for (MPI_Count i = 0; wide && i < length; i++)
        wide[i] = vb_handle_from_fortran(kind, handles[i]);
    return wide;
}

void vb_handles_out(enum vb_kind kind, int *handles, const void *from, MPI_Count length)
{
    const intptr_t *wide = from;

    for (MPI_Count i = 0; wide && i < length; i++)
        handles[i] = vb_handle_to_fortran(kind, wide[i]);
}
