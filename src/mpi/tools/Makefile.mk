libverbena_la_SOURCES += \
	src/mpi/tools/categories.c \
	src/mpi/tools/control.c \
	src/mpi/tools/events.c src/mpi/tools/events.h \
	src/mpi/tools/performance.c \
	src/mpi/tools/registrations.c \
	src/mpi/tools/tools.c src/mpi/tools/tools.h
