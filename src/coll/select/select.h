/* Chooses the algorithm for a call. All ranks must choose alike, so it uses only what is equal on all of
 * them. */
#pragma once

#include "coll/select/choice_cache.h"
#include "coll/select/tuning.h"

/* The algorithm of the user's rule, if one matches and can serve the call, and otherwise the one with the
 * least estimated time. With `reports`, each kind of choice is explained once on standard error. */
struct vb_choice vb_select(const struct vb_tuning *tuning, const struct vb_coll_arguments *arguments,
                           const struct vb_rank_map *rank_map, struct vb_choice_cache *choices, bool reports);

/* Sizes, the call's own among them, for all of which vb_select chooses alike. */
struct vb_size_range vb_sizes_chosen_alike(const struct vb_tuning *tuning,
                                           const struct vb_coll_arguments *arguments);

/* Reports, once for each kind of call, that an intercommunicator has only one algorithm. */
void vb_report_intercomm(const struct vb_coll_arguments *arguments, int ranks, int remote_ranks);

/* What the rules say of a call whose size is not known yet, and so is given as 0. */
struct vb_ruling {
    bool is_forced; /* a rule names its algorithm */
    size_t longest; /* up to which the same rules apply */
};

struct vb_ruling vb_ruling_for(const struct vb_tuning *tuning, const struct vb_coll_arguments *arguments,
                               const struct vb_rank_map *rank_map);

/* These report, once for each kind of call, that the sizes of its blocks have overruled vb_select. In the
 * second, the blocks go direct. */
void vb_report_change(const struct vb_planner *planner, const char *ran, const char *chosen, const char *why);
void vb_report_direct(const struct vb_planner *planner, const char *chosen, const char *why);

/* Whether `choice`, with cells of this size, beats the collective's direct algorithm. `mean` and `nonempty`
 * are of the blocks that are not empty, at all ranks together. */
bool vb_forwarding_is_quicker(enum vb_collective collective, const struct vb_choice *choice,
                              const struct vb_rank_map *rank_map, size_t cell, size_t mean,
                              uint64_t nonempty);

/* The same for a neighbourhood collective's node_aware. It would aggregate `edges` of `bytes` in all, and at
 * most `widest` of them in one message. */
bool vb_aggregation_is_quicker(const struct vb_rank_map *rank_map, uint64_t edges, uint64_t bytes,
                               uint64_t widest);
