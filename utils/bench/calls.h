/* The collectives: how each is called in its three forms, and how its data flows. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Open MPI 5 has the persistent collectives of MPI 4 but says 3.1. */
#if MPI_VERSION >= 4 || (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#define HAVE_PERSISTENT_COLLECTIVES 1
#else
#define HAVE_PERSISTENT_COLLECTIVES 0
#endif

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

enum flow {
    NO_DATA,
    FROM_ROOT,   /* one block, in one buffer */
    SCATTERED,   /* a block for each, from the root */
    GATHERED,    /* a block from each, at the root */
    SHARED,      /* the same block to every partner */
    EXCHANGED,   /* a different block to every partner */
    SUM_AT_ROOT, /* from here on the data is MPI_INT */
    SUM_EVERYWHERE,
    SUM_IN_PARTS,
    SUM_IN_EQUAL_PARTS,
    SUM_THROUGH_SELF,
    SUM_BEFORE_SELF,
};

/* The arrays have an entry for each partner. */
struct collective_call {
    enum form form;
    void *send, *receive;
    int count, root;
    MPI_Datatype type;
    int *counts, *displacements;
    MPI_Aint *offsets;
    MPI_Datatype *types;
    MPI_Comm comm;
    MPI_Request request;
};

struct collective {
    const char *name;
    void (*call)(struct collective_call *);
    enum flow flow;
    bool among_neighbours; /* the two on a ring, and not all ranks */
};

extern const struct collective collectives[];
extern const size_t collective_count;
