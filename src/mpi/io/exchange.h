/* One step of a collective access: this rank's turn at one aggregator's window, and one rank's turn at its
 * own. */
#pragma once

#include "mpi/io/access.h"
#include "mpi/io/window.h"

enum { VB_BATCH_SERIES_MAX = 2048, VB_BATCH_BYTES_MAX = 256 * VB_KIB };

/* A turn goes in batches, so that it needs the same memory whatever the view. Each is this list, then its
 * data. */
struct vb_batch {
    size_t count, bytes, is_last;
    struct vb_series series[VB_BATCH_SERIES_MAX];
};

struct vb_exchange {
    struct vb_file_access *access;
    struct vb_file_window window;
    struct vb_batch asked, served;
    char packed[VB_BATCH_BYTES_MAX]; /* the data of `served` */
};

/* Moves this rank's bytes in `stretch`, which is the window of `aggregator`, and serves `client`. Either may
 * be MPI_PROC_NULL; if one is this rank, the other is too. */
vb_status vb_exchange_step(struct vb_exchange *exchange, int aggregator, struct vb_run stretch, int client);
