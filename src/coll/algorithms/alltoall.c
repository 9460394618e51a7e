/* The all-to-alls that take no notice of nodes. */
#include "coll/algorithms/algorithms.h"

enum { SWAP_SCRATCH_MAX = VB_MIB };

enum phase { PACK, SEND, RECEIVE, UNPACK };

static const struct vb_location input = {.buffer_id = VB_INPUT}, output = {.buffer_id = VB_OUTPUT};

/* In step i, the pairs of ranks whose sum is i, modulo the size, swap blocks. Ranks may group their steps
 * into windows of different lengths. That cannot deadlock, since the earliest unfinished step is always in
 * flight at both its ends. */
static VB_NOINLINE void swap_in_place(struct vb_planner *planner)
{
    size_t longest = planner->arguments.element_size;

    for (int peer = 0; peer < planner->size; peer++)
        longest = vb_max(longest, vb_plan_received_block(planner, peer).length);
    int window = vb_min_int(vb_min_int(VB_WINDOW, planner->size), (int64_t)(SWAP_SCRATCH_MAX / longest + 1));
    struct vb_location saved = vb_plan_scratch(planner, (size_t)window * longest);

    planner->is_proportional &= longest <= SWAP_SCRATCH_MAX / VB_WINDOW;
    for (int first = 0; first < planner->size; first += window) {
        for (enum phase phase = PACK; phase <= RECEIVE; phase++) {
            for (int i = 0; i < vb_min_int(window, planner->size - first); i++) {
                int peer = vb_modulo(first + i - planner->rank, planner->size);
                struct vb_coll_block block = vb_plan_received_block(planner, peer);
                struct vb_coll_block copy = {vb_location_after(saved, (size_t)i * longest), block.length};

                if (peer != planner->rank && phase == PACK)
                    vb_plan_copy(planner, copy.location, block.location, block.length);
                else if (peer != planner->rank && phase == SEND)
                    vb_plan_send_block(planner, peer, copy);
                else if (peer != planner->rank)
                    vb_plan_receive_block(planner, peer, block);
            }
            if (phase != SEND)
                vb_plan_end_round(planner);
        }
    }
}

/* `listed` is the call's list of blocks, or NULL if it is regular. */
VB_INLINE struct vb_coll_block block_for(const struct vb_planner *planner, const struct vb_buffer *listed,
                                         enum vb_buffer_id buffer_id, int peer)
{
    return listed ? vb_plan_listed_block(listed, buffer_id == VB_INPUT ? peer : planner->size + peer)
                  : vb_plan_block_within(planner, buffer_id, peer);
}

/* A rank sends to the rank `distance` ahead and receives from the one as far behind, so that no rank is
 * everybody's target at once. */
VB_INLINE void shift_blocks(struct vb_planner *planner, const struct vb_buffer *listed, int first, int end,
                            int stride)
{
    int rank = planner->rank, size = planner->size;

    for (int distance = first; distance < end; distance += stride) {
        int peer = distance < size - rank ? rank + distance : distance - (size - rank);

        vb_plan_send_block(planner, peer, block_for(planner, listed, VB_INPUT, peer));
    }
    if (end == size)
        vb_plan_copy_block(planner, block_for(planner, listed, VB_OUTPUT, rank),
                           block_for(planner, listed, VB_INPUT, rank));
    for (int distance = first; distance < end; distance += stride) {
        int peer = distance <= rank ? rank - distance : rank - distance + size;

        vb_plan_receive_block(planner, peer, block_for(planner, listed, VB_OUTPUT, peer));
    }
    vb_plan_end_round(planner);
}

/* The same for whole windows of equal blocks, as a repeat, so that the plan does not grow with the team. */
static void shift_windows(struct vb_planner *planner, int windows)
{
    vb_plan_repeat(planner, (struct vb_repeat){vb_plan_partition_by_rank(planner), planner->size, windows,
                                               .stride = 1, .cyclic = true});
    for (int distance = 1; distance <= windows * VB_WINDOW; distance += windows) {
        vb_plan_segment(planner, planner->rank + distance, 1);
        vb_plan_send(planner, VB_PEER_OF_SEGMENT, vb_location_by_segment(input), 0);
    }
    for (int distance = 1; distance <= windows * VB_WINDOW; distance += windows) {
        vb_plan_segment(planner, planner->rank - distance, -1);
        vb_plan_receive(planner, VB_PEER_OF_SEGMENT, vb_location_by_segment(output), 0);
    }
    vb_plan_end_repeat(planner);
}

/* The distances in a whole window are spread over the team. So near and far traffic flow together, and the
 * links between switches are busy throughout. */
void vb_alltoall_pairwise(struct vb_planner *planner)
{
    const struct vb_buffer *listed = planner->blocks ? planner->blocks->buffers : NULL;
    int windows = (planner->size - 2) / VB_WINDOW, rest = 1 + windows * VB_WINDOW;

    if (planner->arguments.in_place) {
        swap_in_place(planner);
    } else if (listed) {
        for (int i = 1; i <= windows; i++)
            shift_blocks(planner, listed, i, rest, windows);
        shift_blocks(planner, listed, rest, planner->size, 1);
    } else {
        if (windows > 0)
            shift_windows(planner, windows);
        shift_blocks(planner, NULL, rest, planner->size, 1);
    }
}

/* How many numbers below `size` have this digit, in base `radix`, at the position whose weight is `span`. */
static size_t with_digit(int size, int64_t span, int radix, int digit)
{
    int64_t rest = size % (span * radix) - digit * span;

    return (size_t)(size / (span * radix) * span + (rest < 0 ? 0 : vb_min_int(rest, span)));
}

static void bruck_round(struct vb_planner *planner, int64_t span, struct vb_location work,
                        struct vb_location out, struct vb_location in)
{
    size_t bytes = planner->arguments.bytes;
    int radix = planner->parameters.radix;
    struct vb_strided_vector vector = {(size_t)span * bytes, (ptrdiff_t)((size_t)(span * radix) * bytes)};

    for (enum phase phase = PACK; phase <= UNPACK; phase++) {
        size_t at = 0, length;

        for (int digit = 1; digit < radix && digit * span < planner->size; digit++, at += length) {
            struct vb_location first_block = vb_location_after(work, (size_t)digit * vector.block_length);

            length = with_digit(planner->size, span, radix, digit) * bytes;
            if (phase == PACK)
                vb_plan_strided_copy(planner, VB_STEP_PACK, vb_location_after(out, at), first_block, length,
                                     vector);
            else if (phase == SEND)
                vb_plan_send(planner, vb_modulo(planner->rank + digit * span, planner->size),
                             vb_location_after(out, at), length);
            else if (phase == RECEIVE)
                vb_plan_receive(planner, vb_modulo(planner->rank - digit * span, planner->size),
                                vb_location_after(in, at), length);
            else
                vb_plan_strided_copy(planner, VB_STEP_UNPACK, first_block, vb_location_after(in, at), length,
                                     vector);
        }
        if (phase != SEND)
            vb_plan_end_round(planner);
    }
}

/* Block i of `work` must travel i ranks. Each round moves it by one digit of that distance. */
void vb_alltoall_bruck(struct vb_planner *planner)
{
    size_t bytes = planner->arguments.bytes, total = bytes * (size_t)planner->size;
    size_t before = bytes * (size_t)planner->rank;
    struct vb_location work = vb_plan_scratch(planner, total), out = vb_plan_scratch(planner, total);
    struct vb_location in = vb_plan_scratch(planner, total);
    struct vb_strided_vector backwards = {bytes, -(ptrdiff_t)bytes};

    vb_plan_copy(planner, work, vb_location_after(vb_plan_input(planner), before), total - before);
    vb_plan_copy(planner, vb_location_after(work, total - before), vb_plan_input(planner), before);
    vb_plan_end_round(planner);
    for (int64_t span = 1; span < planner->size; span *= planner->parameters.radix)
        bruck_round(planner, span, work, out, in);
    vb_plan_strided_copy(planner, VB_STEP_UNPACK, vb_location_after(output, before), work, before + bytes,
                         backwards);
    vb_plan_strided_copy(planner, VB_STEP_UNPACK, vb_location_after(output, total - bytes),
                         vb_location_after(work, before + bytes), total - before - bytes, backwards);
    vb_plan_end_round(planner);
}
