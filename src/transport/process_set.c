/* Keeps a set of processes in a search tree. */
#include "transport/process_set.h"

#include <search.h>
#include <stdlib.h>

#include "base/message.h"

static int compare(const void *left, const void *right)
{
    const struct vb_process *a = left, *b = right;

    return a->job != b->job ? (a->job > b->job) - (a->job < b->job)
                            : (a->rank > b->rank) - (a->rank < b->rank);
}

bool vb_process_set_has(const struct vb_process_set *set, struct vb_process process)
{
    return tfind(&process, &set->tree, compare);
}

bool vb_process_set_add(struct vb_process_set *set, struct vb_process process)
{
    if (vb_process_set_has(set, process))
        return false;
    struct vb_process *entry = vb_allocate_or_die(sizeof *entry, "the list of dead processes");

    *entry = process;
    if (!tsearch(entry, &set->tree, compare))
        vb_fatal("out of memory for the list of dead processes");
    return true;
}

void vb_process_set_clear(struct vb_process_set *set)
{
    tdestroy(set->tree, free);
    set->tree = NULL;
}
