libverbena_la_SOURCES += \
	src/mpi/environment/abi.c \
	src/mpi/environment/attributes.c src/mpi/environment/attributes.h \
	src/mpi/environment/error_classes.def \
	src/mpi/environment/error_codes.c src/mpi/environment/error_codes.h \
	src/mpi/environment/errors.c src/mpi/environment/errors.h \
	src/mpi/environment/hardware.c src/mpi/environment/hardware.h \
	src/mpi/environment/info.c src/mpi/environment/info.h \
	src/mpi/environment/info_calls.c \
	src/mpi/environment/inquiry.c \
	src/mpi/environment/lifetime.c src/mpi/environment/lifetime.h \
	src/mpi/environment/memory.c \
	src/mpi/environment/memory_kinds.h \
	src/mpi/environment/session.c src/mpi/environment/session.h \
	src/mpi/environment/start_info.c src/mpi/environment/start_info.h \
	src/mpi/environment/strings.c src/mpi/environment/strings.h
