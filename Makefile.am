# Each folder lists its own files in a Makefile.mk.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE $(ASSERTIONS) -I$(srcdir)/include -I$(srcdir)/src -I$(builddir)/src \
	-I$(builddir)/generated $(HWLOC_CFLAGS) $(LIBDW_CFLAGS) $(PMIX_CFLAGS) $(VERBS_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -fno-plt -ffp-contract=off -fno-tree-slp-vectorize \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wundef $(WERROR)

bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
dist_man_MANS =
lib_LTLIBRARIES =
aliases =
# Automake remakes config.h first for "make", but not for "make install".
BUILT_SOURCES = config.h
CLEANFILES =
EXTRA_DIST = LICENSE

# libverbena is everything beneath the entry points. The launcher links only libbase.
noinst_LTLIBRARIES = libbase.la libverbena.la
libbase_la_SOURCES =
libbase_la_LIBADD = $(HWLOC_LIBS) $(LIBDW_LIBS)
libverbena_la_SOURCES =
libverbena_la_LIBADD = libbase.la $(PMIX_LIBS) -lm

unit_sources =
if HAVE_CRITERION
check_PROGRAMS += tests/unit/unit
tests_unit_unit_SOURCES = $(unit_sources)
tests_unit_unit_LDADD = libmpirun.la libverbena.la $(CRITERION_LIBS)
TESTS = tests/unit/unit
endif

include src/base/Makefile.mk
include src/pmi/Makefile.mk
include src/transport/Makefile.mk
include src/shm/Makefile.mk
include src/verbs/Makefile.mk
include src/tcp/Makefile.mk
include src/datatype/Makefile.mk
include src/op/Makefile.mk
include src/core/Makefile.mk
include src/coll/Makefile.mk
include src/mpi/Makefile.mk
include src/bindings/Makefile.mk
include src/bindings/static.mk
include utils/mpirun/Makefile.mk
include utils/wrappers/Makefile.mk
include utils/info/Makefile.mk
include utils/bench/Makefile.mk
include utils/shell/Makefile.mk
include docs/Makefile.mk
include tests/adapter/Makefile.mk
include tests/gpu/model/Makefile.mk
include tests/gpu/probe/Makefile.mk
include tests/simulation/Makefile.mk

EXTRA_DIST += .clang-format .clang-tidy .flake8 dev pytest.ini $(notdir $(wildcard $(srcdir)/*.md))

# A tarball carries these folders whole, and the generator's output for systems without Python.
whole_folders = $(notdir $(wildcard $(addprefix $(srcdir)/,contrib docs examples include tests tools)))
not_source = __pycache__ .deps .dirstamp .libs '*.o' '*.l[ao]' '*.log' '*.trs' '*~' tests/unit/unit
dist-hook:
	chmod -R u+w $(distdir)
	tar -c -C $(srcdir) $(addprefix --exclude=,$(not_source)) $(whole_folders) | tar -x -C $(distdir)
	PYTHONPATH=$(srcdir)/src/bindings $(PYTHON) -B -m generator $(distdir)/pregenerated
	$(write_man_pages) $(distdir)/pregenerated/$(man_pages)

# For ./dev.
.PHONY: print-cppflags print-version test-programs
print-version:
	@echo $(VERSION)
print-cppflags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(LIBEVENT_CFLAGS) $(CRITERION_CFLAGS)
test-programs: $(check_PROGRAMS) $(check_LTLIBRARIES)
