include src/bindings/generated.mk
include src/bindings/man/Makefile.mk

# These two lists are compiled once for each ABI.
entry_sources = \
	src/bindings/abi/integer_handles.h src/bindings/abi/select.h src/bindings/abi/translate.h \
	src/bindings/attribute_values.c src/bindings/callbacks.h \
	src/bindings/entry.c src/bindings/entry.h src/bindings/export.h \
	src/bindings/fortran/services.c src/bindings/fortran/services.h \
	src/bindings/gpu_support.c \
	src/bindings/handles.c src/bindings/handles.h \
	src/bindings/language_c.c \
	src/bindings/language_fortran.c

fortran_entry_sources = \
	src/bindings/fortran/block_copies.c \
	src/bindings/fortran/predefined.c \
	src/bindings/fortran/register_blocks.c \
	src/bindings/fortran/removed.c \
	src/bindings/fortran/sentinels.h \
	src/bindings/fortran/strings.c \
	src/bindings/fortran/utilities.c \
	src/bindings/fortran/wrapper.c src/bindings/fortran/wrapper.h

# Only Fortran calls these functions, so no header declares them.
fortran_entry_cflags = $(AM_CFLAGS) -Wno-missing-prototypes

# For an mpi_f08 that passes array sections.
section_sources = \
	src/bindings/fortran/gfortran_array.h src/bindings/fortran/section.h \
	src/bindings/fortran/section_copy.c src/bindings/fortran/section_type.c

# Every ABI but the standard one adds these.
translation_sources = src/bindings/abi/legacy_functions.c src/bindings/abi/translate.c

# A Fortran library finds the C one beside itself, wherever the tree is moved. The C library is named to the
# linker directly, since libtool would record its absolute path, and link again when installing.
beside = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN'

include src/bindings/abi/standard/Makefile.mk
include src/bindings/abi/mpich/Makefile.mk
include src/bindings/abi/ompi/Makefile.mk
