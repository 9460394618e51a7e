/* What programs built for MPICH import, beyond the functions that other ABIs have too. */
#define VB_ABI mpich
#define VERBENA_TYPES_ONLY 1

#include "base/message.h"
#include "bindings/entry.h"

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

/* MPICH's calls for GPU streams. Libraries such as PETSc import them whether or not they will use a GPU. */

VB_DEFINE(MPIX_Send_enqueue, void)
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

/* MPICH's libmpicxx is built on the C functions, so it runs on ours. But it registers callbacks through
 * these, which are private to each version of MPICH, and it cannot be loaded without them. */

static void refuse_cxx_callback(void)
{
    vb_fatal("the program passes a callback through MPICH's C++ bindings (the namespace MPI), which Verbena "
             "does not support. Use the C function instead, such as MPI_Op_create");
}
VB_NAME(MPII_Errhandler_set_cxx, refuse_cxx_callback);
VB_NAME(MPII_Keyval_set_proxy, refuse_cxx_callback);
VB_NAME(MPII_Op_set_cxx, refuse_cxx_callback);
VB_NAME(MPIX_Comm_create_errhandler_x, refuse_cxx_callback);
VB_NAME(MPIX_File_create_errhandler_x, refuse_cxx_callback);
VB_NAME(MPIX_Win_create_errhandler_x, refuse_cxx_callback);
VB_NAME(MPIX_Op_create_x, refuse_cxx_callback);
