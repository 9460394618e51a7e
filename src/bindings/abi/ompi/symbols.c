/* What programs built for Open MPI import, beyond the objects and the functions that other ABIs have too. */
#define VB_ABI ompi
#define VERBENA_TYPES_ONLY 1

#include "bindings/entry.h"
#include "mpi/datatype/operators.h"

/* The Fortran library sets them, if the program has it. */
VB_EXPORT int *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE, *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

/* The predefined callbacks of attributes, which here are functions. */

static int duplicate(VB_UNUSED intptr_t object, VB_UNUSED int keyval, VB_UNUSED void *extra_state, void *in,
                     void **out, int *keep)
{
    *out = in;
    *keep = true;
    return MPI_SUCCESS;
}

static int copy_nothing(VB_UNUSED intptr_t object, VB_UNUSED int keyval, VB_UNUSED void *extra_state,
                        VB_UNUSED void *in, VB_UNUSED void **out, int *keep)
{
    *keep = false;
    return MPI_SUCCESS;
}

static int delete_nothing(VB_UNUSED intptr_t object, VB_UNUSED int keyval, VB_UNUSED void *value,
                          VB_UNUSED void *extra_state)
{
    return MPI_SUCCESS;
}

#define CALLBACKS(prefix)                         \
    VB_NAME(prefix##_DUP_FN, duplicate);          \
    VB_NAME(prefix##_NULL_COPY_FN, copy_nothing); \
    VB_NAME(prefix##_NULL_DELETE_FN, delete_nothing)

CALLBACKS(OMPI_C_MPI);
CALLBACKS(OMPI_C_MPI_COMM);
CALLBACKS(OMPI_C_MPI_TYPE);
CALLBACKS(OMPI_C_MPI_WIN);

/* MPI::Op::Init of Open MPI 4 makes an operator of ompi_mpi_cxx_op_intercept, which cxx.c defines, and then
 * names the user's function. The intercept takes that function as a fifth argument. */

static void (*cxx_intercept)(const void *, void *, int *, intptr_t *, vb_user_function *);

static void reduce_in_cxx(vb_user_function *function, const void *in, void *inout, MPI_Count count,
                          const struct vb_object *datatype)
{
    cxx_intercept(in, inout, &(int){(int)count}, &(intptr_t){vb_callback_handle(VB_KIND_DATATYPE, datatype)},
                  function);
}

VB_EXPORT void ompi_op_set_cxx_callback(intptr_t op, vb_user_function *function);
void ompi_op_set_cxx_callback(intptr_t op, vb_user_function *function)
{
    static const struct vb_language cxx = {.reduce = reduce_in_cxx, .longest_reduction = INT_MAX};
    struct vb_op *found = vb_find(VB_KIND_OP, op);

    if (!found) /* MPI_Op_create has failed, and reported that */
        return;
    struct vb_callback *callback = vb_user_op_callback(found);
    if (!cxx_intercept)
        cxx_intercept = (__typeof__(cxx_intercept))callback->function;
    *callback = vb_callback_in(function, &cxx);
}
