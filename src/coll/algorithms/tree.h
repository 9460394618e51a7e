/* Subgroups, the subsets of a team on which a pattern runs, and the trees that are built over them. */
#pragma once

#include "coll/plan/block.h"

/* Members are numbered from 0. Each represents a domain of the rank map, and is that domain's leader, except
 * that the collective's root represents its own domain. */
struct vb_subgroup {
    int size, me;
    int (*leader)(const struct vb_subgroup *, int member); /* NULL if member i is rank i */
    int root, root_rank;
    int end; /* the rank after the last domain, if the domains hold consecutive ranks */
    const struct vb_rank_map *rank_map; /* for `leader` */
    enum vb_level level;                /* likewise */
    int index;                          /* likewise: which rank of each domain leads it */
    int radix;                          /* likewise */
    const struct vb_domains *switches;  /* if the members are nodes that are sorted by these */
};

static inline int vb_subgroup_leader(const struct vb_subgroup *subgroup, int member)
{
    return subgroup->leader ? subgroup->leader(subgroup, member) : member;
}

static inline int vb_subgroup_member(const struct vb_subgroup *subgroup, int member)
{
    return member == subgroup->root ? subgroup->root_rank : vb_subgroup_leader(subgroup, member);
}

/* The member that is so far ahead of this one, cyclically. */
static inline int vb_subgroup_neighbour(const struct vb_subgroup *subgroup, int64_t distance)
{
    return vb_subgroup_member(subgroup, vb_modulo(subgroup->me + distance, subgroup->size));
}

/* The first rank of a member's domain, or `end` for the index `size`. The domains must hold consecutive
 * ranks. */
static inline int vb_subgroup_first_rank(const struct vb_subgroup *subgroup, int member)
{
    return member == subgroup->size ? subgroup->end : vb_subgroup_leader(subgroup, member);
}

struct vb_subgroup vb_subgroup_of_ranks(const struct vb_planner *planner, int root);

/* All ranks, sorted so that those of one node are adjacent. */
struct vb_subgroup vb_subgroup_sorted_by_node(const struct vb_planner *planner, int root);

/* One rank of each node. `me` is this rank's node, whether or not this rank represents it. */
struct vb_subgroup vb_subgroup_of_nodes(const struct vb_planner *planner, int root);

/* The same, but those under one switch are adjacent, and the root is the first under its own. A chain or a
 * binary tree over them enters each switch once. */
struct vb_subgroup vb_subgroup_of_nodes_by_switch(const struct vb_planner *planner, int root);

/* The ranks of this rank's node. If the root is not among them, the first takes its place. */
struct vb_subgroup vb_subgroup_of_own_node(const struct vb_planner *planner, int root);

/* A child, and the ranks from `first` up to `end` that its subtree holds. That range is valid only in a
 * k-nomial tree whose domains hold consecutive ranks. */
struct vb_subtree {
    int rank, first, end;
    bool precedes; /* its operand comes before its parent's in a reduction */
};

enum { VB_NO_RANK = -1, VB_CHILDREN_MAX = 10 * VB_RADIX_MAX };

/* One rank's view of a tree. */
struct vb_tree {
    int parent, first, end;
    bool parent_uses_shm_bcast;
    int count;
    int shm_bcast_children;                      /* how many of the first children get a shm broadcast */
    struct vb_subtree children[VB_CHILDREN_MAX]; /* nearest first */
};

/* Starts a tree in which this rank is alone. */
void vb_tree_init(struct vb_tree *tree, const struct vb_planner *planner);

/* Each adds a tree over `subgroup` above what has been built so far, and does nothing for a rank that has a
 * parent already. A k-nomial tree keeps the members in order, whichever is the root. */
void vb_tree_add_knomial(struct vb_tree *tree, const struct vb_subgroup *subgroup, int radix);
void vb_tree_add_binary(struct vb_tree *tree, const struct vb_subgroup *subgroup);
void vb_tree_add_chain(struct vb_tree *tree, const struct vb_subgroup *subgroup);

/* Adds a k-nomial tree of the nodes under each switch, and one of the switches. With `in_order`, the switches
 * are ignored if following them would reorder the nodes. */
void vb_tree_add_knomial_of_nodes(struct vb_tree *tree, const struct vb_planner *planner, int root,
                                  bool in_order);

/* Starts a tree that joins the ranks of this node, by cache and then by NUMA domain. With `in_order`, the
 * domains are ignored if following them would reorder the ranks. */
void vb_tree_init_in_node(struct vb_tree *tree, const struct vb_planner *planner, int root, int radix,
                          bool in_order);

/* Sends `data` down a tree, as a pipeline unless `segment_size` is 0. */
void vb_tree_bcast(struct vb_planner *planner, const struct vb_tree *tree, struct vb_location data,
                   size_t bytes, size_t segment_size);

/* Reduces `input` up a tree. A rank with children accumulates its partial result in `*sum`, or in scratch if
 * that is NULL. At a rank without a parent, returns where the result lies, which may be `input`. */
struct vb_location vb_tree_reduce(struct vb_planner *planner, const struct vb_tree *tree,
                                  struct vb_location input, const struct vb_location *sum, size_t bytes,
                                  size_t segment_size);

/* These move each rank's segment up or down a tree. `own` is this rank's segment, and `held` has room for
 * those of its whole subtree. */
void vb_tree_gather(struct vb_planner *planner, const struct vb_tree *tree,
                    const struct vb_partition *partition, struct vb_location own, struct vb_location held);
void vb_tree_scatter(struct vb_planner *planner, const struct vb_tree *tree,
                     const struct vb_partition *partition, struct vb_location held, struct vb_location own);

/* gatherv.c: the whole call. */
void vb_tree_gatherv_or_scatterv(struct vb_planner *planner, const struct vb_tree *tree);

static inline size_t vb_tree_held_bytes(const struct vb_tree *tree, const struct vb_partition *partition)
{
    return vb_partition_offset(partition, tree->end) - vb_partition_offset(partition, tree->first);
}
