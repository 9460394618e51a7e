/* Handles between Fortran and C, for an ABI in which they are the same number in both. Every ABI defines
 * these two functions, in a header that its C library and its Fortran library can both include. */
#pragma once

#include "base/object.h"

static inline intptr_t vb_handle_from_fortran(VB_UNUSED enum vb_kind kind, int handle)
{
    return handle;
}

static inline int vb_handle_to_fortran(VB_UNUSED enum vb_kind kind, intptr_t handle)
{
    return (int)handle;
}
