# The generator, what it reads and what it writes. Each ABI's Makefile.mk adds to both lists.

generator_inputs = \
	src/bindings/api/aliases.txt \
	src/bindings/api/collective.txt \
	src/bindings/api/communicator.txt \
	src/bindings/api/constants.txt \
	src/bindings/api/datatype.txt \
	src/bindings/api/environment.txt \
	src/bindings/api/fault_tolerance.txt \
	src/bindings/api/file.txt \
	src/bindings/api/handles.txt \
	src/bindings/api/one_sided.txt \
	src/bindings/api/point_to_point.txt \
	src/bindings/api/process.txt \
	src/bindings/api/tool.txt \
	src/bindings/api/topology.txt \
	src/bindings/generator/__init__.py \
	src/bindings/generator/__main__.py \
	src/bindings/generator/abi.py \
	src/bindings/generator/bodies.py \
	src/bindings/generator/c_text.py \
	src/bindings/generator/constants.py \
	src/bindings/generator/descriptor.py \
	src/bindings/generator/entries.py \
	src/bindings/generator/fortran.py \
	src/bindings/generator/fortran_marshalling.py \
	src/bindings/generator/fortran_modules.py \
	src/bindings/generator/fortran_wrappers.py \
	src/bindings/generator/functions.py \
	src/bindings/generator/header.py \
	src/bindings/generator/instrumented.py \
	src/bindings/generator/kinds.py \
	src/bindings/generator/marshalling.py \
	src/bindings/generator/model.py \
	src/bindings/generator/reader.py \
	src/bindings/generator/source.py \
	src/bindings/generator/translations.py \
	src/bindings/mpi.h.in \
	src/bindings/fortran/classic.in \
	src/bindings/fortran/common.in \
	src/bindings/fortran/mpi.f90.in \
	src/bindings/fortran/mpi_f08.f90.in \
	src/bindings/fortran/mpif.h.in \
	src/bindings/fortran/verbena_types.f90.in

# The public headers are generated too, but are kept in the source tree, where a reader can find them.
public_headers = $(srcdir)/include/mpi.h $(srcdir)/include/mpif.h $(srcdir)/include/verbena_types.f90

fortran_modules = generated/fortran/buffers.f90 generated/fortran/mpi.f90 generated/fortran/mpi_f08.f90
generated = src/base/functions.def src/mpi/bodies.h generated/instrumented.c $(fortran_modules)
nodist_libverbena_la_SOURCES = generated/instrumented.c

# The generator rewrites only what changes, so that little is compiled again. It fails if a public header is stale.
generated/stamp: $(generator_inputs) $(public_headers)
if HAVE_PYTHON
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/src/bindings $(PYTHON) -B -m generator --headers check . && touch $@
else
	$(AM_V_GEN)cp -Rf --no-preserve=mode $(srcdir)/pregenerated/. . && touch $@
endif
$(generated): generated/stamp
	@:

BUILT_SOURCES += $(generated)
CLEANFILES += $(generated) generated/stamp
EXTRA_DIST += $(generator_inputs)
