/* The symbols of MPICH's Fortran modules, and its procedures that the API description does not have. */
#define VB_ABI mpich
#define VERBENA_TYPES_ONLY 1

#include "bindings/abi/mpich/translations.h"
#include "bindings/fortran/module_symbols.h"

VB_IN_DATA int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
int VB_F08_VARIABLE(buffer_automatic), VB_F08_VARIABLE(errcodes_ignore);
int VB_F08_VARIABLE(unweighted), VB_F08_VARIABLE(weights_empty);
char VB_F08_VARIABLE(argv_null), VB_F08_VARIABLE(argvs_null);

/* mpi_f08 has its types from the module mpi_f08_types, and can compare them with integers. The module mpi has
 * its own, from mpi_constants. */
#define TYPE(name)                                                                   \
    VB_MODULE_TYPE(mpi_f08_types, name, sizeof(int));                                \
    VB_MODULE_PROCEDURE(mpi_f08_types, mpi_##name##_eq, handles_are_equal);          \
    VB_MODULE_PROCEDURE(mpi_f08_types, mpi_##name##_f08_eq_f, handles_are_equal);    \
    VB_MODULE_PROCEDURE(mpi_f08_types, mpi_##name##_f_eq_f08, handles_are_equal);    \
    VB_MODULE_PROCEDURE(mpi_f08_types, mpi_##name##_neq, handles_are_unequal);       \
    VB_MODULE_PROCEDURE(mpi_f08_types, mpi_##name##_f08_neq_f, handles_are_unequal); \
    VB_MODULE_PROCEDURE(mpi_f08_types, mpi_##name##_f_neq_f08, handles_are_unequal); \
    VB_MODULE_TYPE(mpi_constants, name, sizeof(int));                                \
    VB_MODULE_PROCEDURE(mpi_constants, name##eq, handles_are_equal);                 \
    VB_MODULE_PROCEDURE(mpi_constants, name##neq, handles_are_unequal);

VB_HANDLE_TYPES(TYPE)
VB_MODULE_TYPE(mpi_f08_types, status, VB_STATUS_INTEGERS * sizeof(int));
VB_MODULE_TYPE(mpi_constants, status, VB_STATUS_INTEGERS * sizeof(int));

#define HANDLE(kind, mpich, own, name) \
    VB_MODULE_CONSTANT(mpi_f08_compile_constants, mpi_##name, (int)(mpich));

VB_NULL_HANDLES(HANDLE)
VB_PREDEFINED_HANDLES(HANDLE)
VB_HANDLE_ALIASES(HANDLE)

/* MPI_Sizeof of mpi_f08 has a procedure for each type. */
#define SIZEOF(type, bytes) VB_MODULE_PROCEDURE(mpi_f08_types, mpi_sizeof_##type, size_is_##bytes)

/* That of the module mpi has one for scalars and one for vectors. Those without a size are MPICH 4.0's. */
#define CLASSIC_SIZEOF(type, bytes)                                       \
    VB_MODULE_PROCEDURE(mpi_sizeofs, mpi_sizeof_##type, size_is_##bytes); \
    VB_MODULE_PROCEDURE(mpi_sizeofs, mpi_sizeof_##type##v, size_is_##bytes)

/* clang-format off */
SIZEOF(character, 1); SIZEOF(logical, 4); SIZEOF(xint8, 1); SIZEOF(xint16, 2); SIZEOF(xint32, 4);
SIZEOF(xint64, 8); SIZEOF(xreal32, 4); SIZEOF(xreal64, 8); SIZEOF(xreal128, 16); SIZEOF(xcomplex32, 8);
SIZEOF(xcomplex64, 16); SIZEOF(xcomplex128, 32);

CLASSIC_SIZEOF(ch, 1); CLASSIC_SIZEOF(l, 4); CLASSIC_SIZEOF(i, 4); CLASSIC_SIZEOF(r, 4); CLASSIC_SIZEOF(d, 8);
CLASSIC_SIZEOF(cx, 8); CLASSIC_SIZEOF(ch1, 1); CLASSIC_SIZEOF(l4, 4); CLASSIC_SIZEOF(i1, 1);
CLASSIC_SIZEOF(i2, 2); CLASSIC_SIZEOF(i4, 4); CLASSIC_SIZEOF(i8, 8); CLASSIC_SIZEOF(r4, 4);
CLASSIC_SIZEOF(r8, 8); CLASSIC_SIZEOF(cx8, 8); CLASSIC_SIZEOF(cx16, 16);
/* clang-format on */

VB_NAME(mpi_f_sync_reg_f08ts_, sync_reg);
VB_NAME(pmpir_f_sync_reg_f08ts_, sync_reg);
VB_MODULE_PROCEDURE(mpi_f08_types, mpi_status_f2f08, copy_status);
VB_MODULE_PROCEDURE(mpi_f08_types, pmpi_status_f2f08, copy_status);
VB_MODULE_PROCEDURE(mpi_f08_types, mpi_status_f082f, copy_status);
VB_MODULE_PROCEDURE(mpi_f08_types, pmpi_status_f082f, copy_status);
