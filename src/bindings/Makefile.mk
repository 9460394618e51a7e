api_description = \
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
	src/bindings/api/topology.txt

generator = \
	src/bindings/generator/__init__.py \
	src/bindings/generator/__main__.py \
	src/bindings/generator/abi.py \
	src/bindings/generator/bodies.py \
	src/bindings/generator/constants.py \
	src/bindings/generator/entries.py \
	src/bindings/generator/header.py \
	src/bindings/generator/kinds.py \
	src/bindings/generator/model.py \
	src/bindings/generator/passage.py \
	src/bindings/generator/reader.py \
	src/bindings/generator/source.py \
	src/bindings/mpi.h.in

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

generated = include/mpi.h src/mpi/bodies.h $(standard_entries)

# The generator rewrites only what changes, so that little is compiled again.
generated/stamp: $(api_description) $(generator)
if HAVE_PYTHON
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/src/bindings $(PYTHON) -B -m generator . && touch $@
else
	$(AM_V_GEN)cp -Rf --no-preserve=mode $(srcdir)/pregenerated/. . && touch $@
endif
$(generated): generated/stamp
	@:

BUILT_SOURCES += $(generated)
CLEANFILES += $(generated) generated/stamp
EXTRA_DIST += $(api_description) $(generator)
nodist_include_HEADERS = include/mpi.h

# These are compiled once for each ABI.
entry_sources = \
	src/bindings/attribute_values.c src/bindings/callbacks.h \
	src/bindings/entry.c src/bindings/entry.h \
	src/bindings/handles.c src/bindings/handles.h \
	src/bindings/language_c.c

libverbena_la_SOURCES += src/mpi/arguments.c src/mpi/arguments.h src/mpi/integers.h src/mpi/language.h

lib_LTLIBRARIES += libmpi_abi.la
libmpi_abi_la_SOURCES = $(entry_sources) src/bindings/standard/abi.h
nodist_libmpi_abi_la_SOURCES = $(standard_entries)
libmpi_abi_la_LIBADD = libverbena.la
libmpi_abi_la_LDFLAGS = -version-info 1:0:0
