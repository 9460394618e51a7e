/* Which segment a member receives in each round of the circulant broadcast (Träff, arXiv 2407.18004).
 *
 * In round k of a phase, the root sends that phase's segment k to the member skips[k] ahead. A member gets
 * one segment of the phase before the phase ends, its *base segment*: write the member's number greedily as
 * a sum of skips, and the smallest of them names it. In the phase's other rounds, the member gets the
 * previous phase's other segments. For each round, a search finds a path of skips from the root to a member
 * shortly before that round's sender. The sender then has that member's base segment. */
#include "coll/algorithms/circulant.h"

struct vb_circulant_graph vb_circulant_graph_of(int size)
{
    struct vb_circulant_graph graph = {0};

    for (int skip = size; skip > 1; skip -= skip / 2)
        graph.skip_count++;
    for (int k = graph.skip_count, skip = size; k >= 0; k--, skip -= skip / 2)
        graph.skips[k] = skip;
    return graph;
}

/* The root's is `skip_count`. */
static int base_segment(const struct vb_circulant_graph *graph, int member)
{
    for (int k = graph->skip_count - 1; k >= 0; k--) {
        if (graph->skips[k] == member)
            return k;
        member -= graph->skips[k] < member ? graph->skips[k] : 0;
    }
    return graph->skip_count;
}

struct search {
    const struct vb_circulant_graph *graph;
    int64_t member;  /* plus the size, so that paths to the members before it need not wrap */
    uint64_t unused; /* a bit for each skip that has not yet ended a path */
    int rounds;      /* those that have their path */
    int last_skips[VB_SKIPS_MAX];
};

/* Whether a position is the sender of a round, or lies before it. */
static bool is_at_or_before_sender(const struct search *search, int64_t position, int round)
{
    return round <= search->graph->skip_count && position <= search->member - search->graph->skips[round];
}

/* Depth first, and longest skip first. Each path that is taken ends before the previous one, at `limit`. */
static void extend_path(struct search *search, int64_t position, int64_t limit, int longest)
{
    for (int k = longest; k >= 0; k--) {
        int64_t next = position + search->graph->skips[k];

        if (!(search->unused >> k & 1) || next >= limit ||
            !is_at_or_before_sender(search, next, search->rounds))
            continue;
        if (is_at_or_before_sender(search, next, search->rounds + 1))
            extend_path(search, next, limit, k);
        if (!is_at_or_before_sender(search, position, search->rounds + 1))
            return;
        limit = next;
        search->last_skips[search->rounds++] = k;
        search->unused &= ~(UINT64_C(1) << k);
    }
}

void vb_circulant_schedule(const struct vb_circulant_graph *graph, int member, int segments[VB_SKIPS_MAX])
{
    int count = graph->skip_count, base = base_segment(graph, member);
    int64_t size = graph->skips[count];
    struct search search = {graph, size + member, .unused = ~(UINT64_C(1) << base)};

    extend_path(&search, 0, 2 * size, count);
    vb_assert(search.rounds == count);
    /* The path that is the one skip of the whole size ends at the root, which sends the base segment. */
    for (int k = 0; k < count; k++)
        segments[k] = search.last_skips[k] == count ? base : search.last_skips[k] - count;
}
