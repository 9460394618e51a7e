/* The languages that callbacks are written in, and the values that attributes have in each. */
#pragma once

#include "mpi/language.h"

/* The large ones take counts as MPI_Count. The narrow one takes attributes as default integers. */
extern VB_HIDDEN const struct vb_language vb_c_language, vb_c_large_language;
extern VB_HIDDEN const struct vb_language vb_fortran_language, vb_fortran_large_language,
    vb_fortran_narrow_language;

static inline struct vb_callback vb_callback_in(vb_user_function *function,
                                                const struct vb_language *language)
{
    return (struct vb_callback){function, language};
}

/* `given` is the value itself in C, and its address in Fortran. */
struct vb_attribute_value vb_attribute_in(void *given, int form);

/* Stores the value as a caller that uses `form` must see it. */
void vb_attribute_out(void *to, const struct vb_attribute_value *value, int form);
