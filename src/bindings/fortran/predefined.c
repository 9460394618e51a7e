/* The predefined callbacks, which in Fortran are procedures that a program can also call. */
#include "bindings/fortran/wrapper.h"

static void duplicate(VB_UNUSED int *object, VB_UNUSED int *keyval, VB_UNUSED void *extra_state,
                      const MPI_Aint *original, MPI_Aint *copy, int *keep, int *ierror)
{
    *copy = *original;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

static void duplicate_narrow(VB_UNUSED int *object, VB_UNUSED int *keyval, VB_UNUSED void *extra_state,
                             const int *original, int *copy, int *keep, int *ierror)
{
    *copy = *original;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

static void copy_nothing(VB_UNUSED int *object, VB_UNUSED int *keyval, VB_UNUSED void *extra_state,
                         VB_UNUSED void *original, VB_UNUSED void *copy, int *keep, int *ierror)
{
    *keep = false;
    *ierror = MPI_SUCCESS;
}

static void delete_nothing(VB_UNUSED int *object, VB_UNUSED int *keyval, VB_UNUSED void *value,
                           VB_UNUSED void *extra_state, int *ierror)
{
    *ierror = MPI_SUCCESS;
}

static void convert_nothing(void)
{
}

VB_NAMES(mpi_dup_fn, duplicate_narrow);
VB_NAMES(mpi_comm_dup_fn, duplicate);
VB_NAMES(mpi_type_dup_fn, duplicate);
VB_NAMES(mpi_win_dup_fn, duplicate);
VB_NAMES(mpi_null_copy_fn, copy_nothing);
VB_NAMES(mpi_comm_null_copy_fn, copy_nothing);
VB_NAMES(mpi_type_null_copy_fn, copy_nothing);
VB_NAMES(mpi_win_null_copy_fn, copy_nothing);
VB_NAMES(mpi_null_delete_fn, delete_nothing);
VB_NAMES(mpi_comm_null_delete_fn, delete_nothing);
VB_NAMES(mpi_type_null_delete_fn, delete_nothing);
VB_NAMES(mpi_win_null_delete_fn, delete_nothing);
VB_NAMES(mpi_conversion_fn_null, convert_nothing);
VB_NAMES(mpi_conversion_fn_null_c, convert_nothing);

/* In the mpi_f08 of both MPICH and Open MPI, they are procedures of a module. */
#define IN_MODULE(name) __mpi_f08_callbacks_MOD_mpi_##name
#if VB_HAS_CALLBACKS_MODULE
VB_NAME(IN_MODULE(comm_dup_fn), duplicate);
VB_NAME(IN_MODULE(type_dup_fn), duplicate);
VB_NAME(IN_MODULE(win_dup_fn), duplicate);
VB_NAME(IN_MODULE(comm_null_copy_fn), copy_nothing);
VB_NAME(IN_MODULE(type_null_copy_fn), copy_nothing);
VB_NAME(IN_MODULE(win_null_copy_fn), copy_nothing);
VB_NAME(IN_MODULE(comm_null_delete_fn), delete_nothing);
VB_NAME(IN_MODULE(type_null_delete_fn), delete_nothing);
VB_NAME(IN_MODULE(win_null_delete_fn), delete_nothing);
VB_NAME(IN_MODULE(conversion_fn_null), convert_nothing);
VB_NAME(IN_MODULE(conversion_fn_null_c), convert_nothing);
#endif

#define SPELLINGS(name) (vb_user_function *)(name), (vb_user_function *)name##_, (vb_user_function *)name##__

/* The address that a program has for a library's function may be that of its own PLT entry, so this compares
 * with the exported names, which resolve to the same. The callbacks that do nothing can simply be called. The
 * exception is MPI_CONVERSION_FN_NULL, which tells the I/O code to use no conversion buffer. */
vb_user_function *vb_callback(vb_user_function *function)
{
    vb_user_function *const copiers[] = {SPELLINGS(mpi_dup_fn), SPELLINGS(mpi_comm_dup_fn),
                                         SPELLINGS(mpi_type_dup_fn), SPELLINGS(mpi_win_dup_fn)};
    vb_user_function *const converters[] = {
        SPELLINGS(mpi_conversion_fn_null),
        SPELLINGS(mpi_conversion_fn_null_c),
#if VB_HAS_CALLBACKS_MODULE
        IN_MODULE(conversion_fn_null),
        IN_MODULE(conversion_fn_null_c),
#endif
    };

    for (size_t i = 0; i < vb_length_of(copiers); i++)
        if (function == copiers[i])
            return VB_DUPLICATE_FUNCTION;
    for (size_t i = 0; i < vb_length_of(converters); i++)
        if (function == converters[i])
            return NULL;
    return function;
}
