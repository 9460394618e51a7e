/* Calls each collective in the form that is asked for. The persistent form is only set up here. */
#include "calls.h"

#if HAVE_PERSISTENT_COLLECTIVES
#define SET_UP(blocking, ...) blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &c->request)
#else
#define SET_UP(blocking, ...) MPI_ERR_OTHER
#endif

#define DEFINE(name, blocking, nonblocking, ...)   \
    static void name(struct collective_call *c)    \
    {                                              \
        if (c->form == BLOCKING)                   \
            blocking(__VA_ARGS__);                 \
        else if (c->form == NONBLOCKING)           \
            nonblocking(__VA_ARGS__, &c->request); \
        else                                       \
            (void)SET_UP(blocking, __VA_ARGS__);   \
    }

DEFINE(barrier, MPI_Barrier, MPI_Ibarrier, c->comm)
DEFINE(bcast, MPI_Bcast, MPI_Ibcast, c->send, c->count, c->type, c->root, c->comm)
DEFINE(reduce, MPI_Reduce, MPI_Ireduce, c->send, c->receive, c->count, c->type, MPI_SUM, c->root, c->comm)
DEFINE(allreduce, MPI_Allreduce, MPI_Iallreduce, c->send, c->receive, c->count, c->type, MPI_SUM, c->comm)
DEFINE(reduce_scatter, MPI_Reduce_scatter, MPI_Ireduce_scatter, c->send, c->receive, c->counts, c->type,
       MPI_SUM, c->comm)
DEFINE(reduce_scatter_block, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, c->send, c->receive,
       c->counts[0], c->type, MPI_SUM, c->comm)
DEFINE(scan, MPI_Scan, MPI_Iscan, c->send, c->receive, c->count, c->type, MPI_SUM, c->comm)
DEFINE(exscan, MPI_Exscan, MPI_Iexscan, c->send, c->receive, c->count, c->type, MPI_SUM, c->comm)
DEFINE(gather, MPI_Gather, MPI_Igather, c->send, c->count, c->type, c->receive, c->count, c->type, c->root,
       c->comm)
DEFINE(gatherv, MPI_Gatherv, MPI_Igatherv, c->send, c->count, c->type, c->receive, c->counts,
       c->displacements, c->type, c->root, c->comm)
DEFINE(scatter, MPI_Scatter, MPI_Iscatter, c->send, c->count, c->type, c->receive, c->count, c->type, c->root,
       c->comm)
DEFINE(scatterv, MPI_Scatterv, MPI_Iscatterv, c->send, c->counts, c->displacements, c->type, c->receive,
       c->count, c->type, c->root, c->comm)
DEFINE(allgather, MPI_Allgather, MPI_Iallgather, c->send, c->count, c->type, c->receive, c->count, c->type,
       c->comm)
DEFINE(allgatherv, MPI_Allgatherv, MPI_Iallgatherv, c->send, c->count, c->type, c->receive, c->counts,
       c->displacements, c->type, c->comm)
DEFINE(alltoall, MPI_Alltoall, MPI_Ialltoall, c->send, c->count, c->type, c->receive, c->count, c->type,
       c->comm)
DEFINE(alltoallv, MPI_Alltoallv, MPI_Ialltoallv, c->send, c->counts, c->displacements, c->type, c->receive,
       c->counts, c->displacements, c->type, c->comm)
DEFINE(alltoallw, MPI_Alltoallw, MPI_Ialltoallw, c->send, c->counts, c->displacements, c->types, c->receive,
       c->counts, c->displacements, c->types, c->comm)
DEFINE(neighbor_allgather, MPI_Neighbor_allgather, MPI_Ineighbor_allgather, c->send, c->count, c->type,
       c->receive, c->count, c->type, c->comm)
DEFINE(neighbor_allgatherv, MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, c->send, c->count, c->type,
       c->receive, c->counts, c->displacements, c->type, c->comm)
DEFINE(neighbor_alltoall, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, c->send, c->count, c->type,
       c->receive, c->count, c->type, c->comm)
DEFINE(neighbor_alltoallv, MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, c->send, c->counts,
       c->displacements, c->type, c->receive, c->counts, c->displacements, c->type, c->comm)
DEFINE(neighbor_alltoallw, MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, c->send, c->counts, c->offsets,
       c->types, c->receive, c->counts, c->offsets, c->types, c->comm)

const struct collective collectives[] = {
    {"barrier", barrier, NO_DATA, false},
    {"bcast", bcast, FROM_ROOT, false},
    {"reduce", reduce, SUM_AT_ROOT, false},
    {"allreduce", allreduce, SUM_EVERYWHERE, false},
    {"reduce_scatter", reduce_scatter, SUM_IN_PARTS, false},
    {"reduce_scatter_block", reduce_scatter_block, SUM_IN_EQUAL_PARTS, false},
    {"scan", scan, SUM_THROUGH_SELF, false},
    {"exscan", exscan, SUM_BEFORE_SELF, false},
    {"gather", gather, GATHERED, false},
    {"gatherv", gatherv, GATHERED, false},
    {"scatter", scatter, SCATTERED, false},
    {"scatterv", scatterv, SCATTERED, false},
    {"allgather", allgather, SHARED, false},
    {"allgatherv", allgatherv, SHARED, false},
    {"alltoall", alltoall, EXCHANGED, false},
    {"alltoallv", alltoallv, EXCHANGED, false},
    {"alltoallw", alltoallw, EXCHANGED, false},
    {"neighbor_allgather", neighbor_allgather, SHARED, true},
    {"neighbor_allgatherv", neighbor_allgatherv, SHARED, true},
    {"neighbor_alltoall", neighbor_alltoall, EXCHANGED, true},
    {"neighbor_alltoallv", neighbor_alltoallv, EXCHANGED, true},
    {"neighbor_alltoallw", neighbor_alltoallw, EXCHANGED, true},
};

const size_t collective_count = sizeof collectives / sizeof *collectives;
