# The whole library again, under Open MPI's ABI. Its Fortran and C++ libraries are written in C.

ompi_entries = \
	generated/ompi/collective.c \
	generated/ompi/communicator.c \
	generated/ompi/datatype.c \
	generated/ompi/environment.c \
	generated/ompi/fault_tolerance.c \
	generated/ompi/file.c \
	generated/ompi/handles.c \
	generated/ompi/one_sided.c \
	generated/ompi/point_to_point.c \
	generated/ompi/process.c \
	generated/ompi/tool.c \
	generated/ompi/topology.c

ompi_fortran_entries = \
	generated/ompi/collective_fortran.c \
	generated/ompi/communicator_fortran.c \
	generated/ompi/datatype_fortran.c \
	generated/ompi/environment_fortran.c \
	generated/ompi/fault_tolerance_fortran.c \
	generated/ompi/file_fortran.c \
	generated/ompi/one_sided_fortran.c \
	generated/ompi/point_to_point_fortran.c \
	generated/ompi/process_fortran.c \
	generated/ompi/topology_fortran.c

generator_inputs += src/bindings/abi/ompi/constants.txt src/bindings/abi/ompi/descriptor.txt
generated += src/bindings/abi/ompi/translations.h $(ompi_entries) $(ompi_fortran_entries)

if WITH_OMPI_ABI
ompidir = $(libdir)/verbena/ompi
ompi_LTLIBRARIES = src/bindings/abi/ompi/libmpi.la src/bindings/abi/ompi/libmpi_cxx.la \
	src/bindings/abi/ompi/libmpi_mpifh.la src/bindings/abi/ompi/libmpi_usempif08.la \
	src/bindings/abi/ompi/libmpi_usempi_ignore_tkr.la
ompi_cppflags = $(AM_CPPFLAGS) -DVB_ABI=ompi -DVERBENA_TYPES_ONLY=1
ompi_handle_sources = src/bindings/abi/ompi/fortran_handles.c src/bindings/abi/ompi/objects.h
ompi_above_c = -version-info 40:0:0 $(beside) -Wl,--no-as-needed,src/bindings/abi/ompi/.libs/libmpi.so,--as-needed
ompi_above_fortran = -version-info 40:0:0 $(beside) \
	-Wl,--no-as-needed,src/bindings/abi/ompi/.libs/libmpi_mpifh.so,--as-needed

src_bindings_abi_ompi_libmpi_la_SOURCES = $(entry_sources) $(translation_sources) $(ompi_handle_sources) \
	src/bindings/abi/ompi/abi.c src/bindings/abi/ompi/abi.h src/bindings/abi/ompi/symbols.c
nodist_src_bindings_abi_ompi_libmpi_la_SOURCES = $(ompi_entries)
src_bindings_abi_ompi_libmpi_la_CPPFLAGS = $(ompi_cppflags)
src_bindings_abi_ompi_libmpi_la_LIBADD = libverbena.la
src_bindings_abi_ompi_libmpi_la_LDFLAGS = -version-info 40:0:0

src_bindings_abi_ompi_libmpi_cxx_la_SOURCES = src/bindings/abi/ompi/cxx.c
src_bindings_abi_ompi_libmpi_cxx_la_DEPENDENCIES = src/bindings/abi/ompi/libmpi.la
src_bindings_abi_ompi_libmpi_cxx_la_LDFLAGS = $(ompi_above_c)

# This one serves mpif.h and both modules.
src_bindings_abi_ompi_libmpi_mpifh_la_SOURCES = $(fortran_entry_sources) $(ompi_handle_sources) \
	src/bindings/abi/ompi/common_blocks.c src/bindings/abi/ompi/fortran.h \
	src/bindings/fortran/ompi_modules.c src/bindings/fortran/module_symbols.h
nodist_src_bindings_abi_ompi_libmpi_mpifh_la_SOURCES = $(ompi_fortran_entries)
src_bindings_abi_ompi_libmpi_mpifh_la_CPPFLAGS = $(ompi_cppflags)
src_bindings_abi_ompi_libmpi_mpifh_la_CFLAGS = $(fortran_entry_cflags)
src_bindings_abi_ompi_libmpi_mpifh_la_LIBADD = -ldl
src_bindings_abi_ompi_libmpi_mpifh_la_DEPENDENCIES = src/bindings/abi/ompi/libmpi.la
src_bindings_abi_ompi_libmpi_mpifh_la_LDFLAGS = $(ompi_above_c)

src_bindings_abi_ompi_libmpi_usempif08_la_SOURCES = src/bindings/abi/empty_library.c
src_bindings_abi_ompi_libmpi_usempif08_la_DEPENDENCIES = src/bindings/abi/ompi/libmpi_mpifh.la
src_bindings_abi_ompi_libmpi_usempif08_la_LDFLAGS = $(ompi_above_fortran)

src_bindings_abi_ompi_libmpi_usempi_ignore_tkr_la_SOURCES = src/bindings/abi/empty_library.c
src_bindings_abi_ompi_libmpi_usempi_ignore_tkr_la_DEPENDENCIES = src/bindings/abi/ompi/libmpi_mpifh.la
src_bindings_abi_ompi_libmpi_usempi_ignore_tkr_la_LDFLAGS = $(ompi_above_fortran)

# Debian's names.
aliases += libmpi_mpifh.so.40:$(ompidir)/libmpi_mpifh-gfortran.so.40
aliases += libmpi_usempif08.so.40:$(ompidir)/libmpi_usempif08-gfortran.so.40
aliases += libmpi_usempi_ignore_tkr.so.40:$(ompidir)/libmpi_usempi_ignore_tkr-gfortran.so.40
endif
