libverbena_la_SOURCES += \
	src/mpi/communicator/agree.c src/mpi/communicator/agree.h \
	src/mpi/communicator/agree_calls.c \
	src/mpi/communicator/caching.c \
	src/mpi/communicator/closing_agreement.c \
	src/mpi/communicator/comm.c src/mpi/communicator/comm.h \
	src/mpi/communicator/connected_jobs.c src/mpi/communicator/connected_jobs.h \
	src/mpi/communicator/context_bcast.c src/mpi/communicator/context_bcast.h \
	src/mpi/communicator/context_lookup.c \
	src/mpi/communicator/create.c src/mpi/communicator/create.h \
	src/mpi/communicator/duplicate.c \
	src/mpi/communicator/failures.c src/mpi/communicator/failures.h \
	src/mpi/communicator/groups.c \
	src/mpi/communicator/hints.c \
	src/mpi/communicator/intercomm.c \
	src/mpi/communicator/leader_exchange.c src/mpi/communicator/leader_exchange.h \
	src/mpi/communicator/members.h \
	src/mpi/communicator/ranks.c src/mpi/communicator/ranks.h \
	src/mpi/communicator/remote_group.c \
	src/mpi/communicator/revoke.c src/mpi/communicator/revoke.h \
	src/mpi/communicator/shrink.c \
	src/mpi/communicator/split.c \
	src/mpi/communicator/split_type.c \
	src/mpi/communicator/virtual_topology.c src/mpi/communicator/virtual_topology.h

unit_sources += tests/unit/communicator/groups.c

check_PROGRAMS += tests/scale/groups
tests_scale_groups_SOURCES = tests/scale/groups.c
tests_scale_groups_LDADD = libverbena.la
