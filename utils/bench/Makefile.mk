bin_PROGRAMS += utils/bench/verbena-bench
dist_bin_SCRIPTS = utils/bench/verbena-bench-chart
dist_man_MANS += utils/bench/verbena-bench.1
utils_bench_verbena_bench_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
utils_bench_verbena_bench_LDADD = libmpi_abi.la
utils_bench_verbena_bench_SOURCES = \
	utils/bench/algorithms.c utils/bench/algorithms.h \
	utils/bench/benchmark.c utils/bench/benchmark.h \
	utils/bench/calls.c utils/bench/calls.h \
	utils/bench/child.c utils/bench/child.h \
	utils/bench/collective.c \
	utils/bench/construction.c \
	utils/bench/data.c \
	utils/bench/io.c \
	utils/bench/job.c utils/bench/job.h \
	utils/bench/links.c \
	utils/bench/main.c \
	utils/bench/one_sided.c \
	utils/bench/options.c utils/bench/options.h \
	utils/bench/osu_flags.c \
	utils/bench/point_to_point.c \
	utils/bench/report.c utils/bench/report.h \
	utils/bench/selftest.c utils/bench/selftest.h \
	utils/bench/selftest_attempts.c \
	utils/bench/selftest_ports.c \
	utils/bench/selftest_traffic.c \
	utils/bench/tune.c utils/bench/tune.h \
	utils/bench/tune_comparison.c \
	utils/bench/tune_constants.c \
	utils/bench/tune_model.c \
	utils/bench/tune_statistics.c utils/bench/tune_statistics.h
# The library is found from the program's own place, so that an installed tree can be moved.
utils_bench_verbena_bench_LDFLAGS = -Wl,--enable-new-dtags \
	-Wl,-rpath,'$$ORIGIN/$(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')'

unit_sources += tests/unit/bench/statistics.c utils/bench/tune_statistics.c
