/* The symbols of Open MPI's Fortran modules, and its procedures that the API description does not have. */
#define VB_ABI ompi
#define VERBENA_TYPES_ONLY 1

#include "bindings/fortran/module_symbols.h"

/* The types are in the module mpi_f08_types up to version 4.1, and in mpi_types from 5.0. */
#define TYPE_IN(module, name)                                            \
    VB_MODULE_TYPE(module, name, sizeof(int));                           \
    VB_MODULE_PROCEDURE(module, ompi_##name##_op_eq, handles_are_equal); \
    VB_MODULE_PROCEDURE(module, ompi_##name##_op_ne, handles_are_unequal);
#define TYPE(name) TYPE_IN(mpi_f08_types, name) TYPE_IN(mpi_types, name)

VB_HANDLE_TYPES(TYPE)
VB_MODULE_TYPE(mpi_f08_types, status, sizeof(struct vb_fortran_status));
VB_MODULE_TYPE(mpi_types, status, sizeof(struct vb_fortran_status));

/* A predefined handle is a constant of the module or, in version 4.0, a bind(C) variable. */
#define HANDLE(kind, fortran, own, name)                    \
    VB_MODULE_CONSTANT(mpi_f08_types, mpi_##name, fortran); \
    VB_EXPORT VB_IN_DATA int ompi_f08_mpi_##name = fortran;

VB_NULL_HANDLES(HANDLE)
VB_PREDEFINED_HANDLES(HANDLE)
VB_HANDLE_ALIASES(HANDLE)
HANDLE(VB_KIND_DATATYPE, 26, , 2complex)
HANDLE(VB_KIND_DATATYPE, 27, , 2double_complex)
HANDLE(VB_KIND_DATATYPE, 55, , cxx_complex)

/* MPI_Sizeof has a procedure for each type and rank. */
#define BOTH_NAMES(name, function) \
    VB_NAME(name, function);       \
    VB_NAME(p##name, function)
#define SIZEOF_RANKS(type, function, a, b, c, d)      \
    BOTH_NAMES(mpi_sizeof_##type##_##a##_, function); \
    BOTH_NAMES(mpi_sizeof_##type##_##b##_, function); \
    BOTH_NAMES(mpi_sizeof_##type##_##c##_, function); \
    BOTH_NAMES(mpi_sizeof_##type##_##d##_, function)
#define SIZEOF(type, bytes)                                  \
    SIZEOF_RANKS(type, size_is_##bytes, scalar, r1, r2, r3); \
    SIZEOF_RANKS(type, size_is_##bytes, r4, r5, r6, r7);     \
    SIZEOF_RANKS(type, size_is_##bytes, r8, r9, r10, r11);   \
    SIZEOF_RANKS(type, size_is_##bytes, r12, r13, r14, r15)

SIZEOF(character, 1);
SIZEOF(logical, 4);
SIZEOF(int8, 1);
SIZEOF(int16, 2);
SIZEOF(int32, 4);
SIZEOF(int64, 8);
SIZEOF(real32, 4);
SIZEOF(real64, 8);
SIZEOF(real128, 16);
SIZEOF(complex32, 8);
SIZEOF(complex64, 16);
SIZEOF(complex128, 32);

BOTH_NAMES(mpi_f_sync_reg_f08_, sync_reg);
BOTH_NAMES(mpi_status_f2f08_f08_, copy_status);
BOTH_NAMES(mpi_status_f082f_f08_, copy_status);
