/* What programs built for MPICH import, beyond the functions of the standard ABI. */
#define VB_ABI mpich
#define VERBENA_TYPES_ONLY 1

#include "bindings/entry.h"

#define DEFINE(name, ...)               \
    VB_EXPORT int P##name(__VA_ARGS__); \
    VB_PROFILED(name);                  \
    int P##name(__VA_ARGS__)

/* In MPICH these constants are variables, so they can hold the library's own values and need no translation.
 */
#define VARIABLE(name) VB_EXPORT void *const vb_variable_##name __asm__(#name) = (name)

VARIABLE(MPI_UNWEIGHTED);
VARIABLE(MPI_WEIGHTS_EMPTY);
VARIABLE(MPI_T_PVAR_ALL_HANDLES);

/* The Fortran library sets the first two, if the program has it. */
VB_EXPORT int *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
VB_EXPORT vb_user_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
VB_EXPORT vb_user_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
VB_EXPORT vb_user_status *MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

/* MPI_COMM_DUP_FN and its like. */
VB_EXPORT int MPIR_Dup_fn(int object, int keyval, void *extra_state, void *in, void *out, int *keep);
int MPIR_Dup_fn(VB_UNUSED int object, VB_UNUSED int keyval, VB_UNUSED void *extra_state, void *in, void *out,
                int *keep)
{
    *(void **)out = in;
    *keep = true;
    return MPI_SUCCESS;
}

/* A status has one layout in all languages. */
DEFINE(MPI_Status_c2f, const vb_user_status *from, vb_user_status *to)
{
    if (vb_status_is_absent(from) || vb_status_is_absent(to))
        return vb_fail_named("converting a status", NULL,
                             vb_fail(MPI_ERR_ARG, "it is NULL or MPI_STATUS_IGNORE"));
    *to = *from;
    return MPI_SUCCESS;
}
VB_ALIAS(MPI_Status_f2c, MPI_Status_c2f);
VB_ALIAS(MPI_Status_c2f08, MPI_Status_c2f);
VB_ALIAS(MPI_Status_f082c, MPI_Status_c2f);
VB_ALIAS(MPI_Status_f2f08, MPI_Status_c2f);
VB_ALIAS(MPI_Status_f082f, MPI_Status_c2f);

/* MPI-3 removed these. */

int PMPI_Type_get_extent(int datatype, MPI_Aint *lower_bound, MPI_Aint *extent);

DEFINE(MPI_Type_extent, int datatype, MPI_Aint *extent)
{
    return PMPI_Type_get_extent(datatype, &(MPI_Aint){0}, extent);
}

DEFINE(MPI_Type_lb, int datatype, MPI_Aint *lower_bound)
{
    return PMPI_Type_get_extent(datatype, lower_bound, &(MPI_Aint){0});
}

DEFINE(MPI_Type_ub, int datatype, MPI_Aint *upper_bound)
{
    MPI_Aint lower_bound;
    int code = PMPI_Type_get_extent(datatype, &lower_bound, upper_bound);

    if (code == MPI_SUCCESS)
        *upper_bound += lower_bound;
    return code;
}

/* MPICH's calls for GPU streams. Libraries such as PETSc import them whether or not they will use a GPU. */

DEFINE(MPIX_Send_enqueue, void)
{
    return vb_fail_named("MPIX_*_enqueue", NULL,
                         vb_fail(MPI_ERR_UNSUPPORTED_OPERATION, "Verbena does not support GPU streams"));
}
VB_ALIAS(MPIX_Recv_enqueue, MPIX_Send_enqueue);
VB_ALIAS(MPIX_Isend_enqueue, MPIX_Send_enqueue);
VB_ALIAS(MPIX_Irecv_enqueue, MPIX_Send_enqueue);
VB_ALIAS(MPIX_Wait_enqueue, MPIX_Send_enqueue);
VB_ALIAS(MPIX_Waitall_enqueue, MPIX_Send_enqueue);
VB_ALIAS(MPIX_Allreduce_enqueue, MPIX_Send_enqueue);
