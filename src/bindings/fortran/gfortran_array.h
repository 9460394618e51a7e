/* The descriptor in which gfortran 8 and later pass an array of assumed rank to a procedure that is not
 * bind(C), as those of MPICH's mpi_f08 are not. It is converted to the standard's descriptor. */
#pragma once

#include <ISO_Fortran_binding.h>

struct vb_gfortran_array {
    void *base;
    size_t offset, element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the unit of the strides, in bytes; more than an element in a section such as a(:)%x */
    struct {
        ptrdiff_t stride, lower_bound, upper_bound;
    } dimensions[];
};

typedef CFI_CDESC_T(CFI_MAX_RANK) vb_descriptor_storage;

/* Fills only the members that sections use. */
static inline const CFI_cdesc_t *vb_convert_descriptor(const struct vb_gfortran_array *array, CFI_cdesc_t *to)
{
    to->base_addr = array->base;
    to->elem_len = array->element_size;
    to->rank = array->rank;
    for (int i = 0; i < array->rank; i++) {
        to->dim[i].extent = array->dimensions[i].upper_bound - array->dimensions[i].lower_bound + 1;
        to->dim[i].sm = array->dimensions[i].stride * array->span;
    }
    return to;
}

/* The result lasts until the calling function returns. */
#define VB_DESCRIPTOR_OF(array) vb_convert_descriptor(array, __builtin_alloca(sizeof(vb_descriptor_storage)))
