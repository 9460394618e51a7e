/* Fragments: the parts of a window's operations that are in flight. Each is one operation of core/rma. */
#pragma once

#include "mpi/one_sided/window.h"

struct vb_win_fragment {
    struct vb_link link;
    struct vb_win *win;
    struct vb_target *target;
    uint64_t number;            /* in the order of issue */
    struct vb_request *request; /* may be NULL */
    /* If `result.type` is set, what is fetched goes into its packed form, from `result_offset` on. */
    struct vb_buffer result;
    size_t result_offset;
    struct vb_byte_range read_range; /* what a read covers of the target */
    void *staging;                   /* the packed data of a read or write whose local buffer has gaps */
    struct vb_rma_op rma;
};

/* Waits while too much is in flight, so that the memory of a long epoch stays bounded. */
void vb_win_throttle(struct vb_win *win);

/* The caller goes on to start `rma`, whose completion and scope are set. The fragment is freed when that is
 * done. Its error, if any, is kept in the target and in the request. */
struct vb_win_fragment *vb_win_fragment_new(struct vb_win *win, struct vb_target *target,
                                            struct vb_request *request);

/* Keeps the result's datatype alive, and has the staging buffer, if there is one, unpacked into it. */
void vb_win_fragment_set_result(struct vb_win_fragment *fragment, const struct vb_buffer *result,
                                size_t offset);

/* Allocates the staging buffer, of `rma.length` bytes. */
void *vb_win_fragment_stage(struct vb_win_fragment *fragment);

void vb_win_free_fragments(struct vb_win *win);

/* A request's `state` counts its fragments, and one more while the call issues them. It completes at 0, with
 * any error that was passed. Both accept NULL. */
void vb_win_request_count_up(struct vb_request *request);
void vb_win_request_count_down(struct vb_request *request, vb_status status);

/* Issues the fragments whose completion shows that all earlier fragments are complete at the target. */
void vb_target_start_flush(struct vb_win *win, struct vb_target *target);

/* Whether the target's fragments up to that number are done. Later ones, from other threads, do not count. */
static inline bool vb_target_has_reached(const struct vb_target *target, uint64_t number)
{
    return !target->fragments.first ||
           ((const struct vb_win_fragment *)target->fragments.first)->number > number;
}

/* Waits for that. Fails if the window has, or any fragment to the target. */
vb_status vb_target_await(struct vb_win *win, const struct vb_target *target, uint64_t number);
