/* Maps topologies onto up to 1,000 nodes of 128 ranks, and gives the edges between nodes, the CPU time and
 * the memory. It calls the mappers directly, so it needs no job. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../mpi/random.h"
#include "mpi/topology/mapping/vertex_map.h"

/* A stencil is the grid given as a graph. The last two have no good partition. */
enum shape { GRID, STENCIL, RANDOM, STAR };

/* The most undirected edges for each vertex. Listed at both ends, they come close to VB_REORDER_EDGES_MAX. */
enum { EDGES_PER_VERTEX = 4 };

static const char *const shape_names[] = {"grid", "stencil", "random", "star"};

static const struct job {
    enum shape shape;
    int dims[3], per_node;
} jobs[] = {
    {GRID, {16, 16, 16}, 128},    {GRID, {40, 40, 80}, 128},    {GRID, {50, 50, 51}, 128},
    {STENCIL, {16, 16, 16}, 128}, {STENCIL, {40, 40, 80}, 128}, {RANDOM, {40, 40, 80}, 128},
    {STAR, {40, 40, 80}, 128},
};

static uint64_t node_of_rank(const void *job, int rank)
{
    return (uint64_t)(rank / ((const struct job *)job)->per_node);
}

/* Lists each edge at only one of its ends. */
static int list_neighbors(const struct job *job, int vertex, int vertices, struct random *random, int *list)
{
    int count = 0;

    for (int i = 2, stride = 1; job->shape == STENCIL && i >= 0; stride *= job->dims[i--])
        if (vertex / stride % job->dims[i] > 0)
            list[count++] = vertex - stride;
    while (job->shape == RANDOM && count < EDGES_PER_VERTEX)
        list[count++] = random_below(random, vertices);
    if (job->shape == STAR && vertex > 0)
        list[count++] = 0;
    return count;
}

/* Gives each edge in both directions, as the ranks of a halo exchange do. */
static vb_status map_as_graph(struct vb_vertex_map *map, const struct job *job)
{
    struct vb_edge *edges = calloc(map->vertices, sizeof *edges * 2 * EDGES_PER_VERTEX);
    struct random random = {1};
    int count = 0, neighbors[EDGES_PER_VERTEX];

    if (!edges)
        return vb_fail_no_memory("the edges");
    for (int vertex = 0; vertex < map->vertices; vertex++) {
        for (int i = list_neighbors(job, vertex, map->vertices, &random, neighbors) - 1; i >= 0; i--) {
            edges[count++] = (struct vb_edge){vertex, neighbors[i], 1};
            edges[count++] = (struct vb_edge){neighbors[i], vertex, 1};
        }
    }
    vb_status status = vb_map_graph(map, edges, count);
    map->first_cut /= 2;
    map->cut /= 2;
    free(edges);
    return status;
}

static double peak_megabytes(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * VB_KIB / 1e6;
}

static int measure(const struct job *job)
{
    const int *dims = job->dims;
    int ranks = dims[0] * dims[1] * dims[2];
    struct vb_domains nodes;
    struct vb_vertex_map map;

    vb_domains_init(&nodes, ranks, node_of_rank, job);
    double before = peak_megabytes();
    clock_t start = clock();
    if (vb_vertex_map_init(&map, ranks, &nodes) ||
        (job->shape == GRID ? vb_map_grid(&map, 3, dims, (int[3]){0}) : map_as_graph(&map, job)))
        return fprintf(stderr, "%s\n", vb_failure_text()), 1;
    printf("%-7s of %d x %d x %d on %4d nodes: edges between nodes %6lld -> %6lld, %7.1f ms, %5.1f MB\n",
           shape_names[job->shape], dims[0], dims[1], dims[2], map.nodes, (long long)map.first_cut,
           (long long)map.cut, 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC, peak_megabytes() - before);
    return 0;
}

/* Each measurement has a process of its own, for the peak of its memory. */
int main(void)
{
    int status = 0;

    for (size_t i = 0; i < vb_length_of(jobs) && status == 0; i++) {
        if (fork() == 0)
            return measure(&jobs[i]);
        if (wait(&status) < 0)
            return perror("fork"), 1;
    }
    return status != 0;
}
