/* Recognizes Fortran's special arguments, such as MPI_IN_PLACE. Each is a variable in a common block, and is
 * known by its address. */
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"
#include "bindings/abi/select.h"
#include "bindings/export.h"
#include VB_ABI_HEADER(fortran.h)

/* A program or shared object may have its own copy of the blocks, at other addresses than the ones above: if
 * it hides their symbols, binds them to itself, or spells them differently. `blocks` has the copy's addresses
 * in the order of VB_COMMON_BLOCKS, with NULL for any that it lacks. */
VB_EXPORT void verbena_fortran_add_blocks(void *const blocks[]);
VB_EXPORT void verbena_fortran_remove_blocks(void *const blocks[]);

/* False once the loaded objects have been searched, for as long as no copy is known. */
extern VB_HIDDEN atomic_bool vb_blocks_may_have_copies;

const void *vb_find_in_copies(const void *address);

/* An ABI whose mpi_f08 has special arguments apart from those of mpif.h defines VB_F08_ names for them. */
#ifdef VB_F08_BOTTOM
#define VB_IS_SENTINEL(sentinel, name) ((sentinel) == VB_FORTRAN_##name || (sentinel) == VB_F08_##name)
#else
#define VB_IS_SENTINEL(sentinel, name) ((sentinel) == VB_FORTRAN_##name)
#define VB_F08_BUFFER_AUTOMATIC VB_FORTRAN_BUFFER_AUTOMATIC
#endif

/* What to give to VB_IS_SENTINEL, for an argument at `address`. */
static inline const void *vb_sentinel(const void *address)
{
    bool may_have_copies = atomic_load_explicit(&vb_blocks_may_have_copies, memory_order_relaxed);

    return vb_unlikely(may_have_copies) ? vb_find_in_copies(address) : address;
}
