libverbena_la_SOURCES += \
	src/mpi/datatype/caching.c \
	src/mpi/datatype/constructors.c \
	src/mpi/datatype/contents.c \
	src/mpi/datatype/default_darg.c src/mpi/datatype/default_darg.h \
	src/mpi/datatype/fortran_kinds.c \
	src/mpi/datatype/operators.c src/mpi/datatype/operators.h \
	src/mpi/datatype/packing.c \
	src/mpi/datatype/queries.c
