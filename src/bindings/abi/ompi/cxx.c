/* What programs import of Open MPI 4's C++ bindings, which MPI-3 removed. Nearly all of the bindings are
 * inline in its mpi.h, so every C++ file that includes that header needs the few functions here, used or not.
 * The constants let programs run that do use them, but for callbacks other than operators, and for
 * exceptions.
 *
 * This is C, so that the library needs no C++ compiler or run time. The names are mangled by the Itanium ABI.
 */
#define VERBENA_TYPES_ONLY 1

#include "bindings/abi/ompi/objects.h"

/* Every class has this layout. */
struct cxx_object {
    const void *const *vtable;
    const struct vb_ompi_header *handle;
};

/* The program defines the virtual tables, since all their functions are inline. An object points past a
 * table's first two words. A class is named as mangled, with the length of its name. */
#define DECLARE_VTABLE(class) extern const void *const _ZTVN3MPI##class##E[] __attribute__((weak))
#define OBJECT(class, handle)           \
    {                                   \
        _ZTVN3MPI##class##E + 2, handle \
    }

DECLARE_VTABLE(2Op);
DECLARE_VTABLE(3Win);
DECLARE_VTABLE(4Info);
DECLARE_VTABLE(5Group);
DECLARE_VTABLE(7Request);
DECLARE_VTABLE(8Datatype);
DECLARE_VTABLE(9Comm_Null);
DECLARE_VTABLE(9Intracomm);
DECLARE_VTABLE(10Errhandler);

#define METHOD(name, symbol, ...)                     \
    VB_EXPORT void name(__VA_ARGS__) __asm__(symbol); \
    void name(__VA_ARGS__)

int MPI_Type_free(const struct vb_ompi_header **datatype);
int MPI_Win_free(const struct vb_ompi_header **win);
int MPI_File_close(const struct vb_ompi_header **file);

/* MPI::Comm is abstract, so the constructor of the class that derives from it sets the virtual table. */
METHOD(construct_comm, "_ZN3MPI4CommC2Ev", struct cxx_object *comm)
{
    comm->handle = ompi_mpi_comm_null;
}

METHOD(copy_comm, "_ZN3MPI4CommC2ERKNS_9Comm_NullE", struct cxx_object *comm, const struct cxx_object *from)
{
    comm->handle = from->handle;
}

METHOD(free_datatype, "_ZN3MPI8Datatype4FreeEv", struct cxx_object *datatype)
{
    MPI_Type_free(&datatype->handle);
}

METHOD(free_win, "_ZN3MPI3Win4FreeEv", struct cxx_object *win)
{
    MPI_Win_free(&win->handle);
}

METHOD(close_file, "_ZN3MPI4File5CloseEv", struct cxx_object *file)
{
    MPI_File_close(&file->handle);
}

/* MPI::Init calls it to prepare MPI::ERRORS_THROW_EXCEPTIONS, which this library lacks. */
METHOD(initialize_intercepts, "_ZN3MPI20InitializeInterceptsEv", void)
{
}

/* symbols.c says how it comes to be called. */
METHOD(call_operator, "ompi_mpi_cxx_op_intercept", const void *in, void *inout, const int *count,
       const struct vb_ompi_header **datatype,
       void (*function)(const void *, void *, int, struct cxx_object *))
{
    function(in, inout, *count, &(struct cxx_object)OBJECT(8Datatype, *datatype));
}

VB_EXPORT void *const _ZN3MPI6BOTTOME = MPI_BOTTOM, *const _ZN3MPI8IN_PLACEE = MPI_IN_PLACE;
VB_EXPORT void *const _ZN3MPI9ARGV_NULLE = MPI_ARGV_NULL, *const _ZN3MPI10ARGVS_NULLE = MPI_ARGVS_NULL;

#define CONSTANT(class, name, object) \
    VB_EXPORT struct cxx_object _ZN3MPI##name##E = OBJECT(class, ompi_mpi_##object)
#define OP(name, object) CONSTANT(2Op, name, object)
#define TYPE(name, object) CONSTANT(8Datatype, name, object)

CONSTANT(9Intracomm, 10COMM_WORLD, comm_world);
CONSTANT(9Intracomm, 9COMM_SELF, comm_self);
CONSTANT(9Comm_Null, 9COMM_NULL, comm_null);
CONSTANT(5Group, 10GROUP_NULL, group_null);
CONSTANT(5Group, 11GROUP_EMPTY, group_empty);
CONSTANT(7Request, 12REQUEST_NULL, request_null);
CONSTANT(4Info, 9INFO_NULL, info_null);
CONSTANT(3Win, 8WIN_NULL, win_null);
CONSTANT(10Errhandler, 15ERRHANDLER_NULL, errhandler_null);
CONSTANT(10Errhandler, 16ERRORS_ARE_FATAL, errors_are_fatal);
CONSTANT(10Errhandler, 13ERRORS_RETURN, errors_return);

/* clang-format off */
OP(7OP_NULL, op_null); OP(3MAX, max); OP(3MIN, min); OP(3SUM, sum); OP(4PROD, prod); OP(6MAXLOC, maxloc);
OP(6MINLOC, minloc); OP(4BAND, band); OP(3BOR, bor); OP(4BXOR, bxor); OP(4LAND, land); OP(3LOR, lor);
OP(4LXOR, lxor); OP(7REPLACE, replace);

TYPE(13DATATYPE_NULL, datatype_null); TYPE(4BYTE, byte); TYPE(6PACKED, packed); TYPE(4BOOL, cxx_bool);
TYPE(4CHAR, char); TYPE(11SIGNED_CHAR, signed_char); TYPE(13UNSIGNED_CHAR, unsigned_char);
TYPE(5WCHAR, wchar); TYPE(5SHORT, short); TYPE(14UNSIGNED_SHORT, unsigned_short); TYPE(3INT, int);
TYPE(8UNSIGNED, unsigned); TYPE(4LONG, long); TYPE(13UNSIGNED_LONG, unsigned_long);
TYPE(9LONG_LONG, long_long); TYPE(13LONG_LONG_INT, long_long_int);
TYPE(18UNSIGNED_LONG_LONG, unsigned_long_long); TYPE(5FLOAT, float); TYPE(6DOUBLE, double);
TYPE(11LONG_DOUBLE, long_double); TYPE(7COMPLEX, cxx_cplex); TYPE(14DOUBLE_COMPLEX, cxx_dblcplex);
TYPE(19LONG_DOUBLE_COMPLEX, cxx_ldblcplex); TYPE(9FLOAT_INT, float_int); TYPE(10DOUBLE_INT, double_int);
TYPE(8LONG_INT, long_int); TYPE(9SHORT_INT, short_int); TYPE(15LONG_DOUBLE_INT, long_double_int);
TYPE(6TWOINT, 2int); TYPE(9CHARACTER, character); TYPE(7LOGICAL, logical); TYPE(7INTEGER, integer);
TYPE(8INTEGER1, integer1); TYPE(8INTEGER2, integer2); TYPE(8INTEGER4, integer4); TYPE(4REAL, real);
TYPE(5REAL2, real2); TYPE(5REAL4, real4); TYPE(5REAL8, real8); TYPE(16DOUBLE_PRECISION, double_precision);
TYPE(9F_COMPLEX, cplex); TYPE(16F_DOUBLE_COMPLEX, dblcplex); TYPE(10TWOINTEGER, 2integer);
TYPE(7TWOREAL, 2real); TYPE(19TWODOUBLE_PRECISION, 2dblprec);
/* clang-format on */
