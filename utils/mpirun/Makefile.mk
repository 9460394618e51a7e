AM_CPPFLAGS += -I$(srcdir)/utils $(LIBEVENT_CFLAGS)

# The parts that do no I/O of their own, which the unit tests link too.
noinst_LTLIBRARIES += libmpirun.la
libmpirun_la_LIBADD = $(LIBEVENT_LIBS)
libmpirun_la_SOURCES = \
	utils/mpirun/job/allocation.c \
	utils/mpirun/job/batch_systems.c \
	utils/mpirun/job/binding.c \
	utils/mpirun/job/cpu_lists.c \
	utils/mpirun/job/hostfile.c \
	utils/mpirun/job/hosts.c utils/mpirun/job/hosts.h \
	utils/mpirun/job/machine.c \
	utils/mpirun/job/options.c utils/mpirun/job/options.h \
	utils/mpirun/job/parser.c utils/mpirun/job/parser.h \
	utils/mpirun/job/placement.c utils/mpirun/job/placement.h \
	utils/mpirun/job/policy.c \
	utils/mpirun/job/programs.c \
	utils/mpirun/job/ranges.c \
	utils/mpirun/job/rank_order.c \
	utils/mpirun/job/rankfile.c \
	utils/mpirun/job/spec.c utils/mpirun/job/spec.h \
	utils/mpirun/job/srun.c utils/mpirun/job/srun.h \
	utils/mpirun/job/usage.c \
	utils/mpirun/job/variable_options.c \
	utils/mpirun/support.c utils/mpirun/support.h \
	utils/mpirun/tree/protocol.c utils/mpirun/tree/protocol.h

bin_PROGRAMS += utils/mpirun/mpirun
utils_mpirun_mpirun_LDADD = libmpirun.la libwire.la libbase.la $(PMIX_LIBS) -lutil
# Debuggers must find the MPIR symbols in a stripped mpirun too.
utils_mpirun_mpirun_LDFLAGS = -export-dynamic
utils_mpirun_mpirun_SOURCES = \
	utils/mpirun/attach.c utils/mpirun/attach.h \
	utils/mpirun/daemon/attach.c \
	utils/mpirun/daemon/bind.c \
	utils/mpirun/daemon/callback.c \
	utils/mpirun/daemon/command.c \
	utils/mpirun/daemon/daemon.c utils/mpirun/daemon/daemon.h \
	utils/mpirun/daemon/daemon_socket.c \
	utils/mpirun/daemon/fence.c \
	utils/mpirun/daemon/foreign_mpi.c \
	utils/mpirun/daemon/kills.c \
	utils/mpirun/daemon/lease.c \
	utils/mpirun/daemon/limits.c \
	utils/mpirun/daemon/libraries.c \
	utils/mpirun/daemon/linkage.c \
	utils/mpirun/daemon/local_jobs.c \
	utils/mpirun/daemon/log_files.c \
	utils/mpirun/daemon/proc_stat.c utils/mpirun/daemon/proc_stat.h \
	utils/mpirun/daemon/process.c \
	utils/mpirun/daemon/process_ids.c \
	utils/mpirun/daemon/server.c \
	utils/mpirun/daemon/socket_server.c \
	utils/mpirun/daemon/stacks.c \
	utils/mpirun/daemon/start.c \
	utils/mpirun/daemon/stdin.c \
	utils/mpirun/daemon/streams.c \
	utils/mpirun/daemon/upcalls.c \
	utils/mpirun/daemon/watch.c \
	utils/mpirun/daemon/watchdog.c \
	utils/mpirun/head/attach.c \
	utils/mpirun/head/callbacks.c utils/mpirun/head/callbacks.h \
	utils/mpirun/head/connections.c \
	utils/mpirun/head/deaths.c \
	utils/mpirun/head/debugger.c \
	utils/mpirun/head/display.c \
	utils/mpirun/head/explain.c \
	utils/mpirun/head/failure_stacks.c \
	utils/mpirun/head/failures.c \
	utils/mpirun/head/fence.c \
	utils/mpirun/head/head.c utils/mpirun/head/head.h \
	utils/mpirun/head/input.c \
	utils/mpirun/head/jobs.c \
	utils/mpirun/head/kills.c \
	utils/mpirun/head/launch.c \
	utils/mpirun/head/leases.c \
	utils/mpirun/head/lost_nodes.c \
	utils/mpirun/head/names.c \
	utils/mpirun/head/node_report.c \
	utils/mpirun/head/nodes.c \
	utils/mpirun/head/old_programs.c \
	utils/mpirun/head/output.c \
	utils/mpirun/head/place.c \
	utils/mpirun/head/requests.c \
	utils/mpirun/head/signals.c \
	utils/mpirun/head/singleton.c \
	utils/mpirun/head/slow_start.c \
	utils/mpirun/head/slurm.c \
	utils/mpirun/head/stack_groups.c utils/mpirun/head/stack_groups.h \
	utils/mpirun/head/stalls.c \
	utils/mpirun/head/survivors.c \
	utils/mpirun/inspect.c utils/mpirun/inspect.h \
	utils/mpirun/main.c \
	utils/mpirun/tree/callback.h \
	utils/mpirun/tree/children.c utils/mpirun/tree/children.h \
	utils/mpirun/tree/dial.c utils/mpirun/tree/dial.h \
	utils/mpirun/tree/helper.c utils/mpirun/tree/helper.h \
	utils/mpirun/tree/lease.h \
	utils/mpirun/tree/link.c utils/mpirun/tree/link.h \
	utils/mpirun/tree/loop.c utils/mpirun/tree/loop.h \
	utils/mpirun/tree/modex.c utils/mpirun/tree/modex.h \
	utils/mpirun/tree/numbering.c utils/mpirun/tree/numbering.h \
	utils/mpirun/tree/tree.c utils/mpirun/tree/tree.h \
	utils/mpirun/tree/worker.c utils/mpirun/tree/worker.h

dist_man_MANS += utils/mpirun/mpirun.1

slurmdir = $(pkgdatadir)/slurm
dist_slurm_SCRIPTS = contrib/slurm/health-check
dist_slurm_DATA = \
	contrib/slurm/benchmark.sbatch \
	contrib/slurm/hybrid.sbatch \
	contrib/slurm/limits-memlock.conf \
	contrib/slurm/mpirun.sbatch \
	contrib/slurm/slurm.conf \
	contrib/slurm/slurmd-memlock.conf \
	contrib/slurm/srun.sbatch \
	contrib/slurm/tune.sbatch

unit_sources += tests/unit/launch/chance.h tests/unit/launch/parsers.c tests/unit/launch/placement.c

