/* Defines the symbols that gfortran would make of another library's modules, under the names that it gives
 * them. Programs import these though their source never names them. Include this in one file of a library. */
#pragma once

#include <string.h>

#include "bindings/fortran/wrapper.h"

#define VB_MODULE_PROCEDURE(module, name, function) VB_NAME(__##module##_MOD_##name, function)
#define VB_MODULE_CONSTANT(module, name, value) VB_EXPORT const int __##module##_MOD_##name = value

/* Describes a derived type to code that holds a value of it as class(*). */
struct vb_gfortran_vtab {
    int hash; /* differs between types */
    ptrdiff_t size;
    const void *extends, *initial_value;
    void (*copy)(const void *from, void *to);
    void *finalize, *deallocate;
};

/* The type MPI_name, of so many bytes. */
#define VB_MODULE_TYPE(module, name, bytes)                                                 \
    static void copy_##module##_##name(const void *from, void *to)                          \
    {                                                                                       \
        memcpy(to, from, bytes);                                                            \
    }                                                                                       \
    VB_MODULE_PROCEDURE(module, __copy_##module##_Mpi_##name, copy_##module##_##name);      \
    VB_EXPORT int __##module##_MOD___def_init_##module##_Mpi_##name[(bytes) / sizeof(int)]; \
    VB_EXPORT struct vb_gfortran_vtab __##module##_MOD___vtab_##module##_Mpi_##name = {     \
        .hash = __COUNTER__ + 1,                                                            \
        .size = (bytes),                                                                    \
        .initial_value = __##module##_MOD___def_init_##module##_Mpi_##name,                 \
        .copy = copy_##module##_##name}

/* clang-format off */
#define VB_HANDLE_TYPES(X) \
    X(comm) X(datatype) X(errhandler) X(file) X(group) X(info) X(message) X(op) X(request) X(session) X(win)
/* clang-format on */

/* The functions that the modules' procedures are names for. */

static int handles_are_equal(const int *a, const int *b)
{
    return *a == *b;
}

static int handles_are_unequal(const int *a, const int *b)
{
    return *a != *b;
}

#define VB_SIZE_IS(bytes)                                                         \
    static void size_is_##bytes(VB_UNUSED void *variable, int *size, int *ierror) \
    {                                                                             \
        *size = bytes;                                                            \
        if (ierror)                                                               \
            *ierror = MPI_SUCCESS;                                                \
    }

VB_SIZE_IS(1)
VB_SIZE_IS(2)
VB_SIZE_IS(4)
VB_SIZE_IS(8)
VB_SIZE_IS(16)
VB_SIZE_IS(32)

/* A name must be in the same file as its function, so these two call those of utilities.c. */

void pmpi_f_sync_reg_(void *buffer);
void pmpi_status_f2f08_(void *from, void *to, int *ierror);

static void sync_reg(void *buffer)
{
    pmpi_f_sync_reg_(buffer);
}

static void copy_status(void *from, void *to, int *ierror)
{
    pmpi_status_f2f08_(from, to, ierror);
}
