check_PROGRAMS += tests/simulation/simulate
tests_simulation_simulate_SOURCES = \
	tests/simulation/cluster.c tests/simulation/cluster.h \
	tests/simulation/events.c tests/simulation/events.h \
	tests/simulation/simulate.c
tests_simulation_simulate_LDADD = libverbena.la

if HAVE_SIMGRID
AM_CXXFLAGS = -std=gnu++17 -Wall -Wextra $(WERROR)

check_LTLIBRARIES += tests/simulation/simgrid/libplatform.la
tests_simulation_simgrid_libplatform_la_SOURCES = \
	tests/simulation/simgrid/costs.c \
	tests/simulation/simgrid/costs.h \
	tests/simulation/simgrid/internals.hpp \
	tests/simulation/simgrid/platform.cpp \
	tests/simulation/simgrid/platform.h
tests_simulation_simgrid_libplatform_la_LIBADD = $(SIMGRID_LIBS)

check_PROGRAMS += tests/simulation/simgrid/replay
tests_simulation_simgrid_replay_SOURCES = \
	tests/simulation/cluster.c \
	tests/simulation/simgrid/replay.c \
	tests/simulation/simgrid/transfers.c \
	tests/simulation/simgrid/transfers.h \
	tests/simulation/simulate.c
tests_simulation_simgrid_replay_LDADD = tests/simulation/simgrid/libplatform.la libverbena.la
# This has automake link it as C++.
nodist_EXTRA_tests_simulation_simgrid_replay_SOURCES = none.cpp

check_PROGRAMS += tests/simulation/simgrid/selectors
tests_simulation_simgrid_selectors_SOURCES = tests/simulation/simgrid/selectors.cpp
tests_simulation_simgrid_selectors_LDADD = tests/simulation/simgrid/libplatform.la libverbena.la
endif
