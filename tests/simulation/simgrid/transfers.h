/* Transfers in SimGrid's MPI, for code that sees our own mpi.h and so cannot include SimGrid's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct transfer;

struct transfer *start_transfer(bool sends, int peer, uint32_t tag, size_t bytes);

/* Waits for one of the transfers, and returns its index. The later calls for this array skip it. */
int finish_any_transfer(struct transfer **transfers, int count);
