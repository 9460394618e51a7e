libverbena_la_SOURCES += \
	src/mpi/topology/cartesian.c \
	src/mpi/topology/dims.c \
	src/mpi/topology/distributed_graph.c \
	src/mpi/topology/edge_routing.c src/mpi/topology/edge_routing.h \
	src/mpi/topology/graph.c \
	src/mpi/topology/graph_transfer.c src/mpi/topology/graph_transfer.h \
	src/mpi/topology/mapping/bisection.c src/mpi/topology/mapping/bisection.h \
	src/mpi/topology/mapping/map_graph.c \
	src/mpi/topology/mapping/map_grid.c \
	src/mpi/topology/mapping/refinement.c \
	src/mpi/topology/mapping/vertex_map.c src/mpi/topology/mapping/vertex_map.h \
	src/mpi/topology/mapping/weighted_graph.c src/mpi/topology/mapping/weighted_graph.h \
	src/mpi/topology/reorder.c src/mpi/topology/reorder.h \
	src/mpi/topology/topology.c src/mpi/topology/topology.h

unit_sources += tests/unit/communicator/vertex_maps.c

check_PROGRAMS += tests/scale/reorder
tests_scale_reorder_SOURCES = tests/scale/reorder.c
tests_scale_reorder_LDADD = libverbena.la
