# The whole library again, under MPICH's ABI. Its Fortran library is written in C, and needs no other compiler.

mpich_entries = \
	generated/mpich/collective.c \
	generated/mpich/communicator.c \
	generated/mpich/datatype.c \
	generated/mpich/environment.c \
	generated/mpich/fault_tolerance.c \
	generated/mpich/file.c \
	generated/mpich/handles.c \
	generated/mpich/one_sided.c \
	generated/mpich/point_to_point.c \
	generated/mpich/process.c \
	generated/mpich/tool.c \
	generated/mpich/topology.c

mpich_fortran_entries = \
	generated/mpich/collective_fortran.c \
	generated/mpich/communicator_fortran.c \
	generated/mpich/datatype_fortran.c \
	generated/mpich/environment_fortran.c \
	generated/mpich/fault_tolerance_fortran.c \
	generated/mpich/file_fortran.c \
	generated/mpich/one_sided_fortran.c \
	generated/mpich/point_to_point_fortran.c \
	generated/mpich/process_fortran.c \
	generated/mpich/topology_fortran.c

generator_inputs += src/bindings/abi/mpich/constants.txt src/bindings/abi/mpich/descriptor.txt
generated += src/bindings/abi/mpich/translations.h $(mpich_entries) $(mpich_fortran_entries)

if WITH_MPICH_ABI
mpichdir = $(libdir)/verbena/mpich
mpich_LTLIBRARIES = src/bindings/abi/mpich/libmpi.la src/bindings/abi/mpich/libmpifort.la
mpich_cppflags = $(AM_CPPFLAGS) -DVB_ABI=mpich -DVERBENA_TYPES_ONLY=1

src_bindings_abi_mpich_libmpi_la_SOURCES = $(entry_sources) $(translation_sources) \
	src/bindings/abi/mpich/abi.c src/bindings/abi/mpich/abi.h src/bindings/abi/mpich/symbols.c
nodist_src_bindings_abi_mpich_libmpi_la_SOURCES = $(mpich_entries)
src_bindings_abi_mpich_libmpi_la_CPPFLAGS = $(mpich_cppflags)
src_bindings_abi_mpich_libmpi_la_LIBADD = libverbena.la
src_bindings_abi_mpich_libmpi_la_LDFLAGS = -version-info 12:0:0

src_bindings_abi_mpich_libmpifort_la_SOURCES = $(fortran_entry_sources) \
	src/bindings/abi/mpich/common_blocks.c src/bindings/abi/mpich/fortran.h \
	src/bindings/fortran/mpich_modules.c src/bindings/fortran/module_symbols.h
if WITH_FORTRAN
src_bindings_abi_mpich_libmpifort_la_SOURCES += $(section_sources)
endif
nodist_src_bindings_abi_mpich_libmpifort_la_SOURCES = $(mpich_fortran_entries)
src_bindings_abi_mpich_libmpifort_la_CPPFLAGS = $(mpich_cppflags)
src_bindings_abi_mpich_libmpifort_la_CFLAGS = $(fortran_entry_cflags)
src_bindings_abi_mpich_libmpifort_la_LIBADD = -ldl
src_bindings_abi_mpich_libmpifort_la_DEPENDENCIES = src/bindings/abi/mpich/libmpi.la
src_bindings_abi_mpich_libmpifort_la_LDFLAGS = -version-info 12:0:0 $(beside) \
	-Wl,--no-as-needed,src/bindings/abi/mpich/.libs/libmpi.so,--as-needed

# Many C++ programs name MPICH's libmpicxx and use nothing of it. This stands in where that is not installed. It
# has a folder of its own so as not to hide the real one, which the other programs need.
mpichcxxdir = $(mpichdir)/cxx
mpichcxx_LTLIBRARIES = src/bindings/abi/mpich/libmpicxx.la
src_bindings_abi_mpich_libmpicxx_la_SOURCES = src/bindings/abi/empty_library.c
src_bindings_abi_mpich_libmpicxx_la_LDFLAGS = -version-info 12:0:0
aliases += libmpicxx.so.12:$(mpichcxxdir)/libmpichcxx.so.12 libmpicxx.so.12:$(mpichcxxdir)/libmpicxx.so.0

# Debian's names, and MVAPICH 4's. As links, they cannot load a second copy of the library.
aliases += libmpi.so.12:$(mpichdir)/libmpich.so.12 libmpifort.so.12:$(mpichdir)/libmpichfort.so.12
aliases += libmpi.so.12:$(mpichdir)/libmpi.so.0 libmpifort.so.12:$(mpichdir)/libmpifort.so.0
endif
