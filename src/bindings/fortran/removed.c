/* The procedures that MPI-3 removed, on top of those that replaced them. Their addresses are default
 * integers, so they keep only the low bits, which is enough for the differences that programs take. */
#include "bindings/fortran/wrapper.h"

void pmpi_comm_create_errhandler_(vb_user_function *function, int *errhandler, int *ierror);
void pmpi_comm_get_errhandler_(int *comm, int *errhandler, int *ierror);
void pmpi_comm_set_errhandler_(int *comm, int *errhandler, int *ierror);
void pmpi_get_address_(void *location, MPI_Aint *address, int *ierror);
void pmpi_type_get_extent_(int *type, MPI_Aint *lower_bound, MPI_Aint *extent, int *ierror);
void pmpi_type_create_hvector_(int *count, int *length, MPI_Aint *stride, int *old, int *made, int *ierror);

typedef void constructor(int *count, int *lengths, MPI_Aint *displacements, int *old, int *made, int *ierror);
constructor pmpi_type_create_hindexed_, pmpi_type_create_struct_;

VB_EXPORT void pmpi_errhandler_create_(vb_user_function *function, int *errhandler, int *ierror)
{
    pmpi_comm_create_errhandler_(function, errhandler, ierror);
}

VB_EXPORT void pmpi_errhandler_get_(int *comm, int *errhandler, int *ierror)
{
    pmpi_comm_get_errhandler_(comm, errhandler, ierror);
}

VB_EXPORT void pmpi_errhandler_set_(int *comm, int *errhandler, int *ierror)
{
    pmpi_comm_set_errhandler_(comm, errhandler, ierror);
}

VB_EXPORT void pmpi_address_(void *location, int *address, int *ierror)
{
    MPI_Aint wide = 0;

    pmpi_get_address_(location, &wide, ierror);
    *address = (int)wide;
}

VB_EXPORT void pmpi_type_extent_(int *type, int *extent, int *ierror)
{
    MPI_Aint wide = 0;

    pmpi_type_get_extent_(type, &(MPI_Aint){0}, &wide, ierror);
    *extent = (int)wide;
}

VB_EXPORT void pmpi_type_lb_(int *type, int *lower_bound, int *ierror)
{
    MPI_Aint wide = 0;

    pmpi_type_get_extent_(type, &wide, &(MPI_Aint){0}, ierror);
    *lower_bound = (int)wide;
}

VB_EXPORT void pmpi_type_ub_(int *type, int *upper_bound, int *ierror)
{
    MPI_Aint lower_bound = 0, extent = 0;

    pmpi_type_get_extent_(type, &lower_bound, &extent, ierror);
    *upper_bound = (int)(lower_bound + extent);
}

VB_EXPORT void pmpi_type_hvector_(int *count, int *length, const int *stride, int *old, int *made,
                                  int *ierror)
{
    pmpi_type_create_hvector_(count, length, &(MPI_Aint){*stride}, old, made, ierror);
}

static int construct(constructor *make, int *count, int *lengths, const int *displacements, int *old,
                     int *made)
{
    struct vb_fortran_call call;
    int code;

    vb_call_begin(&call);
    MPI_Aint *wide = vb_call_allocate_words(&call, *count);
    for (int i = 0; wide && i < *count; i++)
        wide[i] = displacements[i];
    if (wide)
        make(count, lengths, wide, old, made, &code);
    else
        code = vb_call_raise(&call, "a datatype constructor");
    vb_call_end(&call);
    return code;
}

VB_EXPORT void pmpi_type_hindexed_(int *count, int *lengths, int *displacements, int *old, int *made,
                                   int *ierror)
{
    *ierror = construct(pmpi_type_create_hindexed_, count, lengths, displacements, old, made);
}

VB_EXPORT void pmpi_type_struct_(int *count, int *lengths, int *displacements, int *old, int *made,
                                 int *ierror)
{
    *ierror = construct(pmpi_type_create_struct_, count, lengths, displacements, old, made);
}

VB_SPELLINGS(mpi_errhandler_create, MPI_ERRHANDLER_CREATE, pmpi_errhandler_create_, pmpi_errhandler_create_);
VB_SPELLINGS(mpi_errhandler_get, MPI_ERRHANDLER_GET, pmpi_errhandler_get_, pmpi_errhandler_get_);
VB_SPELLINGS(mpi_errhandler_set, MPI_ERRHANDLER_SET, pmpi_errhandler_set_, pmpi_errhandler_set_);
VB_SPELLINGS(mpi_address, MPI_ADDRESS, pmpi_address_, pmpi_address_);
VB_SPELLINGS(mpi_type_extent, MPI_TYPE_EXTENT, pmpi_type_extent_, pmpi_type_extent_);
VB_SPELLINGS(mpi_type_lb, MPI_TYPE_LB, pmpi_type_lb_, pmpi_type_lb_);
VB_SPELLINGS(mpi_type_ub, MPI_TYPE_UB, pmpi_type_ub_, pmpi_type_ub_);
VB_SPELLINGS(mpi_type_hvector, MPI_TYPE_HVECTOR, pmpi_type_hvector_, pmpi_type_hvector_);
VB_SPELLINGS(mpi_type_hindexed, MPI_TYPE_HINDEXED, pmpi_type_hindexed_, pmpi_type_hindexed_);
VB_SPELLINGS(mpi_type_struct, MPI_TYPE_STRUCT, pmpi_type_struct_, pmpi_type_struct_);
