/* Refines a bisection by the method of Fiduccia and Mattheyses. A pass moves each vertex at most once, always
 * the one that lowers the cut most or raises it least, and then goes back to the best state that it has seen.
 */
#include <stdlib.h>

#include "mpi/topology/mapping/bisection.h"

/* A pass gives up after FUTILE_MOVES_MAX moves that lead to no better state, or fewer in a small graph. */
enum { PASSES_MAX = 8, FUTILE_MOVES_MIN = 16, FUTILE_MOVES_MAX = 1024, NOT_IN_HEAP = -1 };

struct vertex {
    int64_t gain;     /* by how much its move would lower the cut */
    unsigned changed; /* when the gain last changed */
    int position;     /* in the heap of its side */
};

/* The vertices of one side that may still move, with the next at position 0. */
struct heap {
    int *list, count;
};

struct refinement {
    const struct vb_weighted_graph *graph;
    struct vb_bisection_goal goal;
    bool *sides;
    struct vertex *vertices;
    struct heap heaps[2];
    int *moves;
    int surplus, tolerance; /* of side 1's weight over the goal */
    int64_t cut;
    unsigned clock;
};

/* Among equal gains the latest to change goes first, which makes moves follow each other along the cut. */
static bool precedes(const struct refinement *state, int a, int b)
{
    const struct vertex *first = &state->vertices[a], *second = &state->vertices[b];

    return first->gain != second->gain ? first->gain > second->gain : first->changed > second->changed;
}

static void put(struct refinement *state, struct heap *heap, int position, int vertex)
{
    heap->list[position] = vertex;
    state->vertices[vertex].position = position;
}

/* Puts a vertex into a heap whose `position` is vacant, and moves it up or down to where it belongs. */
static void sift(struct refinement *state, struct heap *heap, int position, int vertex)
{
    for (; position > 0 && precedes(state, vertex, heap->list[(position - 1) / 2]);
         position = (position - 1) / 2)
        put(state, heap, position, heap->list[(position - 1) / 2]);
    while (position < heap->count / 2) {
        int child = 2 * position + 1;

        child += child + 1 < heap->count && precedes(state, heap->list[child + 1], heap->list[child]);
        if (!precedes(state, heap->list[child], vertex))
            break;
        put(state, heap, position, heap->list[child]);
        position = child;
    }
    put(state, heap, position, vertex);
}

static int pop(struct refinement *state, struct heap *heap)
{
    int vertex = heap->list[0];

    if (--heap->count)
        sift(state, heap, 0, heap->list[heap->count]);
    state->vertices[vertex].position = NOT_IN_HEAP;
    return vertex;
}

static void fill_heaps(struct refinement *state)
{
    for (int vertex = state->goal.pins_first; vertex < state->graph->vertices; vertex++) {
        struct heap *heap = &state->heaps[state->sides[vertex]];

        sift(state, heap, heap->count++, vertex);
    }
}

static void empty_heap(struct refinement *state, struct heap *heap)
{
    while (heap->count)
        state->vertices[heap->list[--heap->count]].position = NOT_IN_HEAP;
}

/* The vertex is in no heap. */
static void move(struct refinement *state, int vertex)
{
    const struct vb_weighted_graph *graph = state->graph;
    bool side = state->sides[vertex] ^= true;

    state->surplus += side ? graph->vertex_weights[vertex] : -graph->vertex_weights[vertex];
    state->cut -= state->vertices[vertex].gain;
    state->vertices[vertex].gain *= -1;
    for (int edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        int neighbor = graph->neighbors[edge];
        struct vertex *other = &state->vertices[neighbor];

        other->gain += (state->sides[neighbor] == side ? -2 : 2) * graph->edge_weights[edge];
        other->changed = ++state->clock;
        if (other->position != NOT_IN_HEAP)
            sift(state, &state->heaps[state->sides[neighbor]], other->position, neighbor);
    }
}

static int imbalance(const struct refinement *state)
{
    return abs(state->surplus) > state->tolerance ? abs(state->surplus) - state->tolerance : 0;
}

static struct heap *heap_of_next_move(struct refinement *state)
{
    struct heap *heaps = state->heaps;

    if (imbalance(state))
        return &heaps[state->surplus > 0];
    if (!heaps[0].count || !heaps[1].count)
        return &heaps[!heaps[0].count];
    return &heaps[precedes(state, heaps[1].list[0], heaps[0].list[0])];
}

/* Returns whether it has found a better state: one with less imbalance, or else with a lower cut. */
static bool run_pass(struct refinement *state)
{
    int futile_max = (int)vb_min(FUTILE_MOVES_MIN + state->graph->vertices / 8, FUTILE_MOVES_MAX);
    int count = 0, best_count = 0, best_imbalance = imbalance(state);
    int64_t best_cut = state->cut;
    struct heap *heap;

    fill_heaps(state);
    while (count - best_count < futile_max && (heap = heap_of_next_move(state))->count) {
        state->moves[count] = pop(state, heap);
        move(state, state->moves[count++]);
        if (imbalance(state) != best_imbalance ? imbalance(state) < best_imbalance : state->cut < best_cut) {
            best_count = count;
            best_imbalance = imbalance(state);
            best_cut = state->cut;
        }
    }
    empty_heap(state, &state->heaps[0]);
    empty_heap(state, &state->heaps[1]);
    while (count > best_count)
        move(state, state->moves[--count]);
    return best_count > 0;
}

static void add_vertex(struct refinement *state, int vertex)
{
    const struct vb_weighted_graph *graph = state->graph;
    int weight = graph->vertex_weights[vertex];
    bool side = state->sides[vertex];
    int64_t inside = 0, across = 0;

    for (int edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++)
        *(state->sides[graph->neighbors[edge]] == side ? &inside : &across) += graph->edge_weights[edge];
    state->vertices[vertex] = (struct vertex){across - inside, across > 0, NOT_IN_HEAP};
    state->cut += side ? across : 0;
    state->surplus += side ? weight : 0;
    state->tolerance = (int)vb_max(state->tolerance, weight - 1);
}

bool vb_refine_bisection(const struct vb_weighted_graph *graph, struct vb_bisection_goal goal, bool *sides,
                         int64_t *cut)
{
    size_t count = graph->vertices;
    struct vertex *vertices = calloc(count, sizeof *vertices + 3 * sizeof(int));

    if (!vertices)
        return false;
    int *lists = (int *)(vertices + count);
    struct refinement state = {.graph = graph,
                               .goal = goal,
                               .sides = sides,
                               .vertices = vertices,
                               .heaps = {{lists, 0}, {lists + count, 0}},
                               .moves = lists + 2 * count,
                               .surplus = -goal.weight,
                               .clock = 1};
    for (int vertex = 0; vertex < graph->vertices; vertex++)
        add_vertex(&state, vertex);
    for (int pass = 0; pass < PASSES_MAX && run_pass(&state); pass++)
        continue;
    *cut = state.cut;
    free(vertices);
    return true;
}
