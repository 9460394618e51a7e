# The libraries of the standard ABI, and the headers and modules that programs compile against.

standard_entries = \
	generated/standard/collective.c \
	generated/standard/communicator.c \
	generated/standard/datatype.c \
	generated/standard/environment.c \
	generated/standard/fault_tolerance.c \
	generated/standard/file.c \
	generated/standard/handles.c \
	generated/standard/one_sided.c \
	generated/standard/point_to_point.c \
	generated/standard/process.c \
	generated/standard/tool.c \
	generated/standard/topology.c

standard_fortran_entries = \
	generated/standard/collective_fortran.c \
	generated/standard/communicator_fortran.c \
	generated/standard/datatype_fortran.c \
	generated/standard/environment_fortran.c \
	generated/standard/fault_tolerance_fortran.c \
	generated/standard/file_fortran.c \
	generated/standard/one_sided_fortran.c \
	generated/standard/point_to_point_fortran.c \
	generated/standard/process_fortran.c \
	generated/standard/topology_fortran.c

generator_inputs += src/bindings/abi/standard/descriptor.txt
generated += src/bindings/abi/standard/translations.h $(standard_entries) $(standard_fortran_entries)

# Without $(srcdir), a file of that name in the build folder would be installed instead.
include_HEADERS = $(srcdir)/include/mpi.h $(srcdir)/include/mpi-ext.h
lib_LTLIBRARIES += libmpi_abi.la
libmpi_abi_la_SOURCES = $(entry_sources) src/bindings/abi/standard/abi.h
nodist_libmpi_abi_la_SOURCES = $(standard_entries)
libmpi_abi_la_LIBADD = libverbena.la
libmpi_abi_la_LDFLAGS = -version-info 1:0:0

if WITH_FORTRAN
lib_LTLIBRARIES += libverbena_fortran.la
libverbena_fortran_la_SOURCES = $(fortran_entry_sources) include/verbena_types.f90 \
	src/bindings/fortran/extensions.f90 \
	src/bindings/abi/standard/common_blocks.c src/bindings/abi/standard/fortran.h $(section_sources)
nodist_libverbena_fortran_la_SOURCES = $(standard_fortran_entries) $(fortran_modules)
libverbena_fortran_la_CFLAGS = $(fortran_entry_cflags)
libverbena_fortran_la_LIBADD = -ldl
libverbena_fortran_la_DEPENDENCIES = libmpi_abi.la
libverbena_fortran_la_LDFLAGS = -version-info 1:0:0 $(beside) -Wl,--no-as-needed,.libs/libmpi_abi.so,--as-needed

# mpifort links this into every program and shared object.
lib_LIBRARIES = libverbena_fortran_nonshared.a
libverbena_fortran_nonshared_a_SOURCES = src/bindings/fortran/register_blocks.c
libverbena_fortran_nonshared_a_CFLAGS = $(AM_CFLAGS) -fPIC
libverbena_fortran_nonshared_a_AR = $(AR) cr

# See VB_NOTE_SITE.
AM_FCFLAGS = -fno-omit-frame-pointer

# Compiling a module's source leaves the module in the build folder.
modules = verbena_types.mod mpi.mod mpi_f08.mod mpi_ext.mod mpi_f08_ext.mod
verbena_types.mod: include/verbena_types.lo
mpi.mod: generated/fortran/mpi.lo
mpi_f08.mod: generated/fortran/mpi_f08.lo
mpi_ext.mod mpi_f08_ext.mod: src/bindings/fortran/extensions.lo
src/bindings/fortran/extensions.lo: generated/fortran/mpi.lo generated/fortran/mpi_f08.lo
generated/fortran/buffers.lo generated/fortran/mpi.lo generated/fortran/mpi_f08.lo: include/verbena_types.lo

include_HEADERS += $(srcdir)/include/mpif.h $(srcdir)/include/mpif-ext.h
nodist_include_HEADERS = $(modules)
CLEANFILES += $(modules)
endif
