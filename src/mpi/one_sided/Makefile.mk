libverbena_la_SOURCES += \
	src/mpi/one_sided/accumulate.c \
	src/mpi/one_sided/active.c \
	src/mpi/one_sided/batch.c src/mpi/one_sided/batch.h \
	src/mpi/one_sided/control.c src/mpi/one_sided/control.h \
	src/mpi/one_sided/create.c \
	src/mpi/one_sided/dynamic.c src/mpi/one_sided/dynamic.h \
	src/mpi/one_sided/epoch.c src/mpi/one_sided/epoch.h \
	src/mpi/one_sided/failure.c src/mpi/one_sided/failure.h \
	src/mpi/one_sided/fragment.c src/mpi/one_sided/fragment.h \
	src/mpi/one_sided/issue.c src/mpi/one_sided/issue.h \
	src/mpi/one_sided/lock.c \
	src/mpi/one_sided/mapped.c \
	src/mpi/one_sided/operation.h \
	src/mpi/one_sided/passive.c \
	src/mpi/one_sided/properties.c \
	src/mpi/one_sided/put_get.c \
	src/mpi/one_sided/shortcuts.h \
	src/mpi/one_sided/targets.c src/mpi/one_sided/targets.h \
	src/mpi/one_sided/window.h \
	src/mpi/one_sided/wireup.c \
	src/mpi/one_sided/copied/cma.c src/mpi/one_sided/copied/cma.h \
	src/mpi/one_sided/copied/offer.c src/mpi/one_sided/copied/offer.h \
	src/mpi/one_sided/copied/spare_directories.c src/mpi/one_sided/copied/spare_directories.h \
	src/mpi/one_sided/served/hca_lock.c src/mpi/one_sided/served/hca_lock.h \
	src/mpi/one_sided/served/order.c src/mpi/one_sided/served/order.h \
	src/mpi/one_sided/served/rdma.c src/mpi/one_sided/served/rdma.h \
	src/mpi/one_sided/served/serve.c src/mpi/one_sided/served/serve.h
