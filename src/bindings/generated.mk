# The generator, what it reads and what it writes.

generator_inputs = \
	src/bindings/api/aliases.txt \
	src/bindings/api/collective.txt \
	src/bindings/api/communicator.txt \
	src/bindings/api/constants.txt \
	src/bindings/api/datatype.txt \
	src/bindings/api/environment.txt \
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
	src/bindings/generator/constants.py \
	src/bindings/generator/entries.py \
	src/bindings/generator/foreign.py \
	src/bindings/generator/fortran.py \
	src/bindings/generator/fortran_modules.py \
	src/bindings/generator/fortran_passage.py \
	src/bindings/generator/fortran_wrappers.py \
	src/bindings/generator/header.py \
	src/bindings/generator/kinds.py \
	src/bindings/generator/model.py \
	src/bindings/generator/passage.py \
	src/bindings/generator/reader.py \
	src/bindings/generator/source.py \
	src/bindings/mpi.h.in \
	src/bindings/fortran/classic.in \
	src/bindings/fortran/common.in \
	src/bindings/fortran/mpi.f90.in \
	src/bindings/fortran/mpi_f08.f90.in \
	src/bindings/fortran/mpif.h.in \
	src/bindings/fortran/types.f90.in \
	src/bindings/mpich/constants.txt

standard_entries = \
	generated/standard/collective.c \
	generated/standard/communicator.c \
	generated/standard/datatype.c \
	generated/standard/environment.c \
	generated/standard/file.c \
	generated/standard/handles.c \
	generated/standard/one_sided.c \
	generated/standard/point_to_point.c \
	generated/standard/process.c \
	generated/standard/tool.c \
	generated/standard/topology.c

mpich_entries = \
	generated/mpich/collective.c \
	generated/mpich/communicator.c \
	generated/mpich/datatype.c \
	generated/mpich/environment.c \
	generated/mpich/file.c \
	generated/mpich/handle_tables.c \
	generated/mpich/handles.c \
	generated/mpich/one_sided.c \
	generated/mpich/point_to_point.c \
	generated/mpich/process.c \
	generated/mpich/tool.c \
	generated/mpich/topology.c

standard_fortran_entries = \
	generated/standard/collective_fortran.c \
	generated/standard/communicator_fortran.c \
	generated/standard/datatype_fortran.c \
	generated/standard/environment_fortran.c \
	generated/standard/file_fortran.c \
	generated/standard/one_sided_fortran.c \
	generated/standard/point_to_point_fortran.c \
	generated/standard/process_fortran.c \
	generated/standard/topology_fortran.c

mpich_fortran_entries = \
	generated/mpich/collective_fortran.c \
	generated/mpich/communicator_fortran.c \
	generated/mpich/datatype_fortran.c \
	generated/mpich/environment_fortran.c \
	generated/mpich/file_fortran.c \
	generated/mpich/one_sided_fortran.c \
	generated/mpich/point_to_point_fortran.c \
	generated/mpich/process_fortran.c \
	generated/mpich/topology_fortran.c

fortran_sources = \
	generated/fortran/buffers.f90 \
	generated/fortran/mpi.f90 \
	generated/fortran/mpi_f08.f90 \
	generated/fortran/types.f90

generated = include/mpi.h include/mpif.h src/mpi/bodies.h src/bindings/mpich/translations.h \
	$(standard_entries) $(mpich_entries) $(standard_fortran_entries) $(mpich_fortran_entries) $(fortran_sources)

# The generator rewrites only what changes, so that little is compiled again.
generated/stamp: $(generator_inputs)
if HAVE_PYTHON
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/src/bindings $(PYTHON) -B -m generator . && touch $@
else
	$(AM_V_GEN)cp -Rf --no-preserve=mode $(srcdir)/pregenerated/. . && touch $@
endif
$(generated): generated/stamp
	@:

BUILT_SOURCES += $(generated)
CLEANFILES += $(generated) generated/stamp
EXTRA_DIST += $(generator_inputs)
