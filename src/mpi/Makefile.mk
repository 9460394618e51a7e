include src/mpi/collective/Makefile.mk
include src/mpi/communicator/Makefile.mk
include src/mpi/datatype/Makefile.mk
include src/mpi/dynamic/Makefile.mk
include src/mpi/environment/Makefile.mk
include src/mpi/io/Makefile.mk
include src/mpi/point_to_point/Makefile.mk
include src/mpi/topology/Makefile.mk
