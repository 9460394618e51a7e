/* A neighbourhood collective with one message from a node to another, for all short blocks between them. On
 * each of the two nodes, one rank *handles* that message: it collects the blocks through shared memory, or
 * hands them out. Different ranks handle different nodes. Every rank knows the edges of its whole node. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/neighbor.h"

size_t vb_edges_of_rank(const struct vb_planner *planner, struct vb_neighbor_edge *edges)
{
    const struct vb_domains *nodes = &planner->rank_map->levels[VB_LEVEL_NODE];
    const struct vb_coll_blocks *blocks = planner->blocks;
    size_t count = 0;

    for (int i = 0; i < blocks->sent; i++) {
        size_t length = vb_plan_sent_block(planner, i).length;
        int peer = blocks->destinations[i];

        if (vb_neighbor_aggregates(planner, peer, length))
            edges[count++] = (struct vb_neighbor_edge){false, vb_domain_of(nodes, peer), planner->rank, peer,
                                                       i,     (uint32_t)length};
    }
    for (int i = 0; i < blocks->received; i++) {
        int index = vb_neighbor_receive_index(blocks, i), peer = blocks->sources[index];
        size_t length = vb_plan_received_block(planner, index).length;

        if (vb_neighbor_aggregates(planner, peer, length))
            edges[count++] = (struct vb_neighbor_edge){true, vb_domain_of(nodes, peer), peer, planner->rank,
                                                       i,    (uint32_t)length};
    }
    return count;
}

static int compare_edges(const void *left, const void *right)
{
    const struct vb_neighbor_edge *a = left, *b = right;
    const int32_t differences[] = {a->is_incoming - b->is_incoming, a->other_node - b->other_node,
                                   a->source - b->source, a->destination - b->destination};

    for (size_t i = 0; i < vb_length_of(differences); i++)
        if (differences[i])
            return differences[i];
    return a->order - b->order;
}

void vb_edges_sort(struct vb_neighbor_edge *edges, size_t count)
{
    qsort(edges, count, sizeof *edges, compare_edges);
}

const struct vb_neighbor_edge *vb_edges_message_end(const struct vb_neighbor_edge *first,
                                                    const struct vb_neighbor_edge *end)
{
    const struct vb_neighbor_edge *edge = first;

    while (edge < end && edge->is_incoming == first->is_incoming && edge->other_node == first->other_node)
        edge++;
    return edge;
}

/* A message between this node and another. A *part* is the blocks in it of one rank of this node. */
struct message {
    const struct vb_neighbor_edge *first, *end;
    bool is_incoming;
    int handler, other_handler;
    /* Where the handler has the message, and has the parts end to end in rank order. Any other rank has only
     * its own part. An outgoing message is in that order already, so the two are the same. */
    struct vb_coll_block whole;
    struct vb_location parts;
};

static int local_rank_of(const struct vb_neighbor_edge *edge)
{
    return edge->is_incoming ? edge->destination : edge->source;
}

/* The bytes in the parts of the ranks below `rank`. */
static size_t bytes_below(const struct message *message, int rank)
{
    size_t bytes = 0;

    for (const struct vb_neighbor_edge *edge = message->first; edge < message->end; edge++)
        bytes += local_rank_of(edge) < rank ? edge->length : 0;
    return bytes;
}

static struct vb_coll_block part_of(const struct vb_planner *planner, const struct message *message, int rank)
{
    size_t start = bytes_below(message, rank);

    return (struct vb_coll_block){
        vb_location_after(message->parts, planner->rank == message->handler ? start : 0),
        bytes_below(message, rank + 1) - start};
}

/* Nodes that are a fixed distance apart, as in a grid, should not all get the same index. */
static int handler_on(const struct vb_domains *nodes, int node, int other_node)
{
    uint32_t hash = (uint32_t)(other_node - node) * 0x9e3779b9U;

    return vb_domain_item(nodes, node, (int)((uint64_t)hash * (uint64_t)vb_domain_size(nodes, node) >> 32));
}

static struct message message_at(struct vb_planner *planner, const struct vb_neighbor_edge *first,
                                 const struct vb_neighbor_edge *end)
{
    const struct vb_domains *nodes = &planner->rank_map->levels[VB_LEVEL_NODE];
    int node = planner->rank_map->own[VB_LEVEL_NODE];
    struct message message = {first, vb_edges_message_end(first, end), first->is_incoming,
                              handler_on(nodes, node, first->other_node),
                              .other_handler = handler_on(nodes, first->other_node, node)};

    if (planner->rank != message.handler) {
        message.parts = vb_plan_scratch(planner, part_of(planner, &message, planner->rank).length);
        return message;
    }
    message.whole.length = bytes_below(&message, planner->size);
    message.whole.location = vb_plan_scratch(planner, message.whole.length);
    message.parts =
        message.is_incoming ? vb_plan_scratch(planner, message.whole.length) : message.whole.location;
    return message;
}

typedef void message_function(struct vb_planner *planner, const struct message *message);

/* Between this rank's blocks and its part. */
static void copy_own_blocks(struct vb_planner *planner, const struct message *message)
{
    struct vb_location at = part_of(planner, message, planner->rank).location;

    for (const struct vb_neighbor_edge *edge = message->first; edge < message->end; edge++) {
        if (local_rank_of(edge) != planner->rank)
            continue;
        if (message->is_incoming)
            vb_plan_copy(
                planner,
                vb_plan_received_block(planner, vb_neighbor_receive_index(planner->blocks, edge->order))
                    .location,
                at, edge->length);
        else
            vb_plan_copy(planner, at, vb_plan_sent_block(planner, edge->order).location, edge->length);
        vb_plan_end_round(planner);
        at.offset += edge->length;
    }
}

static void transfer(struct vb_planner *planner, bool sends, int peer, struct vb_coll_block block)
{
    if (peer != planner->rank)
        (sends ? vb_plan_send_block : vb_plan_receive_block)(planner, peer, block);
}

static void transfer_own_part(struct vb_planner *planner, const struct message *message)
{
    transfer(planner, !message->is_incoming, message->handler, part_of(planner, message, planner->rank));
}

/* How many ranks this rank works for: those of the node if it is the handler. */
static int count_served(const struct vb_planner *planner, const struct message *message)
{
    return planner->rank == message->handler ? vb_rank_map_items(planner->rank_map, VB_LEVEL_NUMA) : 0;
}

static void transfer_all_parts(struct vb_planner *planner, const struct message *message)
{
    for (int i = 0; i < count_served(planner, message); i++) {
        int rank = vb_rank_map_rank_of(planner->rank_map, VB_LEVEL_NUMA, i);

        transfer(planner, message->is_incoming, rank, part_of(planner, message, rank));
    }
}

static void transfer_whole(struct vb_planner *planner, const struct message *message)
{
    transfer(planner, !message->is_incoming, message->other_handler, message->whole);
}

static void sort_into_parts(struct vb_planner *planner, const struct message *message)
{
    struct vb_location to = message->parts;

    for (int i = 0; i < count_served(planner, message); i++) {
        int rank = vb_rank_map_rank_of(planner->rank_map, VB_LEVEL_NUMA, i);
        struct vb_location from = message->whole.location;

        for (const struct vb_neighbor_edge *edge = message->first; edge < message->end;
             from.offset += edge++->length) {
            if (edge->destination != rank)
                continue;
            vb_plan_copy(planner, to, from, edge->length);
            vb_plan_end_round(planner);
            to.offset += edge->length;
        }
    }
}

struct messages {
    struct message *list;
    size_t count;
};

enum direction { OUTGOING, INCOMING };

static void for_each(struct vb_planner *planner, struct messages messages, enum direction direction,
                     message_function *apply)
{
    for (size_t i = 0; i < messages.count; i++)
        if (messages.list[i].is_incoming == (direction == INCOMING))
            apply(planner, &messages.list[i]);
}

void vb_neighbor_node_aware(struct vb_planner *planner)
{
    const struct vb_neighbor_edge *edge = planner->blocks->edges, *end = edge + planner->blocks->edge_count;
    struct messages messages = {vb_plan_allocate((planner->blocks->edge_count + 1) * sizeof(struct message)),
                                0};

    for (; edge < end; edge = messages.list[messages.count++].end)
        messages.list[messages.count] = message_at(planner, edge, end);

    for_each(planner, messages, OUTGOING, copy_own_blocks);
    for_each(planner, messages, OUTGOING, transfer_own_part);
    for_each(planner, messages, OUTGOING, transfer_all_parts);
    vb_plan_end_round(planner);

    for_each(planner, messages, OUTGOING, transfer_whole);
    vb_neighbor_send_directly(planner);
    for_each(planner, messages, INCOMING, transfer_whole);
    vb_neighbor_receive_directly(planner);
    vb_plan_end_round(planner);

    for_each(planner, messages, INCOMING, sort_into_parts);
    for_each(planner, messages, INCOMING, transfer_all_parts);
    for_each(planner, messages, INCOMING, transfer_own_part);
    vb_plan_end_round(planner);
    for_each(planner, messages, INCOMING, copy_own_blocks);
    free(messages.list);
}
