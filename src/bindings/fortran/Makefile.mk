lib_LTLIBRARIES += libverbena_fortran.la
libverbena_fortran_la_SOURCES = $(fortran_entry_sources) \
	src/bindings/fortran/section.h src/bindings/fortran/section_copy.c src/bindings/fortran/section_type.c
nodist_libverbena_fortran_la_SOURCES = $(standard_fortran_entries) $(fortran_sources)
libverbena_fortran_la_CFLAGS = $(fortran_entry_cflags)
libverbena_fortran_la_DEPENDENCIES = libmpi_abi.la
libverbena_fortran_la_LDFLAGS = -version-info 1:0:0 $(beside) -Wl,--no-as-needed,.libs/libmpi_abi.so,--as-needed

# Compiling a module's source leaves the module in the build folder.
modules = verbena_types.mod mpi.mod mpi_f08.mod
verbena_types.mod: generated/fortran/types.lo
mpi.mod: generated/fortran/mpi.lo
mpi_f08.mod: generated/fortran/mpi_f08.lo
generated/fortran/buffers.lo generated/fortran/mpi.lo generated/fortran/mpi_f08.lo: generated/fortran/types.lo

nodist_include_HEADERS += include/mpif.h $(modules)
CLEANFILES += $(modules)
