/* A window of 32-bit words. Every rank keeps a model of what all ranks' parts should hold. */
#pragma once

#include "stress.h"

enum epoch { FENCE, POST_START, LOCK_ALL, LOCK_SHARED, LOCK_EACH, EPOCHS }; /* passive from LOCK_ALL on */

/* An access has up to two buffers. One draw makes a series of accesses. */
enum { ACCESSES_MAX = 200, PENDING_MAX = 2 * ACCESSES_MAX, SERIES_MAX = 24 };

struct window {
    MPI_Win win, *to_free;
    enum { CREATED, ALLOCATED, DYNAMIC, FLAVOURS } flavour;
    struct buffer *memory; /* unless MPI allocated it */
    uint32_t *words;
    int length; /* in words, on each rank */
    MPI_Aint bases[RANKS_MAX];
    int units[RANKS_MAX]; /* of displacements: 1, 2 or 4 bytes */
    uint32_t *models[RANKS_MAX];

    enum epoch epoch;
    bool open;
    int epochs_left, accesses;
    int used[RANKS_MAX]; /* each access of an epoch takes the next words of its target, so none conflict */
    struct buffer *pending[PENDING_MAX]; /* this rank's origin and result buffers, until the epoch ends */
    int pending_count;
};

/* Draws a few accesses, which their origins make and all ranks apply to the model. */
void access_window(struct operation *operation, struct window *window);
