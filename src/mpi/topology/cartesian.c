/* Cartesian topologies. Ranks are in row-major order. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/topology/reorder.h"
#include "mpi/topology/topology.h"

static vb_status measure(const struct vb_comm *comm, int ndims, const int *dims, int *size)
{
    int64_t product = 1;

    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return vb_fail(MPI_ERR_DIMS, "dims[%d] is %d, which is negative", i, dims[i]);
        product = (int64_t)vb_min(product * dims[i], (size_t)comm->size + 1);
    }
    if (product > comm->size)
        return vb_fail(MPI_ERR_ARG, "dims describes a grid of more than the communicator's %d ranks",
                       comm->size);
    *size = (int)product;
    return vb_comm_require_intra(comm);
}

/* The distance in ranks between neighbours in a dimension. */
static int stride_of(const struct vb_virtual_topology *grid, int dimension)
{
    int stride = 1;

    for (int i = dimension + 1; i < grid->cartesian.dimensions; i++)
        stride *= grid->cartesian.extents[i];
    return stride;
}

/* The coordinate brought into the grid, or MPI_PROC_NULL if it is off the edge. */
static int wrap(const struct vb_virtual_topology *grid, int dimension, int64_t coordinate)
{
    int extent = grid->cartesian.extents[dimension];

    if (grid->cartesian.periodic[dimension])
        return (int)((coordinate % extent + extent) % extent);
    return coordinate >= 0 && coordinate < extent ? (int)coordinate : MPI_PROC_NULL;
}

static int shifted(const struct vb_virtual_topology *grid, int rank, int dimension, int64_t distance)
{
    int stride = stride_of(grid, dimension), from = rank / stride % grid->cartesian.extents[dimension];
    int to = wrap(grid, dimension, from + distance);

    return to == MPI_PROC_NULL ? to : rank + (to - from) * stride;
}

/* The dimensions that `keep` marks, or all if it is NULL. Its neighbours are yet to be found. */
static struct vb_virtual_topology *new_grid(int ndims, const int *dims, const int *periods, const int *keep)
{
    struct vb_virtual_topology *grid = vb_virtual_topology_new(MPI_CART, 4 * (size_t)ndims);

    if (!grid)
        return NULL;
    int *storage = grid->storage;
    grid->cartesian.extents = vb_virtual_topology_take_array(&storage, NULL, ndims);
    grid->cartesian.periodic = vb_virtual_topology_take_array(&storage, NULL, ndims);
    grid->neighbors.sources = grid->neighbors.destinations = storage;
    for (int i = 0; i < ndims; i++) {
        if (keep && !keep[i])
            continue;
        grid->cartesian.extents[grid->cartesian.dimensions] = dims[i];
        grid->cartesian.periodic[grid->cartesian.dimensions++] = periods[i] != 0;
    }
    return grid;
}

static void find_neighbors(struct vb_virtual_topology *grid, int rank)
{
    int count = 2 * grid->cartesian.dimensions;

    grid->neighbors.source_count = grid->neighbors.destination_count = count;
    for (int i = 0; i < count; i++)
        grid->neighbors.sources[i] = shifted(grid, rank, i / 2, i % 2 ? 1 : -1);
}

vb_status vb_mpi_cart_create(struct vb_comm *comm_old, int ndims, const int *dims, const int *periods,
                             int reorder, struct vb_comm **comm_cart)
{
    struct vb_virtual_topology *grid = NULL;
    int size = 0, *order = NULL;
    vb_status status = measure(comm_old, ndims, dims, &size);
    bool reorders = reorder;

    status = vb_agree_to_reorder(comm_old, size, status, &reorders);
    if (reorders && comm_old->rank < size)
        status = vb_order_grid(comm_old, size, ndims, dims, periods, &order);
    if (!status && comm_old->rank < size && !(grid = new_grid(ndims, dims, periods, NULL)))
        status = VB_ERR_NO_MEMORY;
    if (grid)
        find_neighbors(grid, vb_order_own_rank(comm_old, size, order));
    return vb_comm_of_first_ranks(comm_old, size, order, grid, NULL, status, comm_cart);
}

vb_status vb_mpi_cart_map(struct vb_comm *comm, int ndims, const int *dims, const int *periods, int *newrank)
{
    int size = 0, *order = NULL;
    vb_status status = measure(comm, ndims, dims, &size);

    if (!status && comm->rank < size && vb_may_reorder(comm, size))
        status = vb_order_grid(comm, size, ndims, dims, periods, &order);
    if (!status)
        *newrank = vb_order_own_rank(comm, size, order);
    free(order);
    return status;
}

/* The rank with this index among those that differ from this rank only in the dimensions that are kept. */
static int subgrid_rank(const struct vb_comm *comm, const int *keep, int index)
{
    const struct vb_virtual_topology *grid = comm->topology;
    int rank = 0;

    for (int i = grid->cartesian.dimensions - 1, stride = 1; i >= 0; stride *= grid->cartesian.extents[i--]) {
        int extent = grid->cartesian.extents[i];

        rank += (keep[i] ? index : comm->rank / stride) % extent * stride;
        index /= keep[i] ? extent : 1;
    }
    return rank;
}

static vb_status find_subgrid(const struct vb_comm *comm, const int *keep, struct vb_group **group)
{
    const struct vb_virtual_topology *grid = comm->topology;
    struct vb_group_builder builder;
    int count = 1;

    for (int i = 0; i < grid->cartesian.dimensions; i++)
        count *= keep[i] ? grid->cartesian.extents[i] : 1;
    vb_group_builder_init(&builder, count);
    for (int index = 0; index < count; index++)
        vb_group_builder_add(&builder, vb_group_member(comm->team.group, subgrid_rank(comm, keep, index)));
    return vb_group_builder_finish(&builder, comm->team.group->session, group);
}

/* The grid, given an array that has a value for each of its dimensions. */
static vb_status grid_for(const struct vb_comm *comm, const int *array, const char *name,
                          const struct vb_virtual_topology **grid)
{
    vb_status status = vb_comm_topology(comm, MPI_CART, grid);

    return status ? status : vb_require_array(array, (*grid)->cartesian.dimensions, name);
}

vb_status vb_mpi_cart_sub(struct vb_comm *comm, const int *remain_dims, struct vb_comm **newcomm)
{
    const struct vb_virtual_topology *grid;
    struct vb_virtual_topology *subgrid = NULL;
    struct vb_group *group = NULL;
    vb_status status = grid_for(comm, remain_dims, "remain_dims", &grid);

    if (!status)
        status = find_subgrid(comm, remain_dims, &group);
    if (!status && !(subgrid = new_grid(grid->cartesian.dimensions, grid->cartesian.extents,
                                        grid->cartesian.periodic, remain_dims)))
        status = VB_ERR_NO_MEMORY;
    if (subgrid)
        find_neighbors(subgrid, group->rank);
    status = vb_comm_with_topology(comm, group, subgrid, NULL, status, newcomm);
    vb_group_release(group);
    return status;
}

vb_status vb_mpi_cartdim_get(struct vb_comm *comm, int *ndims)
{
    const struct vb_virtual_topology *grid;
    vb_status status = vb_comm_topology(comm, MPI_CART, &grid);

    if (!status)
        *ndims = grid->cartesian.dimensions;
    return status;
}

vb_status vb_mpi_cart_coords(struct vb_comm *comm, int rank, int maxdims, int *coords)
{
    const struct vb_virtual_topology *grid;
    vb_status status = grid_for(comm, coords, "coords", &grid);

    if (status)
        return status;
    if (rank < 0 || rank >= comm->size)
        return vb_fail(MPI_ERR_RANK, "rank is %d, but the grid has %d ranks", rank, comm->size);
    if (maxdims < grid->cartesian.dimensions)
        return vb_fail(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims,
                       grid->cartesian.dimensions);
    for (int i = grid->cartesian.dimensions - 1; i >= 0; rank /= grid->cartesian.extents[i--])
        coords[i] = rank % grid->cartesian.extents[i];
    return VB_OK;
}

vb_status vb_mpi_cart_get(struct vb_comm *comm, int maxdims, int *dims, int *periods, int *coords)
{
    const struct vb_virtual_topology *grid;
    vb_status status = grid_for(comm, dims, "dims", &grid);

    if (!status)
        status = vb_require_array(periods, grid->cartesian.dimensions, "periods");
    if (!status)
        status = vb_mpi_cart_coords(comm, comm->rank, maxdims, coords);
    if (status)
        return status;
    vb_copy_integers(dims, maxdims, grid->cartesian.extents, grid->cartesian.dimensions);
    vb_copy_integers(periods, maxdims, grid->cartesian.periodic, grid->cartesian.dimensions);
    return VB_OK;
}

vb_status vb_mpi_cart_rank(struct vb_comm *comm, const int *coords, int *rank)
{
    const struct vb_virtual_topology *grid;
    vb_status status = grid_for(comm, coords, "coords", &grid);
    int found = 0;

    if (status)
        return status;
    for (int i = 0; i < grid->cartesian.dimensions; i++) {
        int coordinate = wrap(grid, i, coords[i]), extent = grid->cartesian.extents[i];
        if (coordinate == MPI_PROC_NULL)
            return vb_fail(MPI_ERR_ARG,
                           "coords[%d] is %d, but that dimension has %d ranks and is not periodic", i,
                           coords[i], extent);
        found = found * extent + coordinate;
    }
    *rank = found;
    return VB_OK;
}

vb_status vb_mpi_cart_shift(struct vb_comm *comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    const struct vb_virtual_topology *grid;
    vb_status status = vb_comm_topology(comm, MPI_CART, &grid);

    if (status)
        return status;
    if (direction < 0 || direction >= grid->cartesian.dimensions)
        return vb_fail(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions", direction,
                       grid->cartesian.dimensions);
    *rank_source = shifted(grid, comm->rank, direction, -(int64_t)disp);
    *rank_dest = shifted(grid, comm->rank, direction, disp);
    return VB_OK;
}
