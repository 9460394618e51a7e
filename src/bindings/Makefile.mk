generator_inputs = src/bindings/mpi.h.in src/bindings/api/constants.txt src/bindings/generator/header.py
generated = include/mpi.h

# The generator rewrites only what changes, so that little is compiled again.
src/bindings/generated.stamp: $(generator_inputs)
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/src/bindings $(PYTHON) -B -m generator .
	@$(MKDIR_P) $(@D) && touch $@
$(generated): src/bindings/generated.stamp
	@:

BUILT_SOURCES += $(generated)
nodist_include_HEADERS = include/mpi.h
