/* Each rank learns its offset from its parent in the tree, by Cristian's algorithm: it asks for the time, and
 * assumes that the answer was given halfway through the shortest of several round trips. */
#include "mpi/instrument/trace/clock.h"

#include "mpi/instrument/tree.h"
#include "pmi/pmi.h"

enum { ROUND_TRIPS = 16 };

/* Ranks of one node have one clock, and a measurement would only add an error. */
static bool shares_clock(uint32_t rank)
{
    return vb_pmi_node_of(rank) == vb_runtime.job.node;
}

static uint64_t offset_from_parent(void)
{
    uint64_t offset = 0, shortest = UINT64_MAX;

    if (shares_clock(vb_tree_parent())) {
        vb_tree_receive(vb_tree_parent(), &offset, sizeof offset);
        return offset;
    }
    for (int i = 0; i < ROUND_TRIPS; i++) {
        uint64_t asked = vb_nanoseconds(), answer;

        vb_tree_send(vb_tree_parent(), NULL, 0);
        vb_tree_receive(vb_tree_parent(), &answer, sizeof answer);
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

struct vb_moment vb_clocks_align(void)
{
    uint64_t offset = vb_tree_is_root() ? 0 : offset_from_parent(); /* modulo 2^64 */
    struct vb_moment now = vb_moment_now();

    vb_tree_for_each_child (child)
        serve_child(child, offset);
    now.nanoseconds += offset;
    return now;
}
