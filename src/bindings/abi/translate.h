/* The selected ABI's conversions, and the helpers that are the same for every ABI whose descriptor asks for
 * constants or statuses to be translated. */
#pragma once

#include <limits.h>

#include "bindings/abi/select.h"

/* Statuses. A body fills only some fields of a status, and the user's others must keep their values. So the
 * body gets a status whose fields are all VB_BLANK, and vb_status_out copies those that no longer are. */

enum { VB_BLANK = INT_MIN };

#include VB_ABI_HEADER(abi.h)

VB_INLINE MPI_Status vb_status_blank(void)
{
    return (MPI_Status){VB_BLANK, VB_BLANK, VB_BLANK, {VB_BLANK, VB_BLANK}};
}

/* Returns `own`, made blank, or MPI_STATUS_IGNORE if the user wants no status. */
VB_INLINE MPI_Status *vb_status_for_body(const vb_user_status *status, MPI_Status *own)
{
    if (vb_status_is_absent(status))
        return MPI_STATUS_IGNORE;
    *own = vb_status_blank();
    return own;
}

void vb_statuses_blank(MPI_Status *statuses, MPI_Count length);
void vb_statuses_out(vb_user_status *to, const MPI_Status *from, MPI_Count length);

/* Constants that are inside an array or an attribute, and so have no parameter of their own. */

void vb_translate(int *to, const int *from, MPI_Count length, int (*translate)(int));

/* Translates, in place, the integers that MPI_Type_get_contents has stored. */
void vb_contents_out(struct vb_datatype *type, int *integers);

/* Translates the value of a predefined attribute, if that is a constant. C programs get a pointer to the
 * value, so the result is in static storage. */
const struct vb_attribute_value *vb_attribute_translate(const struct vb_attribute_value *value, int keyval);
