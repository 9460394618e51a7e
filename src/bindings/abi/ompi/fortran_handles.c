/* The table of Open MPI's predefined handles by their integers in Fortran. */
#include "bindings/abi/ompi/objects.h"

#define BY_FORTRAN(kind, fortran, own, name) [kind][fortran] = ompi_mpi_##name,

const struct vb_ompi_header *const vb_ompi_by_fortran[VB_KIND_COUNT][VB_OMPI_FORTRAN_END] = {
    VB_OMPI_OBJECTS(BY_FORTRAN)};
