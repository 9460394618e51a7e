/* The values of attributes, as C and Fortran each see them. */
#include "bindings/callbacks.h"

struct vb_attribute_value vb_attribute_in(void *given, int form)
{
    if (form == VB_ATTRIBUTE_INT)
        return (struct vb_attribute_value){VB_ATTRIBUTE_INT, .integer = *(int *)given};
    if (form == VB_ATTRIBUTE_AINT)
        return (struct vb_attribute_value){VB_ATTRIBUTE_AINT, .address = *(MPI_Aint *)given};
    return (struct vb_attribute_value){VB_ATTRIBUTE_POINTER, .pointer = given};
}

static void *as_pointer(const struct vb_attribute_value *value)
{
    return value->form == VB_ATTRIBUTE_POINTER ? value->pointer : (void *)&value->address;
}

static MPI_Aint as_integer(const struct vb_attribute_value *value)
{
    return value->form == VB_ATTRIBUTE_INT ? value->integer : value->address;
}

void vb_attribute_out(void *to, const struct vb_attribute_value *value, int form)
{
    if (form == VB_ATTRIBUTE_INT)
        *(int *)to = (int)as_integer(value);
    else if (form == VB_ATTRIBUTE_AINT)
        *(MPI_Aint *)to = as_integer(value);
    else
        *(void **)to = as_pointer(value);
}
