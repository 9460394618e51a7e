/* Gives each node a compact block of a Cartesian grid.
 *
 * The grid is divided into parallel columns. A path runs up one column, layer by layer, and down the next,
 * and each node in turn takes as many vertices of the path as it has ranks. Equal boxes that tile the grid
 * are one such division, but the path serves nodes of any sizes. There are too many divisions to try them
 * all, so a formula estimates the cut of each, and only the best few are tried. */
#include <stdlib.h>

#include "mpi/topology/mapping/vertex_map.h"

/* Dimensions of extent 1 are left out, and the product of the others is an int. */
enum { DIMENSIONS_MAX = 30, CANDIDATES = 16 };

struct grid {
    int dimensions, vertices;
    int extents[DIMENSIONS_MAX], strides[DIMENSIONS_MAX];
    bool periodic[DIMENSIONS_MAX];
};

/* The columns run along `axis`. Each other dimension is cut into parts whose widths differ by at most 1. */
struct division {
    int axis, parts[DIMENSIONS_MAX];
    int64_t estimate;
};

struct search {
    const struct grid *grid;
    int nodes;
    int node_size; /* 0 if they differ */
    struct division next, best[CANDIDATES];
    int best_count;
};

struct path {
    const struct grid *grid;
    const struct division *division;
    int low[DIMENSIONS_MAX], high[DIMENSIONS_MAX]; /* the bounds of the present column */
    bool backwards[DIMENSIONS_MAX];
    const int *node_sizes;
    int node, taken; /* the node whose turn it is, and how many vertices it has so far */
    int *node_of;
};

static struct grid grid_of(int ndims, const int *dims, const int *periods, int vertices)
{
    struct grid grid = {.vertices = vertices};

    for (int i = 0, stride = vertices; i < ndims; i++) {
        if (dims[i] == 1)
            continue;
        grid.extents[grid.dimensions] = dims[i];
        grid.strides[grid.dimensions] = stride /= dims[i];
        grid.periodic[grid.dimensions++] = periods[i];
    }
    return grid;
}

static int count_differences(const int *a, const int *b, int count)
{
    int differences = 0;

    for (int i = 0; i < count; i++)
        differences += a[i] != b[i];
    return differences;
}

static int64_t cut_of(const struct grid *grid, const int *node_of)
{
    int64_t cut = 0;

    for (int i = 0; i < grid->dimensions; i++) {
        int stride = grid->strides[i], to_last = (grid->extents[i] - 1) * stride;

        for (const int *first = node_of; first < node_of + grid->vertices; first += to_last + stride) {
            cut += count_differences(first, first + stride, to_last);
            if (grid->periodic[i])
                cut += count_differences(first, first + to_last, stride);
        }
    }
    return cut;
}

/* The edges that are cut when a dimension is divided into parts. */
static int64_t cut_across(const struct grid *grid, int dimension, int parts)
{
    int64_t planes = parts == 1 ? 0 : parts - 1 + grid->periodic[dimension];

    return planes * (grid->vertices / grid->extents[dimension]);
}

/* The edges that are cut inside the columns. It is exact if every node gets the same box. Otherwise each node
 * is taken to end in the middle of a column, and in the middle of a layer. */
static int64_t cut_along(const struct search *search, int columns, bool equal_widths)
{
    const struct grid *grid = search->grid;
    int axis = search->next.axis, layer = grid->vertices / grid->extents[axis];

    if (equal_widths && search->node_size && search->node_size % (layer / columns) == 0 &&
        search->nodes % columns == 0)
        return cut_across(grid, axis, search->nodes / columns);
    return (int64_t)(search->nodes - 1) * layer / columns + (layer > columns ? search->nodes : 0) +
           (grid->periodic[axis] ? layer : 0);
}

static void keep_if_among_best(struct search *search)
{
    int place = search->best_count;

    for (; place > 0 && search->next.estimate < search->best[place - 1].estimate; place--)
        if (place < CANDIDATES)
            search->best[place] = search->best[place - 1];
    if (place < CANDIDATES)
        search->best[place] = search->next;
    search->best_count += search->best_count < CANDIDATES;
}

/* Goes through the ways to divide the dimensions from this one on. The other arguments sum up those before.
 */
static void estimate_divisions(struct search *search, int dimension, int columns, bool equal_widths,
                               int64_t cut)
{
    const struct grid *grid = search->grid;

    if (dimension == grid->dimensions) {
        search->next.estimate = cut + cut_along(search, columns, equal_widths);
        /* Otherwise a node would not fill one layer of a column. */
        if ((int64_t)columns * grid->extents[search->next.axis] >= search->nodes)
            keep_if_among_best(search);
        return;
    }
    int extent = grid->extents[dimension];
    for (int parts = 1; parts <= (dimension == search->next.axis ? 1 : extent); parts++) {
        search->next.parts[dimension] = parts;
        estimate_divisions(search, dimension + 1, columns * parts, equal_widths && extent % parts == 0,
                           cut + cut_across(grid, dimension, parts));
    }
}

static bool repeats_earlier_dimension(const struct grid *grid, int dimension)
{
    for (int i = 0; i < dimension; i++)
        if (grid->extents[i] == grid->extents[dimension] && grid->periodic[i] == grid->periodic[dimension])
            return true;
    return false;
}

static void find_candidates(struct search *search, const struct grid *grid, const struct vb_vertex_map *map)
{
    *search = (struct search){.grid = grid, .nodes = map->nodes, .node_size = map->node_sizes[0]};
    for (int node = 0; node < map->nodes; node++)
        if (map->node_sizes[node] != map->node_sizes[0])
            search->node_size = 0;
    for (search->next.axis = 0; search->next.axis < grid->dimensions; search->next.axis++)
        if (!repeats_earlier_dimension(grid, search->next.axis))
            estimate_divisions(search, 0, 1, true, 0);
}

/* `vertex` has its coordinates along the axis, and in the dimensions before this one. */
static void follow_layer(struct path *path, int dimension, int vertex)
{
    dimension += dimension == path->division->axis;
    if (dimension < path->grid->dimensions) {
        for (int at = path->low[dimension]; at < path->high[dimension]; at++)
            follow_layer(path, dimension + 1, vertex + at * path->grid->strides[dimension]);
        return;
    }
    path->node_of[vertex] = path->node;
    if (++path->taken == path->node_sizes[path->node]) {
        path->node++;
        path->taken = 0;
    }
}

static void follow_column(struct path *path)
{
    int axis = path->division->axis, extent = path->grid->extents[axis];

    for (int i = 0; i < extent; i++)
        follow_layer(path, 0, (path->backwards[axis] ? extent - 1 - i : i) * path->grid->strides[axis]);
    path->backwards[axis] ^= true;
}

/* Every dimension is followed forwards and backwards in turn, so that each column adjoins the one before. */
static void follow_columns(struct path *path, int dimension)
{
    dimension += dimension == path->division->axis;
    if (dimension == path->grid->dimensions) {
        follow_column(path);
        return;
    }
    int64_t extent = path->grid->extents[dimension], parts = path->division->parts[dimension];
    for (int i = 0; i < parts; i++) {
        int64_t part = path->backwards[dimension] ? parts - 1 - i : i;

        path->low[dimension] = (int)(extent * part / parts);
        path->high[dimension] = (int)(extent * (part + 1) / parts);
        follow_columns(path, dimension + 1);
    }
    path->backwards[dimension] ^= true;
}

vb_status vb_map_grid(struct vb_vertex_map *map, int ndims, const int *dims, const int *periods)
{
    struct grid grid = grid_of(ndims, dims, periods, map->vertices);
    struct search search;
    int *node_of = calloc(map->vertices, sizeof *node_of);

    if (!node_of)
        return vb_fail_no_memory("reordering a grid");
    map->first_cut = map->cut = cut_of(&grid, map->node_of);
    find_candidates(&search, &grid, map);
    for (int i = 0; i < search.best_count; i++) {
        struct path path = {&grid, &search.best[i], .node_sizes = map->node_sizes, .node_of = node_of};

        follow_columns(&path, 0);
        vb_vertex_map_offer(map, node_of, cut_of(&grid, node_of));
    }
    free(node_of);
    return VB_OK;
}
