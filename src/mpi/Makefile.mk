libverbena_la_SOURCES += src/mpi/shortcuts.h

include src/mpi/collective/Makefile.mk
include src/mpi/communicator/Makefile.mk
include src/mpi/datatype/Makefile.mk
include src/mpi/dynamic/Makefile.mk
include src/mpi/environment/Makefile.mk
include src/mpi/init/Makefile.mk
include src/mpi/instrument/Makefile.mk
include src/mpi/io/Makefile.mk
include src/mpi/object/Makefile.mk
include src/mpi/one_sided/Makefile.mk
include src/mpi/point_to_point/Makefile.mk
include src/mpi/tools/Makefile.mk
include src/mpi/topology/Makefile.mk
