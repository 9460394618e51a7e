/* In the standard ABI, MPI_DISTRIBUTE_DFLT_DARG is 19, which is also a valid block size. The library must
 * take it for the default, and warns where the program may have meant the number. */
#pragma once

#include "mpi/object/integers.h"

/* Takes the valid arguments of MPI_Type_create_darray. Warns at most once in a process. */
void vb_warn_of_default_darg(int ndims, struct vb_integers gsizes, const int *distribs, const int *dargs,
                             const int *psizes);
