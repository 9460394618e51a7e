/* Each rank learns its offset from its parent in the tree, by Cristian's algorithm: it asks for the time, and
 * assumes that the answer was given halfway through the shortest of several round trips. */
#include "mpi/instrument/trace/clock.h"

#include "mpi/instrument/tree.h"
#include "pmi/pmi.h"

enum { ROUND_TRIPS = 16 };

/* Ranks of one node have one clock, and a measurement would only add an error. */
static bool shares_clock(uint32_t position)
{
    return vb_pmi_node_of(vb_tree_rank_at(position)) == vb_runtime.job.node;
}

/* `offset` is returned if the parent has died. */
static uint64_t offset_from_parent(uint64_t offset)
{
    uint64_t shortest = UINT64_MAX, answer;

    if (shares_clock(vb_tree_parent()))
        return vb_tree_receive(vb_tree_parent(), &answer, sizeof answer) ? answer : offset;
    for (int i = 0; i < ROUND_TRIPS; i++) {
        uint64_t asked = vb_nanoseconds();

        vb_tree_send(vb_tree_parent(), NULL, 0);
        if (!vb_tree_receive(vb_tree_parent(), &answer, sizeof answer))
            break;
        uint64_t length = vb_nanoseconds() - asked;

        if (length < shortest) {
            shortest = length;
            offset = answer - (asked + length / 2);
        }
    }
    return offset;
}

static void serve_child(uint32_t child, uint64_t offset)
{
    if (shares_clock(child)) {
        vb_tree_send(child, &offset, sizeof offset);
        return;
    }
    for (int i = 0; i < ROUND_TRIPS; i++) {
        vb_tree_receive(child, NULL, 0);
        uint64_t now = vb_nanoseconds() + offset;

        vb_tree_send(child, &now, sizeof now);
    }
}

/* A root that has taken rank 0's place keeps the offset that it had from it. */
struct vb_moment vb_clocks_align(void)
{
    static uint64_t offset; /* modulo 2^64 */

    if (!vb_tree_is_root())
        offset = offset_from_parent(offset);
    struct vb_moment now = vb_moment_now();

    vb_tree_for_each_child (child)
        serve_child(child, offset);
    now.nanoseconds += offset;
    return now;
}
