libverbena_la_SOURCES += \
	src/mpi/collective/alltoall.c \
	src/mpi/collective/arguments.c src/mpi/collective/arguments.h \
	src/mpi/collective/bcast.c \
	src/mpi/collective/blocks.c src/mpi/collective/blocks.h \
	src/mpi/collective/gather.c \
	src/mpi/collective/neighbor.c \
	src/mpi/collective/reduce.c
