# Each folder lists its own files in a Makefile.mk.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(builddir)/src -I$(builddir)/include \
	$(HWLOC_CFLAGS) $(PMIX_CFLAGS) $(VERBS_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -fno-plt -ffp-contract=off \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wundef $(WERROR)

bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
dist_man_MANS =
lib_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE

# libverbena is everything beneath the entry points. The launcher links only libbase.
noinst_LTLIBRARIES = libbase.la libverbena.la
libbase_la_SOURCES =
libbase_la_LIBADD = $(HWLOC_LIBS)
libverbena_la_SOURCES =
libverbena_la_LIBADD = libbase.la $(PMIX_LIBS) -lm

unit_sources =
if HAVE_CRITERION
check_PROGRAMS += tests/unit/unit
tests_unit_unit_SOURCES = $(unit_sources)
tests_unit_unit_LDADD = libverbena.la $(CRITERION_LIBS)
TESTS = tests/unit/unit
endif

include src/base/Makefile.mk
include src/pmi/Makefile.mk
include src/shm/Makefile.mk
include src/verbs/Makefile.mk
include src/tcp/Makefile.mk
include src/core/Makefile.mk
include src/core/datatype/Makefile.mk
include src/core/operator/Makefile.mk
include src/coll/Makefile.mk
include src/mpi/Makefile.mk
include src/bindings/Makefile.mk
include utils/mpirun/Makefile.mk
include utils/wrappers/Makefile.mk
include utils/info/Makefile.mk
include utils/bench/Makefile.mk
include tests/adapter/Makefile.mk

EXTRA_DIST += dev pytest.ini tools/install-packages tools/rdma-lab tools/with-slurm

# For ./dev.
.PHONY: print-cppflags test-programs
print-cppflags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(LIBEVENT_CFLAGS) $(CRITERION_CFLAGS)
test-programs: $(check_PROGRAMS) $(check_LTLIBRARIES)
